package gonb

import (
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
		f.Problems = []Problem{problem}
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
				f.Problems = append(f.Problems, problemAt(entry, message))
			}
		}
	}
	if len(f.Problems) == 0 {
		f.Problems = []Problem{{Message: strings.TrimSpace(o.Value)}}
	}
	return f
}

// problemAt returns a problem at the place that starts an entry of a traceback.
func problemAt(entry, message string) Problem {
	problem := Problem{Message: message}
	if place := compilerPlace.FindStringSubmatch(entry); place != nil {
		problem.Cell, _ = strconv.Atoi(place[1])
		problem.Line, _ = strconv.Atoi(place[2])
	}
	return problem
}
