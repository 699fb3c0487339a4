// Package perfscript reads the samples that Linux's `perf script` prints.
package perfscript

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

var (
	// header matches the command, the thread, the CPU, the time, the period and the event. The
	// rest is a tracepoint's fields or, without -g, the one frame.
	header = regexp.MustCompile(`^\s*(\S.*?)\s+-?\d+(?:/-?\d+)?\s+(?:\[-?\d+\]\s+)?(?:\d+\.\d+:(?:\s+(\d+))?(?:\s+(\S+):)?|(?:(\d+)\s+)?(\pL\S*):)(?:\s+(.*))?$`)
	// call matches an address, its symbol and its binary, which may be a relative path or a BPF program.
	call = regexp.MustCompile(`^[0-9a-f]+ (.*?)(?:\+0x[0-9a-f]+)?(?: ?\(((?:[/\[]|inlined).*)\)| \([^ ()]+\))?$`)
	// javaClass is how perf-map-agent spells a class.
	javaClass = regexp.MustCompile(`^L([\w/$]+);(?:::|\.)`)
)

// Starts reports whether text begins as perf script's output does, after any comments.
func Starts(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("```")) {
			return header.Match(line) && !bytes.Contains(line, []byte(";"))
		}
	}
	return false
}

type reader struct {
	out     *hotspots.Profile
	frames  map[string]hotspots.FrameID
	weights stacks.Weights
	// events lists those seen. Only the first is read, since their periods cannot be added.
	events []string
	// sample is the one being read, with a Count of 0 if it is not wanted. calls are its
	// frames, innermost first.
	sample hotspots.Sample
	calls  []hotspots.FrameID
}

// Read reads the output a line at a time, as one process whose threads are named by
// their commands. Samples are weighed by their periods, as in `perf report`.
func Read(source io.Reader) (*hotspots.Profile, error) {
	r := &reader{out: hotspots.New(""), frames: map[string]hotspots.FrameID{}}
	lines := stacks.Lines(source)
	for number := 1; lines.Scan(); number++ {
		if err := r.line(bytes.TrimSpace(lines.Bytes())); err != nil {
			return nil, errors.Join(lines.Err(), fmt.Errorf("line %d: %w", number, err))
		}
	}
	if err := cmp.Or(lines.Err(), r.finish()); errors.Is(err, bufio.ErrTooLong) {
		return nil, errors.New("a line is too long to be perf's; use the output of `perf script` as it is")
	} else if err != nil {
		return nil, err
	}
	if len(r.events) > 0 && r.events[0] != "" && !strings.Contains(r.events[0], "-clock") {
		r.out.Warnings = append(r.out.Warnings, stacks.Unitless("the event "+r.events[0]))
	}
	if len(r.events) > 1 {
		r.out.Warnings = append(r.out.Warnings, measure.Warning{
			Code: "other-events", Message: fmt.Sprintf("Only the samples of %s are read, not those of %s.", r.events[0], strings.Join(r.events[1:], ", ")),
			Remedy: "Write a file for each with `perf script --per-event-dump`.",
		})
	}
	return r.out, nil
}

// sourceLine is what -F +srcline adds under a frame.
var sourceLine = regexp.MustCompile(`^\S+(?::\d+|\[[0-9a-f]+\])(?: \(inlined\))?$`)

func (r *reader) line(line []byte) error {
	if id, ok := r.frames[string(line)]; ok {
		r.calls = append(r.calls, id)
		return nil
	}
	if len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("```")) {
		return nil
	}
	text := string(charset.Decode(line))
	if m := header.FindStringSubmatch(text); m != nil {
		return r.start(m[1], m[2]+m[4], m[3]+m[5], m[6])
	}
	if r.push(text) {
		r.frames[string(line)] = r.calls[len(r.calls)-1]
	} else if !sourceLine.MatchString(text) {
		return fmt.Errorf("%q is neither a sample nor a frame; run `perf script` with its default fields, and keep its messages out of the file", textfile.Excerpt(text))
	}
	return nil
}

func (r *reader) start(command, period, event, rest string) error {
	const maxEvents = 10
	if err := r.finish(); err != nil || strings.HasPrefix(event+rest, "PERF_RECORD_") {
		return err
	}
	if len(r.events) < maxEvents {
		r.events = lists.AddNew(r.events, event)
	}
	if event != r.events[0] {
		return nil
	}
	amount, _ := strconv.ParseFloat(period, 64) // 0 where perf prints none
	weight, err := r.weights.Take(amount)
	r.sample = hotspots.Sample{Kind: hotspots.CPU, Thread: command, Count: 1, Weight: weight}
	if strings.HasSuffix(rest, ")") {
		r.push(rest)
	}
	return err
}

// push adds the frame that text names, and reports whether it names one.
func (r *reader) push(text string) bool {
	m := call.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	name := cmp.Or(m[1], "[unknown]")
	if name == "[unknown]" && strings.HasPrefix(m[2], "/") {
		name = "[" + path.Base(m[2]) + "]"
	} else if name == "[unknown]" && strings.HasPrefix(m[2], "[") { // the kernel, or the vDSO
		name = m[2]
	}
	if class := javaClass.FindStringSubmatch(name); class != nil {
		name = strings.ReplaceAll(class[1], "/", ".") + "." + name[len(class[0]):]
	}
	r.calls = append(r.calls, r.out.Intern(hotspots.Frame{Name: name}))
	return true
}

func (r *reader) finish() error {
	s := r.sample
	if s.Count > 0 {
		for _, frame := range slices.Backward(r.calls) {
			s.Stack = r.out.Push(s.Stack, frame)
		}
	}
	r.out.Add(s)
	r.sample, r.calls = hotspots.Sample{}, r.calls[:0]
	return stacks.Check(s.Stack)
}
