// Package excerpt shortens a program's output to its two ends.
//
// A cut falls between lines, or else between words, where one is near: half of a
// secret would no longer be recognised as one.
package excerpt

import (
	"strings"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/report"
)

// reach is how far a cut may move to find a line's or a word's end.
const reach = 1 << 10

// Start returns at most the first n bytes of a text.
func Start(text string, n int) string {
	if len(text) <= n {
		return text
	}
	from := max(0, n-reach)
	for _, ends := range []string{"\n", " \t\r,"} {
		if at := strings.LastIndexAny(text[from:n], ends); at >= 0 {
			return text[:from+at+1]
		}
	}
	if from == 0 {
		return ""
	}
	for n > from && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// End returns at most the last n bytes of a text.
func End(text string, n int) string {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-n:]
	for _, ends := range []string{"\n", " \t\r,"} {
		if at := strings.IndexAny(text[:min(reach, n/2)], ends); at >= 0 {
			return text[at+1:]
		}
	}
	for i := 0; i < utf8.UTFMax && text != "" && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// Gap returns the line that stands for so many bytes.
func Gap(bytes int) string {
	return "\n[… " + report.Plural(bytes, "byte") + " of output left out …]\n"
}

// Ends returns a text with all but about n bytes left out of its middle.
func Ends(text string, n int) string {
	if len(text) <= n {
		return text
	}
	start, end := Start(text, n/2), End(text, n/2)
	return start + Gap(len(text)-len(start)-len(end)) + end
}
