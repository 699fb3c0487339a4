package pages

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/perfnb/perfnb/internal/lists"
)

// page is what a reader meets on a page.
type page struct {
	lines []line
	// drawings holds the SVG elements, and data the JSON of their interactive forms.
	drawings []*html.Node
	data     []string
	// scripts holds all that may run or be loaded, and styles the style sheets.
	scripts, styles []string
	// values holds the JSON of each row's measured values, and options that of an author's charts.
	values  []rowData
	options []string
	// description is what a preview of a link to the page shows.
	description string
}

// line is a paragraph, a table's row or a line of preformatted text.
type line struct {
	text    string
	words   []string
	phrase  phrase
	inTable bool
	// stamp marks a verdict that stands by itself, other than in preformatted text.
	stamp bool
}

func (p *page) add(text string, inTable bool) {
	if all := words(text); len(all) > 0 {
		p.lines = append(p.lines, line{strings.Join(strings.Fields(text), " "), all, phraseOf(all), inTable, false})
	}
}

func readMarkdown(text string, file func(string) []byte) *page {
	var out strings.Builder
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	_ = converter.Convert([]byte(text), &out) // a builder never fails
	return readHTML(out.String(), file)
}

// readHTML takes the images that a page names from file, which may be nil.
func readHTML(text string, file func(string) []byte) *page {
	r := reader{page: &page{}, file: file}
	if root, err := html.Parse(strings.NewReader(text)); err == nil {
		r.visit(root)
		r.flush()
	}
	return r.page
}

type reader struct {
	*page
	file       func(string) []byte
	text       strings.Builder
	row, inPre bool
}

func (r *reader) flush() {
	count := len(r.lines)
	if r.add(r.text.String(), r.row); len(r.lines) > count {
		x := &r.lines[count]
		x.stamp = len(x.words) == 1 && isStamp(x.words[0]) && !r.inPre && !r.row
	}
	r.text.Reset()
}

var (
	inline = strings.Fields("a b i u s em strong code span small sub sup kbd del ins mark tt abbr wbr")
	unseen = regexp.MustCompile(`display *: *none|visibility *: *hidden`)
)

func (r *reader) visit(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		for text := range strings.Lines(n.Data) {
			if r.text.WriteString(text); r.inPre && !r.row && strings.HasSuffix(text, "\n") {
				r.flush()
			}
		}
		return
	case n.Type == html.ElementNode && r.takes(n):
		return
	}
	row, pre := r.row, r.inPre
	edge := func() {
		if slices.Contains(inline, n.Data) || n.Type != html.ElementNode {
			return
		} else if r.text.WriteByte(' '); !row {
			r.flush()
		}
	}
	edge()
	r.row, r.inPre = row || n.Data == "tr", pre || n.Data == "pre"
	for child := range n.ChildNodes() {
		r.visit(child)
	}
	edge()
	r.row, r.inPre = row, pre
}

// takes records an element that is not read as text, and reports whether it is one.
func (r *reader) takes(n *html.Node) bool {
	r.noteActive(n)
	switch source := attribute(n, "src"); n.Data {
	case "svg":
		r.drawings = append(r.drawings, n)
		for inner := range n.Descendants() {
			r.noteActive(inner)
		}
	case "math":
		r.addFormula(n)
	case "img":
		var image []byte
		if _, encoded, ok := strings.Cut(source, ";base64,"); ok && strings.HasPrefix(source, "data:") && attribute(n, "class") != "pn-static" {
			image, _ = base64.StdEncoding.DecodeString(encoded) // What is damaged is no image of the author's.
			r.scripts = append(r.scripts, imageMark(image))
			break
		} else if r.file != nil && strings.HasPrefix(source, "images/") && r.file(source) != nil {
			r.scripts = append(r.scripts, imageMark(r.file(source)))
			break
		}
		if encoded, ok := strings.CutPrefix(source, "data:image/svg+xml;base64,"); ok && attribute(n, "class") == "pn-static" {
			image, _ = base64.StdEncoding.DecodeString(encoded) // What is damaged draws nothing.
		} else if r.file != nil && strings.HasPrefix(source, "figures/") {
			image = r.file(source)
		}
		inner := readHTML(string(image), nil)
		r.drawings, r.scripts, r.styles = append(r.drawings, inner.drawings...), append(r.scripts, inner.scripts...), append(r.styles, inner.styles...)
		if len(inner.drawings) == 0 {
			r.scripts = append(r.scripts, source)
		}
	case "meta":
		if attribute(n, "name") == "description" {
			r.description = attribute(n, "content")
		}
	case "script", "style", "template", "iframe", "object", "noscript":
	default:
		return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
			return a.Key == "hidden" || (a.Key == "style" && unseen.MatchString(a.Val))
		})
	}
	return true
}

// imageMark stands for an author's image, wherever a page keeps it.
func imageMark(image []byte) string { return "an image " + digest(string(image)) }

// addFormula reads MathML as the TeX that it was made from, and any claim that the TeX lacks.
func (r *reader) addFormula(math *html.Node) {
	var tex string
	for n := range math.Descendants() {
		if r.noteActive(n); n.Type == html.ElementNode && n.Data == "annotation" {
			tex += textOf(n)
		}
	}
	r.text.WriteString(" " + tex + " ")
	for _, w := range words(textOf(math)) {
		if claims([]string{w}, 0, false) && !strings.Contains(tex, strings.TrimRight(w, "×%")) {
			r.text.WriteString(w + " ")
		}
	}
}

// noteActive records whatever in an element could change what the page shows.
func (r *reader) noteActive(n *html.Node) {
	if n.Type != html.ElementNode {
		return
	}
	for _, a := range n.Attr {
		if strings.HasPrefix(a.Key, "on") || a.Key == "http-equiv" {
			r.scripts = append(r.scripts, a.Key+"="+a.Val)
		}
	}
	if option := attribute(n, "data-option"); option != "" {
		r.options = append(r.options, option)
	}
	if values := attribute(n, "data-values"); values != "" && n.FirstChild != nil {
		r.values = append(r.values, rowData{say(lists.Map(slices.Collect(n.ChildNodes()), textOf)...), values})
	}
	switch n.Data {
	case "script":
		if attribute(n, "type") == "application/json" {
			r.data = append(r.data, textOf(n))
		} else {
			r.scripts = append(r.scripts, attribute(n, "src")+textOf(n))
		}
	case "style":
		r.styles = append(r.styles, textOf(n))
	case "iframe", "object", "embed", "image", "foreignObject", "link":
		if attribute(n, "rel") != "icon" {
			r.scripts = append(r.scripts, markup(n))
		}
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

func markup(n *html.Node) string {
	var text strings.Builder
	_ = html.Render(&text, n) // a builder never fails
	return text.String()
}

// released holds the SHA-256, cut to 128 bits, of each script and style sheet that a
// page of perfnb's has had. Add to it when one changes, and remove none.
var released = map[string]string{
	"bb6ea46c71fb087fd9b19004f9c9c85d": "the address of ECharts",
	"2d8821bc0e37286c0e202bbde9b97018": "ECharts 5.6.0",
	"303b9fe64c99dcee02f738d3e885ead8": "a page's script",
	"87dc7a82c1e8caaddf0f790380bbe771": "a page's script",
	"ca3586981bca6c21169d5363ec56a9a0": "a page's script",
	"ca1dd953c1eb900a47a42bdbed92808b": "a notebook's script",
	"88192b4fe752a4bcc52846534a558433": "a notebook's script",
	"4a8fa8d5ef017391572569ce850b25b9": "a notebook's script with ECharts 5.6.0",
	"267f198b1da96be00ca6029947ebab22": "a notebook's script with ECharts 5.6.0",
	"4b3c885b443c35ddaa7350b84503f879": "a page's style",
	"bfae197d157d4e0e87f68e2e41b7b905": "a page's style",
	"ef835a4c8f2a23b6b40569a658006b61": "a page's style",
	"924bf4c9a9244177bf154a8be3aec587": "a block's style",
	"39c2d53d6aea0585255028db7b7faafa": "a block's style",
	"7e8a9c5f32cd7ca15fa589a9cdcf5c22": "a block's style",
	"71e0ee651c18d70f47ac7c1cd4d52d57": "a block's style",
	"5df8c9d2c5582dedfe051a36c2b861c0": "a profile's style",
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// writesText matches a style that puts words or figures of its own on a page.
var writesText = regexp.MustCompile(`(?i)(^|[^-\w])content\s*:[^;}]*["'][^"';}]*[a-z0-9]{2}`)

// checkActive finds the scripts and styles that are neither perfnb's nor in an author's prose.
func (p *page) checkActive(authored []string) (found faults) {
	known := func(text string) bool { return released[digest(text)] != "" || slices.Contains(authored, text) }
	for _, script := range p.scripts {
		if !known(script) {
			found.add(script, "has a script or an image that this perfnb does not know (%s, %.40q), which could show anything", digest(script), script)
		}
	}
	for _, style := range p.styles {
		if !known(style) {
			found.add(style, "has a style sheet that this perfnb does not know (%s), which could change what it shows", digest(style))
			found[len(found)-1].Doubt = !writesText.MatchString(style)
		}
	}
	return found
}
