// Package html renders a report as one self-contained page, and single blocks
// as fragments for a notebook's cells.
//
// Everything is readable without JavaScript. Scripts add sorting and filtering,
// and replace the static SVG of each chart and flame graph with an interactive one.
package html

import (
	"bufio"
	"embed"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// Options configures a page.
type Options struct {
	// ECharts is the text of echarts.min.js, to inline. Without it, a page with
	// charts loads the library from go-echarts' default host, and says so.
	ECharts []byte
}

//go:embed assets
var assets embed.FS

// templates is parsed on first use, to spare commands that write no HTML.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line":         content.Line,
		"lines":        content.Lines,
		"caveats":      content.Caveats,
		"noHypotheses": func() string { return content.NoHypotheses },
		"marked":       func(p report.Pane, i int) bool { return slices.Contains(p.Marked, i+1) },
		"advice":       advice,
		"plural":       report.Plural,
		"filePurpose":  content.FilePurpose,
		"checkHeading": func() string { return content.CheckHeading },
		"checkIntro":   func() string { return content.CheckIntro },
		"checks":       func() []content.Command { return content.CheckCommands },
		"statement":    statement,
		"verdictTone":  content.VerdictTone,
		"resultTone":   content.ResultTone,
		"symbol":       func(tone report.Tone) string { return toneSymbols[tone] },
	}).ParseFS(assets, "assets/*.html"))
})

func advice(text string) template.HTML {
	code := func(code string) string { return "<code>" + template.HTMLEscapeString(code) + "</code>" }
	return template.HTML(content.Advice(text, template.HTMLEscapeString, code))
}

// statement emphasises a hypothesis's first sentence, which is its author's
// title if it has one.
func statement(text string) template.HTML {
	first, rest, found := strings.Cut(template.HTMLEscapeString(content.Line(text)), ". ")
	if !found {
		return template.HTML("<b>" + first + "</b>")
	}
	return template.HTML("<b>" + first + ".</b> " + rest)
}

// toneSymbols lets a tone be read without its colour.
var toneSymbols = map[report.Tone]string{report.Good: "✓", report.Bad: "✕", report.Doubtful: "?"}

func asset(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		data, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // the names are constants and the files are embedded
		}
		b.Write(data)
	}
	return b.String()
}

type pageView struct {
	content.Opening
	Style    template.CSS
	Script   template.JS
	Contents []heading
	Body     []partView
	// Linked is the finding with its links, and Files the bundle's.
	Linked template.HTML
	Files  []string
	// A page with charts has either the Library or its address.
	Library    template.JS
	LibraryURL string
}

// Write renders the document as a page.
func Write(w io.Writer, doc *report.Document, options Options) error {
	view := pageView{
		Opening: content.Open(doc),
		Style:   template.CSS(asset("blocks.css", "profile.css", "page.css")),
		Script:  template.JS(script("page.js")),
	}
	r := &renderer{sole: view.Sole, links: newLinks(view.Blocks)}
	view.Linked, view.Files = r.links.finding(view.Deciding, view.Finding), doc.Files
	for _, part := range view.Parts {
		rendered, err := r.part(part)
		if err != nil {
			return err
		}
		view.Body = append(view.Body, rendered)
	}
	if view.Contents = r.prose.headings; len(doc.Files) > 0 {
		view.Contents = append(view.Contents, heading{ID: "pn-check", Text: content.CheckHeading})
	}
	switch {
	case !r.charted:
	case len(options.ECharts) > 0:
		view.Library = template.JS(inline(options.ECharts))
	default:
		var defaults opts.Initialization
		defaults.Validate()
		view.LibraryURL = defaults.AssetsHost + opts.EchartsJS
	}
	buffered := bufio.NewWriter(w)
	if err := templates().ExecuteTemplate(buffered, "page", view); err != nil {
		return fmt.Errorf("writing the page: %w", err)
	}
	return buffered.Flush()
}

// Fragment renders one block for a cell's output, or returns "" for raw data.
// It follows the notebook's theme, stays readable when a viewer strips styles
// and scripts, and becomes interactive wherever [Library] has run.
func Fragment(block report.Block) (string, error) {
	if block.Raw != nil {
		return "", nil
	}
	view, err := (&renderer{fragment: true}).block(content.Titled(block))
	if err != nil {
		return "", err
	}
	style := blockStyle()
	if block.Flame != nil {
		style += compact("profile.css")
	}
	var b strings.Builder
	err = templates().ExecuteTemplate(&b, "fragment", struct {
		Style template.CSS
		Block blockView
	}{style, view})
	return b.String(), err
}

var blockStyle = sync.OnceValue(func() template.CSS { return compact("blocks.css") })

// compact returns a style sheet without its comments and line breaks.
func compact(name string) template.CSS {
	return template.CSS(regexp.MustCompile(`(?s)/\*.*?\*/|\n\s*`).ReplaceAllString(asset(name), ""))
}

// Library returns invisible HTML that makes every fragment in a notebook
// interactive, whether it is shown earlier or later. Once a notebook is enough,
// and twice does no harm. Without echarts, only the charts stay static.
func Library(echarts []byte) string {
	return "<script>" + inline(echarts) + script("notebook.js") + "</script>"
}

// script returns our own scripts in one private scope, started by main.
func script(main string) string {
	return "(() => {\n'use strict';\n" + asset("tables.js", "values.js", "charts.js", "option.js", "flame.js", "calls.js", "profile.js", main) + "})();\n"
}

var scriptBreak = regexp.MustCompile(`(?i)<(/script|!--)`)

// inline makes the library safe inside a script element, and has it define the
// global "echarts" even on a page with a module loader, as nbconvert's has.
func inline(library []byte) string {
	if len(library) == 0 {
		return ""
	}
	return "(function (define, exports, module) {\n" + scriptBreak.ReplaceAllString(string(library), `\x3C$1`) + "\n}).call(window);\n"
}
