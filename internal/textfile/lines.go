package textfile

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"

	"github.com/perfnb/perfnb/internal/ansi"
)

const (
	clock = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	stamp = `\d{4}-\d\d-\d\d[T ]` + clock + `(?:Z|[+-]\d\d:?\d\d)?`
)

var prefix = regexp.MustCompile(`^(?:` + stamp + ` [0-9a-f]{2}[OE](?:[ +]|$))?` + // GitLab
	`(?:(?:` +
	`(?:[^\t]*\t[^\t]*\t)?\x{FEFF}?` + stamp + // GitHub Actions, with or without job and step
	`|\[(?:` + stamp + `|` + clock + `)\]|` + clock + // Jenkins, TeamCity, Gradle --debug
	`| *\[[A-Za-z][\w.:-]*\]` + // sbt, Maven, Ant, Gradle
	`|[\w.-]+[-_]\d+ +\|` + // Docker Compose
	`|#\d+ \d+\.\d+` + // docker build
	`|>` + // a quotation
	`)(?: |$))*`)

var commentMark = regexp.MustCompile(`^[ \t]*(?:/?\*+|//[/!]?|#+|--|;;+)(?:[ \t]|$)|^[ \t]*//`)

// Uncommented returns a line with spaces in place of the mark that makes it a comment
// in a program's source, so that its columns stay where they are.
func Uncommented(line []byte) []byte {
	if mark := commentMark.Find(line); mark != nil {
		return append(bytes.Repeat([]byte(" "), len(mark)), line[len(mark):]...)
	}
	return line
}

// Lines yields the lines of decoded text with their numbers, from 1. Colour
// codes, trailing space and the prefixes that build tools and CI systems add
// are removed, and no-break spaces become spaces.
func Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			line = Uncoloured(line)
			if bytes.IndexByte(line, 0xa0) >= 0 {
				line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
			}
			// Files that were joined keep their byte-order marks.
			line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\uFEFF")), " \t\n")
			if mayHavePrefix(line) {
				line = line[len(prefix.Find(line)):]
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// Uncoloured returns text without a terminal's escape codes.
func Uncoloured(text []byte) []byte {
	if bytes.IndexByte(text, 0x1b) < 0 {
		return text
	}
	return []byte(ansi.Strip(string(text)))
}

// Unfenced returns text up to the end of the Markdown code block that it is in.
func Unfenced(text []byte) []byte {
	inside, _, _ := bytes.Cut(text, []byte("\n```"))
	return text[:min(len(inside)+1, len(text))]
}

// mayHavePrefix is a quick test that lets most lines skip the regular expression.
func mayHavePrefix(line []byte) bool {
	if len(line) == 0 {
		return false
	}
	switch line[0] {
	case '[', '>', '#':
		return true
	case ' ':
		return bytes.IndexByte(line, '[') >= 0
	}
	return bytes.IndexByte(line, ':') >= 0 || bytes.IndexByte(line, '|') >= 0
}

// Excerpt shortens a piece of a user's file to 120 characters, for a message.
func Excerpt(text string) string {
	if short := fmt.Sprintf("%.120s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// Pairs reads a list of names and values whose values are not escaped. The
// pattern matches what comes before a value, and its first group is the name.
func Pairs(text string, pattern *regexp.Regexp) map[string]string {
	names := pattern.FindAllStringSubmatchIndex(text, -1)
	if names == nil {
		return nil
	}
	values := map[string]string{}
	for i, at := range names {
		end := len(text)
		if i+1 < len(names) {
			end = names[i+1][0]
		}
		values[text[at[2]:at[3]]] = text[at[1]:end]
	}
	return values
}
