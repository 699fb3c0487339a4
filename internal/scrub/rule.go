package scrub

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// rule replaces a literal, however it is escaped, wherever the text before and
// after it fits.
type rule struct {
	private, placeholder string
	fits                 func(before, after string) bool
	// cut also replaces the start or the end of the literal where a text was cut short.
	cut bool
	// runs are the literal's letters and digits, which no escaping changes, and escaped
	// matches the whole. It is nil if the literal has nothing else.
	runs    []string
	escaped func() *regexp.Regexp
}

func isPlain(r rune) bool { return r < utf8.RuneSelf && inWord(r) }

func newRule(private, placeholder string, fits func(before, after string) bool) rule {
	r := rule{private: private, placeholder: placeholder, fits: fits}
	r.runs = strings.FieldsFunc(private, func(c rune) bool { return !isPlain(c) })
	if len(r.runs) > 0 && r.runs[0] != private && utf8.ValidString(private) {
		r.escaped = sync.OnceValue(func() *regexp.Regexp {
			var pattern strings.Builder
			for _, c := range private {
				pattern.WriteString(escapes(c))
			}
			re, _ := regexp.Compile(pattern.String()) // One that is too long for this is matched as it is.
			return re
		})
	}
	return r
}

// otherEscapes holds the spellings that do not follow from a character's number.
var otherEscapes = map[rune]string{
	'\n': `|\\+n|\r\n`, '\r': `|\\+r`, '\t': `|\\+t`, ' ': `|\+|%2[Bb]`,
	'\'': `|'\\+''|'\\*"'\\*"'|''|&(?:amp;)*apos;`, '"': `|""|&(?:amp;)*quot;`,
	'&': `|&(?:amp;)+`, '<': `|&(?:amp;)*lt;`, '>': `|&(?:amp;)*gt;`,
}

// escapes returns a pattern for a character as JSON, Go, Python, a shell, a URL or
// HTML may write it, once or several times over.
func escapes(c rune) string {
	if isPlain(c) {
		return string(c)
	}
	var bytes, units strings.Builder
	for _, b := range []byte(string(c)) {
		fmt.Fprintf(&bytes, `(?:(?:%%(?:25)*|\\+x)%02x|\\+%03[1]o)`, b)
	}
	for _, unit := range utf16.Encode([]rune{c}) {
		fmt.Fprintf(&units, `\\+u%04x`, unit)
	}
	return fmt.Sprintf(`\\*(?:(?i:%s|%s|\\(?:x|u\{?)0*%x\}?|&(?:amp;)*#(?:0*%[3]d|x0*%[3]x);)%s|%s)`,
		&bytes, &units, c, otherEscapes[c], regexp.QuoteMeta(string(c)))
}

// mayHold is a quick test that spares most texts the pattern.
func (r rule) mayHold(text string) (ok bool) {
	for _, run := range r.runs {
		if _, text, ok = strings.Cut(text, run); !ok {
			return false
		}
	}
	return true
}

func (r rule) apply(text string) string {
	text = r.replace(text, literal(r.private), r.fits)
	if r.escaped != nil && r.mayHold(text) && r.escaped() != nil {
		text = r.replace(text, r.escaped().FindStringIndex, r.fits)
	}
	if r.cut {
		text = r.replaceCut(text)
	}
	return text
}

func literal(private string) func(text string) []int {
	return func(text string) []int {
		if at := strings.Index(text, private); at >= 0 {
			return []int{at, at + len(private)}
		}
		return nil
	}
}

func (r rule) replace(text string, find func(string) []int, fits func(before, after string) bool) string {
	var b strings.Builder
	done := 0
	for from := 0; from < len(text); {
		at := find(text[from:])
		if at == nil {
			break
		}
		start, end := from+at[0], from+at[1]
		if from = start + 1; !fits(text[:start], text[end:]) {
			continue
		}
		b.WriteString(text[done:start])
		// A letter that follows would pass for part of the variable's name.
		if name, ok := strings.CutPrefix(r.placeholder, "$"); ok && end < len(text) && (isPlain(rune(text[end])) || text[end] == '_') {
			b.WriteString("${" + name + "}")
		} else {
			b.WriteString(r.placeholder)
		}
		done, from = end, end
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

// minPiece is the shortest part of a secret that is not taken to be there by chance.
const minPiece = 10

func (r rule) replaceCut(text string) string {
	const marks = "….\r\n"
	start := func(text string) []int {
		at := literal(r.private[:minPiece])(text)
		for at != nil && at[1] < len(text) && at[1]-at[0] < len(r.private) && text[at[1]] == r.private[at[1]-at[0]] {
			at[1]++
		}
		return at
	}
	end := func(text string) []int {
		at := literal(r.private[len(r.private)-minPiece:])(text)
		for at != nil && at[0] > 0 && at[1]-at[0] < len(r.private) && text[at[0]-1] == r.private[len(r.private)-(at[1]-at[0])-1] {
			at[0]--
		}
		return at
	}
	text = r.replace(text, start, func(_, after string) bool { return after == "" || strings.IndexAny(head(after), marks) == 0 })
	return r.replace(text, end, func(before, _ string) bool { return before == "" || strings.TrimRight(before, marks) != before })
}

// inBase64 returns the texts that show a value in Base64, one for each place that it
// may have among the three bytes that are encoded together.
func inBase64(value string) (forms []string) {
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte("  "[:shift] + value))
		forms = append(forms, encoded[(8*shift+5)/6:8*(shift+len(value))/6])
	}
	return forms
}
