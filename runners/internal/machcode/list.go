package machcode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	maxMethods = 3
	// maxInstructions is shared among the methods of a listing.
	maxInstructions = 120
	// A method is listed, and an instruction marked, from these shares of the samples.
	listedShare, markedShare = 0.05, 0.02
)

// List returns the hot part of the hottest methods. samples holds the sampled
// addresses. If they single out no method, it lists the fallback methods.
func List(ctx context.Context, methods []*Method, samples []uint64, fallback []*Method) (report.Pane, error) {
	owned, compiled := map[*Method][]uint64{}, 0
	for _, address := range samples {
		// The JVM reuses the space of code that it has discarded.
		for _, m := range slices.Backward(methods) {
			if m.holds(address) {
				owned[m], compiled = append(owned[m], address), compiled+1
				break
			}
		}
	}
	l := &listing{total: len(samples)}
	hot := lists.Filter(methods, func(m *Method) bool { return l.share(len(owned[m])) >= listedShare })
	slices.SortStableFunc(hot, func(a, b *Method) int { return len(owned[b]) - len(owned[a]) })
	if len(hot) == 0 {
		hot = fallback
	}
	if len(hot) == 0 {
		return report.Pane{}, errors.New("C2 compiled none of the benchmark's hot code; warm it up for longer, and leave C2 enabled")
	}
	hot = hot[:min(len(hot), maxMethods)]
	others := compiled
	for _, m := range hot {
		if err := m.decode(ctx); err != nil {
			return report.Pane{}, err
		}
		for _, address := range owned[m] {
			m.instructions[max(m.at(address), 0)].samples++
		}
		others -= len(owned[m])
		l.method(m, maxInstructions/len(hot))
	}
	if l.total > 0 {
		l.add("; Of %s, %s fell in other C2 code,", report.Plural(l.total, "sample"), l.percent(others))
		l.add("; and %s in stubs, the JVM and colder tiers.", l.percent(l.total-compiled))
	}
	return report.Pane{Language: "asm", Text: strings.TrimSpace(strings.Join(l.lines, "\n")), Marked: l.marked}, nil
}

type listing struct {
	lines  []string
	marked []int
	// total counts the samples of the whole process.
	total int
}

func (l *listing) add(format string, args ...any) {
	l.lines = append(l.lines, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func (l *listing) share(samples int) float64 { return float64(samples) / float64(max(l.total, 1)) }

func (l *listing) percent(samples int) string { return fmt.Sprintf("%.1f%%", 100*l.share(samples)) }

func (l *listing) method(m *Method, limit int) {
	name, kind := shortName(m.Name), "C2"
	if isJMHLoop(m.Name) {
		name = "JMH's loop, with what it inlines"
	}
	if m.osr {
		kind = "C2, on-stack replacement"
	}
	l.add("; %s", name)
	l.add("; %s, %s%s", kind, report.Plural(len(m.instructions), "instruction"), l.ofSamples(samplesIn(m.instructions)))
	shown := m.choose(limit)
	noted := 0 // The instructions before this one are listed or noted as left out.
	noteCut := func(end int) {
		if cut := m.instructions[noted:end]; len(cut) > 0 {
			l.add("%s⋮ %s left out%s", l.gutter(0), report.Plural(len(cut), "instruction"), l.ofSamples(samplesIn(cut)))
		}
		noted = end + 1
	}
	for i, in := range m.instructions {
		if !shown[i] {
			continue
		}
		noteCut(i)
		text := m.readable(in.text)
		if remark := cmp.Or(in.target, in.source); remark != "" {
			text += "  ; " + remark
		}
		l.add("%s%3x: %s", l.gutter(in.samples), in.address-m.start, text)
		if l.share(in.samples) >= markedShare {
			l.marked = append(l.marked, len(l.lines))
		}
	}
	noteCut(len(m.instructions))
	l.add("")
}

func (l *listing) ofSamples(samples int) string {
	if l.total == 0 {
		return ""
	}
	return ", " + l.percent(samples) + " of samples"
}

// gutter is the column of shares, which is blank where one rounds to nothing.
func (l *listing) gutter(samples int) string {
	switch {
	case l.total == 0:
		return ""
	case l.share(samples) < 0.0005:
		return strings.Repeat(" ", 6)
	}
	return fmt.Sprintf("%5s ", l.percent(samples))
}

// objdumpRemark repeats an operand in another form.
var objdumpRemark = regexp.MustCompile(`\s+(# 0x|// ).*`)

// readable makes an instruction's text the same in every process where it can:
// an address within the method becomes an offset.
func (m *Method) readable(text string) string {
	text = strings.Join(strings.Fields(objdumpRemark.ReplaceAllString(text, "")), " ")
	return longAddress.ReplaceAllStringFunc(text, func(word string) string {
		if address, _ := strconv.ParseUint(word, 0, 64); m.holds(address) {
			return strconv.FormatUint(address-m.start, 16)
		}
		return word
	})
}
