package html

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/perfnb/perfnb/internal/prose"
)

// converter lets an author's own HTML through, as Jupyter does; the sanitiser
// then removes whatever could run or restyle the page.
var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify, extension.TaskList,
		),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()),
	)
})

var sanitiser = sync.OnceValue(func() *bluemonday.Policy {
	policy := bluemonday.UGCPolicy()
	policy.AllowDataURIImages()
	policy.AllowElements("kbd")
	policy.AllowAttrs("id").OnElements("h1", "h2", "h3", "h4", "h5", "h6")
	policy.AllowAttrs("type").Matching(regexp.MustCompile(`^checkbox$`)).OnElements("input")
	policy.AllowAttrs("checked", "disabled").OnElements("input")
	return policy
})

// heading is an entry in the page's contents.
type heading struct {
	ID, Text string
	Minor    bool
}

// proseRenderer renders a document's Markdown, and collects its headings.
type proseRenderer struct {
	headings []heading
	used     map[string]bool
}

func (p *proseRenderer) render(markdown string, images map[string][]byte) (template.HTML, error) {
	if strings.TrimSpace(markdown) == "" {
		return "", nil
	}
	var math formulas
	source := []byte(prose.ReplaceImages(prose.ReplaceFormulas(markdown, math.take), func(name string) string {
		if image := images[name]; image != nil {
			return prose.DataAddress(image)
		}
		return ""
	}))
	root := converter().Parser().Parse(text.NewReader(source))
	var out bytes.Buffer
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		h, ok := node.(*ast.Heading)
		if !ok {
			continue
		}
		out.Reset()
		if err := converter().Renderer().Render(&out, source, h); err != nil {
			return "", fmt.Errorf("rendering Markdown: %w", err)
		}
		title := math.asText(strings.TrimSpace(html.UnescapeString(bluemonday.StrictPolicy().Sanitize(out.String()))))
		id := p.anchor(title)
		h.SetAttributeString("id", []byte(id))
		if h.Level <= 3 {
			p.headings = append(p.headings, heading{id, title, h.Level == 3})
		}
	}
	out.Reset()
	if err := converter().Renderer().Render(&out, source, root); err != nil {
		return "", fmt.Errorf("rendering Markdown: %w", err)
	}
	return balance(sanitiser().SanitizeReader(&out), math)
}

// balance closes the tags that an author left open and drops stray ends, so
// that one cell's HTML cannot upset the rest of the page. It puts the formulas back.
func balance(markup io.Reader, math formulas) (template.HTML, error) {
	root, err := parseFragment(markup)
	math.typeset(root)
	var b strings.Builder
	for node := range root.ChildNodes() {
		err = errors.Join(err, html.Render(&b, node))
	}
	if err != nil {
		return "", fmt.Errorf("rendering the HTML in a Markdown cell: %w", err)
	}
	return template.HTML(b.String()), nil
}

// parseFragment returns an element that holds some markup.
func parseFragment(markup io.Reader) (*html.Node, error) {
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(markup, root)
	for _, node := range nodes {
		root.AppendChild(node)
	}
	return root, err
}

// anchor names a heading as GitHub does, so that one link works in both reports.
func (p *proseRenderer) anchor(title string) string {
	slug := cmp.Or(strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title), "section")
	id := slug
	for n := 1; p.used[id]; n++ {
		id = fmt.Sprintf("%s-%d", slug, n)
	}
	if p.used == nil {
		p.used = map[string]bool{}
	}
	p.used[id] = true
	return id
}
