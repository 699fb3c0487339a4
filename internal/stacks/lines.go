package stacks

import (
	"bufio"
	"bytes"
	"io"

	"github.com/perfnb/perfnb/internal/charset"
)

// MaxLine is the most bytes in a line of a profile.
const MaxLine = 64 << 20

// Lines returns a scanner of the lines of a profile in text.
func Lines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(charset.Reader(r))
	lines.Buffer(make([]byte, 1<<20), MaxLine)
	lines.Split(splitLines)
	return lines
}

// splitLines ends a line at LF, CRLF or, in a file that has no LF, CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if advance > 0 && data[advance-1] == '\n' {
		return advance, line, err
	}
	if end := bytes.IndexByte(data, '\r'); end >= 0 && end+1 < len(data) {
		return end + 1, data[:end], nil
	}
	return advance, line, err
}
