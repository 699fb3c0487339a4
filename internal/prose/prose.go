// Package prose finds the images and the formulas in an author's Markdown.
package prose

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// withoutCode returns the Markdown with a zero in place of each byte of its code.
func withoutCode(markdown string) string {
	source, masked := []byte(markdown), []byte(markdown)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		if words, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
			clear(masked[words.Segment.Start:words.Segment.Stop])
		} else if node.Kind() == ast.KindCodeBlock || node.Kind() == ast.KindFencedCodeBlock {
			for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
				clear(masked[line.Start:line.Stop])
			}
		}
		return ast.WalkContinue, nil
	}) // The walk has no error to return.
	return string(masked)
}

// imageAddress has a group for each way to give one: inline, in HTML, and by a reference.
var imageAddress = regexp.MustCompile(`(?im)!\[(?:[^\[\]]|\[[^\]]*\])*\]\(\s*(?:<([^>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))` +
	`|<img\s(?:[^>]*?\s)?src\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s>]+))` +
	`|^ {0,3}\[[^\]]+\]:\s*<?(attachment:[^\s>]+|[^\s>]+\.(?:png|jpe?g|gif|webp|svg))\b`)

var remote = regexp.MustCompile(`(?i)^(https?:|data:|//)`)

// ReplaceImages gives a new address to each image that is an attachment or a local
// file. One for which address returns "" stays as it is.
func ReplaceImages(markdown string, address func(name string) string) string {
	var out strings.Builder
	done := 0
	for _, match := range imageAddress.FindAllStringSubmatchIndex(withoutCode(markdown), -1) {
		for match = match[2:]; match[0] < 0; {
			match = match[2:]
		}
		written := markdown[match[0]:match[1]]
		if remote.MatchString(written) {
			continue
		}
		name := html.UnescapeString(strings.TrimPrefix(written, "attachment:"))
		if decoded, err := url.PathUnescape(name); err == nil {
			name = decoded
		}
		out.WriteString(markdown[done:match[0]] + cmp.Or(address(name), written))
		done = match[1]
	}
	return out.String() + markdown[done:]
}

var svgStart = regexp.MustCompile(`^\x{feff}?\s*(?s:<\?xml.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*<svg[\s>]`)

// ImageType returns the MIME type of an image that every browser shows, or else "".
func ImageType(data []byte) string {
	switch found := http.DetectContentType(data); found {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return found
	}
	if svgStart.Match(data) {
		return "image/svg+xml"
	}
	return ""
}

// DataAddress returns an address that holds an image itself.
func DataAddress(image []byte) string {
	return "data:" + ImageType(image) + ";base64," + base64.StdEncoding.EncodeToString(image)
}

// ImageFile names an image in a bundle by its content.
func ImageFile(data []byte) string {
	return fmt.Sprintf("images/%.8x.%s", sha256.Sum256(data), strings.TrimSuffix(strings.TrimPrefix(ImageType(data), "image/"), "+xml"))
}

// formula matches, at the start of some text, TeX between any of Jupyter's delimiters.
// Single dollars need a space inside both or neither, and no word straight after, so
// that prices and shell variables stay text.
var formula = regexp.MustCompile(`^(?:\$\$((?s:.+?))\$\$|\\\\\[((?s:.+?))\\\\\]|(\\begin\{[a-z]+\*?\}(?s:.+?)\\end\{(?:equation|align|gather|multline|eqnarray)\*?\})` +
	`|\\\\\((.+?)\\\\\)|(?:\$([^\s$\\]|\\.|(?:[^\s$\\]|\\.)(?:[^$\\]|\\.)*?(?:[^\s$\\]|\\.))|\$ ((?:[^$\\\n]|\\.)+?) )\$(?:\B|$))`)

// ReplaceFormulas replaces each formula with its delimiters. Display says that it stands on its own line.
func ReplaceFormulas(markdown string, replace func(tex string, display bool) string) string {
	const displayGroups = 3
	var out strings.Builder
	masked, done := withoutCode(markdown), 0
	for at := 0; at < len(masked); at++ {
		if masked[at] != '$' && masked[at] != '\\' {
			continue
		}
		// A formula ends within its paragraph, and before any code.
		rest, _, _ := strings.Cut(masked[at:], "\n\n")
		rest, _, _ = strings.Cut(rest, "\x00")
		match := formula.FindStringSubmatch(rest)
		if match == nil {
			if masked[at] == '\\' {
				at++ // It escapes what follows.
			}
			continue
		}
		out.WriteString(markdown[done:at] + replace(strings.Join(match[1:], ""), strings.Join(match[1:1+displayGroups], "") != ""))
		done = at + len(match[0])
		at = done - 1
	}
	return out.String() + markdown[done:]
}
