package gonb

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// maxStderr bounds how much of a cell's standard error is searched for a panic.
const maxStderr = 64 << 10

var (
	// exitNotice is the message that gonb adds when a process fails.
	exitNotice = regexp.MustCompile(`^(?:\^C\n)?(exit status \d+|signal: .*)\n$`)
	lastNotice = regexp.MustCompile(`(exit status \d+|signal: .*)\n$`)
	// compilerPlace starts an entry of a traceback.
	compilerPlace = regexp.MustCompile(`^Cell\[(\d+)\]: Line (\d+)\n`)
	panicLine     = regexp.MustCompile(`(?m)^(?:panic|fatal error): .*`)
	// noise is what the go command prints around its errors.
	noise = regexp.MustCompile(`^(?:# \S+.*|exit status \d+|failed to run ".*)?$`)
)

// Failure is why a cell failed.
type Failure struct {
	// Message is gonb's own account.
	Message string
	// Problems is the short form, of at least one entry.
	Problems []Problem
	// Ran says that the cell compiled, so that gonb keeps its declarations.
	Ran bool
}

// Problem is one error.
type Problem struct {
	// Cell is an execution count and Line counts from 1. Both are 0 if unknown.
	Cell, Line int
	Message    string
}

func (f *Failure) Error() string { return f.Problems[0].Message }

// outcome is the content of gonb's execute_reply.
type outcome struct {
	Status    string   `json:"status"`
	Value     string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

// failure returns the cell's error, if it has one, given its standard error.
func (o outcome) failure(code, stderr string, from sources) error {
	f := &Failure{Message: o.Value}
	switch {
	case o.Status == "ok":
		// gonb calls a shell command that failed a success.
		notice := lastNotice.FindStringSubmatch(stderr)
		if notice == nil || !strings.HasPrefix(code, "%with_") {
			return nil
		}
		f.Problems = []Problem{{Message: "the command ended with " + notice[1]}}
	case exitNotice.MatchString(o.Value + "\n"):
		problem := Problem{Message: "the cell's program ended with " + o.Value}
		if at := panicLine.FindStringIndex(stderr); at != nil {
			problem.Message = stderr[at[0]:at[1]]
			problem.Cell, problem.Line = from.innermost(stderr[at[1]:])
		}
		f.Problems, f.Ran = []Problem{problem}, true
	case len(o.Traceback) == 1 && o.Traceback[0] == o.Value:
		f.Problems = []Problem{{Message: strings.TrimPrefix(o.Value, "executing special commands in cell: ")}}
	default:
		// An entry is its place, the generated code around it, and the message.
		for _, entry := range o.Traceback {
			message := entry[strings.LastIndexByte(entry, '\n')+1:]
			switch last := len(f.Problems) - 1; {
			case noise.MatchString(message):
			case last >= 0 && strings.HasPrefix(entry, "\t"):
				f.Problems[last].Message += "\n" + entry
			default:
				cell, line := cellAndLine(compilerPlace.FindStringSubmatch(entry))
				f.Problems = append(f.Problems, Problem{cell, line, message})
			}
		}
	}
	if len(f.Problems) == 0 {
		f.Problems = []Problem{{Message: strings.TrimSpace(o.Value)}}
	}
	return f
}

// cellAndLine returns the numbers in a match's first two groups, or zeros for no match.
func cellAndLine(match []string) (cell, line int) {
	if match != nil {
		cell, _ = strconv.Atoi(match[1])
		line, _ = strconv.Atoi(match[2])
	}
	return cell, line
}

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
	if frame == nil || frame[1] != "" {
		return cellAndLine(frame)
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
