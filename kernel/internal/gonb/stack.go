package gonb

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// cellFrame matches a frame of a panic's stack that lies in the file which gonb
// generates, with the cell and the line if gonb has put them before it.
var cellFrame = regexp.MustCompile(`(?:\[\[ Cell \[(\d+)\] Line (\d+) \]\].*|/gonb_[^/\s]+)/main(?:_test)?\.go:(\d+)`)

// sources is what a stack's frames are traced back to.
type sources struct {
	// module is where gonb compiles cells.
	module string
	// cells holds the code that ran, by execution count.
	cells map[int]string
}

// innermost returns the cell and the line of a stack's first frame in a cell,
// or zeros if they are unknown.
//
// gonb marks such frames, but only those that reach it in one read, and Go
// prints a frame in several writes. An unmarked frame is found by its text.
func (s sources) innermost(stack string) (cell, line int) {
	frame := cellFrame.FindStringSubmatch(stack)
	if frame == nil {
		return 0, 0
	}
	if frame[1] != "" {
		cell, _ = strconv.Atoi(frame[1])
		line, _ = strconv.Atoi(frame[2])
		return cell, line
	}
	file, _, _ := strings.Cut(filepath.Base(frame[0]), ":")
	generated, _ := os.ReadFile(filepath.Join(s.module, file)) // Without it the place stays unknown.
	lines := strings.Split(string(generated), "\n")
	if n, _ := strconv.Atoi(frame[3]); n >= 1 && n <= len(lines) {
		return s.findLine(lines[n-1])
	}
	return 0, 0
}

// findLine returns the place of a line of code, if there is just one such line.
func (s sources) findLine(text string) (cell, line int) {
	bare := func(code string) string { return strings.Join(strings.Fields(code), "") }
	text = bare(text)
	for count, code := range s.cells {
		for i, candidate := range strings.Split(code, "\n") {
			if bare(candidate) != text {
				continue
			}
			if line != 0 {
				return 0, 0
			}
			cell, line = count, i+1
		}
	}
	return cell, line
}
