package html

import (
	"go/scanner"
	"go/token"
	"html/template"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// codeView is a notebook's code cell, folded behind a hint of what it does.
type codeView struct {
	Name, Hint, Size string
	Source           template.HTML
}

func newCodeView(part report.Part) *codeView {
	if strings.TrimSpace(part.Code) == "" {
		return nil
	}
	lines := content.Lines(part.Code)
	view := &codeView{Name: content.CodeName(part), Size: report.Plural(len(lines), "line")}
	for _, line := range lines {
		// Imports, and the %% that starts gonb's main function, say little.
		if line = strings.TrimSpace(line); line != "" && line != "%%" && line != ")" &&
			!strings.HasPrefix(line, "import") && !strings.HasSuffix(strings.Fields(line)[0], `"`) {
			view.Hint = line
			break
		}
	}
	source := strings.Join(lines, "\n")
	var b strings.Builder
	// Magics and shell commands are not Go, and nor is the body of most cell magics.
	for strings.IndexAny(source, "%!") == 0 {
		magic, rest, _ := strings.Cut(source, "\n")
		b.WriteString("<b>" + template.HTMLEscapeString(magic) + "</b>\n")
		if source = rest; otherLanguage.MatchString(magic) && !strings.HasPrefix(magic, "%%bench") {
			b.WriteString(template.HTMLEscapeString(source))
			source = ""
		}
	}
	view.Source = template.HTML(b.String()) + highlight(source)
	return view
}

var otherLanguage = regexp.MustCompile(`^%%\w`)

// highlight marks the keywords, literals and comments of Go source.
func highlight(source string) template.HTML {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	var b strings.Builder
	done := 0
	for {
		pos, tok, literal := s.Scan()
		var class string
		switch {
		case tok == token.EOF:
			return template.HTML(b.String() + template.HTMLEscapeString(source[done:]))
		case tok == token.COMMENT:
			class = "pn-comment"
		case tok.IsKeyword():
			class = "pn-keyword"
		case tok.IsLiteral() && tok != token.IDENT:
			class = "pn-literal"
		default:
			continue
		}
		if start := file.Offset(pos); start >= done && strings.HasPrefix(source[start:], literal) {
			b.WriteString(template.HTMLEscapeString(source[done:start]))
			b.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(literal) + "</span>")
			done = start + len(literal)
		}
	}
}
