package collapsed

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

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
	out := bufio.NewWriter(w)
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
		if _, err := fmt.Fprintln(out, strings.Join(names, ";"), s.Count); err != nil {
			return err
		}
	}
	return out.Flush()
}
