package warmup

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
)

// V8 reports on compilation in two files. The log of --log-code and --log-deopt has
// times, in microseconds on a clock of its own. The trace of --trace-opt has
// markings, OSR and each compilation's duration, but no times.
var (
	// The fields are the time, the code's address, the function, its script, the
	// address of what is shared by all its code, and a sign for the compiler.
	codeLine = regexp.MustCompile(`^code-creation,\w+,\d+,(\d+),(0x\w+),\d+,(.*?) (\S.*):\d+:\d+,(0x\w+),([~^+*]?)`)
	// The fields are the time, the code's address, the kind and the reason.
	deoptLine     = regexp.MustCompile(`^code-deopt,(\d+),\d+,(0x\w+),-?\d+,-?\d+,([\w-]+),.*,([^,\n]*)`)
	markingLine   = regexp.MustCompile(`^\[marking \S+ <JSFunction ?(.*?) ?\(sfi = \w+\)> for optimization to (\w+),.*reason: ([^\]]*)`)
	completedLine = regexp.MustCompile(`^\[completed compiling \S+ <JSFunction ?(.*?) ?\(sfi = \w+\)> \(target (\w+)\)( OSR)? - took ([\d.]+), ([\d.]+), ([\d.]+) ms`)
)

var v8Compilers = map[string]string{"^": "Sparkplug", "+": "Maglev", "*": "TurboFan"}

// v8Task is a function and an optimising compiler's name in lower case.
type v8Task struct{ function, compiler string }

// v8Compilation is what the trace says of one finished compilation.
type v8Compilation struct {
	// reason is why the function was marked, or empty if it was not.
	reason  string
	osr     bool
	seconds float64
}

// parseTrace returns each task's finished compilations in order.
func parseTrace(trace string) map[v8Task][]v8Compilation {
	done, reasons := map[v8Task][]v8Compilation{}, map[v8Task]string{}
	for line := range strings.Lines(trace) {
		if m := markingLine.FindStringSubmatch(line); m != nil {
			reasons[v8Task{m[1], strings.ToLower(m[2])}] = m[3]
		} else if m := completedLine.FindStringSubmatch(line); m != nil {
			task := v8Task{m[1], strings.TrimSuffix(strings.ToLower(m[2]), "_js")}
			c := v8Compilation{osr: m[3] != ""}
			if marked := (v8Task{m[1], strings.ToLower(m[2])}); !c.osr {
				c.reason = reasons[marked]
				delete(reasons, marked)
			}
			for _, phase := range m[4:] {
				ms, _ := strconv.ParseFloat(phase, 64)
				c.seconds += ms / 1000
			}
			done[task] = append(done[task], c)
		}
	}
	return done
}

// parseV8 returns V8's events in seconds since origin, and whether the log's clock
// could be aligned with the driver's. For that the driver compiles functions named
// perfnbTie, and ties holds its clock's reading just after each was logged.
func parseV8(log, trace string, ties []int64, origin int64) ([]measure.Event, bool) {
	var events []measure.Event
	compilations, names := parseTrace(trace), map[string]string{}
	offset := math.Inf(1)
	for line := range strings.Lines(log) {
		if m := deoptLine.FindStringSubmatch(line); m != nil && names[m[2]] != "" {
			events = append(events, measure.Event{At: logTime(m[1]), Kind: steady.Deoptimised, Name: names[m[2]], Detail: m[3] + ", " + m[4]})
		}
		m := codeLine.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		at, function, compiler := logTime(m[1]), m[3], v8Compilers[m[6]]
		if function == "perfnbTie" && len(ties) > 0 {
			// Each reading lags its log entry, so the smallest offset is the most accurate.
			offset, ties = min(offset, seconds(ties[0]-origin)-at), ties[1:]
		}
		if compiler == "" {
			continue
		}
		var c v8Compilation
		if task := (v8Task{function, strings.ToLower(compiler)}); len(compilations[task]) > 0 {
			c, compilations[task] = compilations[task][0], compilations[task][1:]
		}
		// Node's own functions, such as its clock, matter only once optimised.
		if strings.HasPrefix(m[4], "node:") && (m[6] == "^" || strings.HasPrefix(function, "hrtime")) {
			delete(names, m[2])
			continue
		}
		name, detail := cmp.Or(function, "(anonymous)"), compiler
		names[m[2]] = name
		if c.osr {
			detail += ", OSR"
		}
		if c.reason != "" {
			events = append(events, measure.Event{
				At: at - c.seconds, Kind: steady.Marked, Name: name, Detail: "for " + compiler + ", " + c.reason + ", at this time or earlier",
			})
		}
		events = append(events, measure.Event{At: at, Kind: steady.Installed, Name: name, Detail: detail})
	}
	if math.IsInf(offset, 1) {
		return nil, false
	}
	for i := range events {
		events[i].At += offset
	}
	return events, true
}

func logTime(microseconds string) float64 {
	v, _ := strconv.ParseFloat(microseconds, 64)
	return v / 1e6
}
