// Package collapsed reads and writes collapsed (or folded) stacks, the input of
// flamegraph.pl: on each line the frames, outermost first and joined by
// semicolons, then a space and a count.
package collapsed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

const (
	// maxSamples keeps sums exact in a float64.
	maxSamples = 1 << 53
	// truncatedMark stands for the outer frames that a recorder dropped.
	truncatedMark = "[truncated]"
)

// Read reads collapsed stacks a line at a time. The format
// does not say what was sampled, so the counts are taken as CPU samples, or as their weights.
func Read(r io.Reader) (*hotspots.Profile, error) {
	p := parser{profile: hotspots.New(""), frames: map[string]hotspots.FrameID{}}
	lines := stacks.Lines(r)
	number := 1
	for ; lines.Scan(); number++ {
		if err := p.line(lines.Bytes()); err != nil {
			return nil, errors.Join(lines.Err(), fmt.Errorf("line %d: %w", number, err))
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB; record shallower stacks", number, stacks.MaxLine>>20)
	case err != nil:
		return nil, err
	case p.lines > 1 && p.twoCounts == p.lines:
		return nil, errors.New("each line has two counts, as in a difference of profiles; give the two profiles themselves")
	}
	stacks.AddCounted(p.profile, p.samples)
	return p.profile, nil
}

type parser struct {
	profile          *hotspots.Profile
	frames           map[string]hotspots.FrameID
	samples          []hotspots.Sample
	total            int64
	lines, twoCounts int
	// previous is the last line's frames, and steps the stack after each of them.
	// Neighbouring lines share most of their frames.
	previous []byte
	steps    []step
}

type step struct {
	end   int
	stack hotspots.Stack
}

// thread matches the first frame of async-profiler's stacks, when it keeps threads apart.
var thread = regexp.MustCompile(`^\[(.*?) ?tid=\d+\](?:;|$)`)

func (p *parser) line(line []byte) error {
	line = bytes.TrimSpace(line)
	frames, count, ok := cutCount(line)
	switch {
	case len(line) == 0 || line[0] == '#' && (!ok || !bytes.Contains(line, []byte(";"))) || bytes.HasPrefix(line, []byte("```")):
		return nil
	case !ok:
		return fmt.Errorf("%q does not end in a whole number of samples; collapsed stacks look like \"main;parse;read 12\"", textfile.Excerpt(string(line)))
	}
	if p.total += count; p.total > maxSamples {
		return errors.New("the counts are too large to be numbers of samples")
	}
	p.lines++
	if _, _, ok := cutCount(frames); ok {
		p.twoCounts++
	}
	sample := hotspots.Sample{Kind: hotspots.CPU, Count: count}
	if bytes.HasPrefix(frames, []byte("[")) {
		if match := thread.FindSubmatch(frames[:min(len(frames), 512)]); match != nil {
			sample.Thread, frames = string(charset.Decode(match[1])), frames[len(match[0]):]
		}
		frames, sample.Truncated = bytes.CutPrefix(frames, []byte(truncatedMark))
	}
	sample.Stack = p.stack(frames)
	p.samples = append(p.samples, sample)
	return stacks.Check(sample.Stack)
}

// cutCount divides a line into its frames and the count that ends it.
func cutCount(line []byte) (frames []byte, count int64, ok bool) {
	start := len(line)
	for start > 0 && (line[start-1] == '.' || '0' <= line[start-1] && line[start-1] <= '9') {
		start--
	}
	frames = bytes.TrimRightFunc(line[:start], unicode.IsSpace)
	if len(frames) == start || start == len(line) {
		return nil, 0, false
	}
	n, err := strconv.ParseFloat(string(line[start:]), 64)
	return frames, int64(n), err == nil && n <= maxSamples && n == float64(int64(n))
}

func (p *parser) stack(frames []byte) hotspots.Stack {
	shared := commonPrefix(frames, p.previous)
	for len(p.steps) > 0 && p.steps[len(p.steps)-1].end > shared {
		p.steps = p.steps[:len(p.steps)-1]
	}
	var at step
	if len(p.steps) > 0 {
		at = p.steps[len(p.steps)-1]
	}
	for at.end < len(frames) {
		text, _, _ := bytes.Cut(frames[at.end:], []byte(";"))
		at.end += len(text) + 1
		if text = bytes.TrimSpace(text); len(text) == 0 {
			continue
		}
		id, ok := p.frames[string(text)]
		if !ok {
			id = p.profile.Intern(parseFrame(string(charset.Decode(text))))
			p.frames[string(text)] = id
		}
		at.stack = p.profile.Push(at.stack, id)
		p.steps = append(p.steps, at)
	}
	p.previous = append(p.previous[:0], frames...)
	return at.stack
}

func commonPrefix(a, b []byte) int {
	const block = 64
	n, limit := 0, min(len(a), len(b))
	for n+block <= limit && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

var (
	// annotation says how a frame was compiled, which must not split a method.
	annotation = regexp.MustCompile(`_\[[jikw01]\]$`)
	// javaName matches a class with slashes, but not a Go package's path.
	javaName = regexp.MustCompile(`^(?:\w+/)+(?:[A-Z]|\w*\$|\w+__init)[^ ]*\.[^ ./]+$`)
	// placed matches py-spy's "work (app.py:4)" and rbspy's "work - app.rb:4".
	placed = regexp.MustCompile(`^(\S+) \(([^()]+\.\w+|<[^()]+>):(\d+)\)$|^(\S+) \(([^()]+\.py)()\)$|^(.+) - (\S+\.rb):(\d+)$`)
)

// codes holds async-profiler's annotations of compiled Java.
var codes = map[string]hotspots.Code{"_[i]": hotspots.Inlined, "_[j]": hotspots.Compiled, "_[1]": hotspots.Compiled}

func parseFrame(text string) hotspots.Frame {
	if m := placed.FindStringSubmatch(text); m != nil {
		line, _ := strconv.Atoi(m[3] + m[9])
		return stacks.InFile(m[1]+m[4]+m[7], m[2]+m[5]+m[8], line)
	}
	name := annotation.ReplaceAllString(text, "")
	frame := hotspots.Frame{Name: name, Code: codes[text[len(name):]]}
	if javaName.MatchString(name) {
		frame.Name = strings.ReplaceAll(name, "/", ".")
	}
	return frame
}

// reserved replaces what would end a frame or a line.
var reserved = strings.NewReplacer(";", ",", "\n", " ", "\r", " ")

// Write writes the counts of one kind of sample. Where there are several threads,
// each stack begins with its thread, as async-profiler writes it. The format has
// no place for weights, lines or classes, so a stack may be on several lines,
// which readers add up.
func Write(w io.Writer, p *hotspots.Profile, kind hotspots.Kind) error {
	threads := map[string]int{}
	for s := range p.Samples() {
		if s.Kind == kind && threads[s.Thread] == 0 {
			threads[s.Thread] = len(threads) + 1
		}
	}
	out, uncounted := bufio.NewWriter(w), !p.Counted()
	var names []string
	for s := range p.Samples() {
		if s.Kind != kind {
			continue
		}
		names = names[:0]
		if len(threads) > 1 && s.Thread != "" {
			names = append(names, fmt.Sprintf("[%s tid=%d]", reserved.Replace(s.Thread), threads[s.Thread]))
		}
		if s.Truncated {
			names = append(names, truncatedMark)
		}
		for _, frame := range p.Frames(s.Stack) {
			names = append(names, reserved.Replace(frame.Name))
		}
		if len(names) == 0 {
			names = append(names, "[unknown]")
		}
		if uncounted && s.Weight > 0 {
			s.Count = s.Weight
		}
		if _, err := fmt.Fprintln(out, strings.Join(names, ";"), s.Count); err != nil {
			return err
		}
	}
	return out.Flush()
}
