package markdown

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// escape makes plain text read as typed within a line of GitHub's Markdown. It
// escapes no more than it must, since people also read the source.
func escape(text string) string {
	runes := []rune(content.Line(text))
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		switch {
		case r == '<' || r == '>' || r == '&':
			b.WriteString(html.EscapeString(string(r)))
		case r == '_' && isWord(i-1) && isWord(i+1):
			b.WriteRune(r)
		case (r == '@' || r == '#') && !isWord(i-1) && isWord(i+1):
			// GitHub would notify the user @name or link #1 to a ticket, and a
			// backslash does not stop it.
			b.WriteString(string(r) + "<!-- -->")
		case strings.ContainsRune("\\`*_[]|~$", r), r == '#' && !isWord(i-1):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// advice is escape for a remedy or a caption, whose commands become code.
func advice(text string) string {
	return content.Advice(text, escape, func(code string) string { return "`" + code + "`" })
}

var listMarker = regexp.MustCompile(`^(?:[-+=]|\d+[.)](?: |$))`)

// escapeLine is escape for text that starts a line, where more marks have a meaning.
func escapeLine(text string) string { return startLine(escape(text)) }

// startLine keeps escaped text from starting a list.
func startLine(text string) string {
	text = strings.TrimSpace(text)
	if !listMarker.MatchString(text) {
		return text
	}
	at := strings.IndexAny(text, "-+=.)")
	return text[:at] + `\` + text[at:]
}

// strong emphasises plain text. Asterisks work only beside a space or the edge
// of a cell, so that is where callers put it.
func strong(text string) string {
	if text = strings.TrimSpace(escape(text)); text == "" {
		return ""
	}
	return "**" + text + "**"
}

var (
	backticks = regexp.MustCompile("`{3,}")
	language  = regexp.MustCompile(`^[\w+#-]+$`)
)

// fence returns lines as a code block that nothing in them can close.
func fence(lang string, lines []string) string {
	text := strings.Join(lines, "\n")
	longest := lists.Max(backticks.FindAllString(text, -1), func(run string) int { return len(run) })
	marks := strings.Repeat("`", max(3, longest+1))
	if !language.MatchString(lang) {
		lang = "text"
	}
	return marks + lang + "\n" + text + "\n" + marks
}
