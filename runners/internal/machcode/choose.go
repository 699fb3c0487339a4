package machcode

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// around is how many instructions are shown on each side of a sampled one.
	around = 3
	// smallLoop is the longest loop that is shown whole for one hot instruction.
	smallLoop = 32
	// covered is the share of a method's samples that is worth showing.
	covered = 0.97
)

// span is a range of instructions, with both ends included.
type span struct{ first, last int }

var (
	longAddress = regexp.MustCompile(`\b0x[0-9a-f]{8,16}\b`)
	branch      = regexp.MustCompile(`^(j\w+|b|b\.\w+|cbn?z|tbn?z)\s`)
)

// body returns the code before the first uncommon trap, since C2 puts those last.
func (m *Method) body() span {
	trap := slices.IndexFunc(m.instructions, func(in instruction) bool { return in.target == uncommonTrap })
	if trap < 0 {
		trap = len(m.instructions) - 1
	}
	return span{0, trap}
}

// loops returns what each backward branch spans, shortest first.
func (m *Method) loops() (loops []span) {
	for i, in := range m.instructions[:m.body().last+1] {
		address, _ := strconv.ParseUint(longAddress.FindString(in.text), 0, 64)
		if target := m.at(address); target >= 0 && target <= i && branch.MatchString(in.text) {
			loops = append(loops, span{target, i})
		}
	}
	slices.SortStableFunc(loops, func(a, b span) int { return (a.last - a.first) - (b.last - b.first) })
	return loops
}

// choose says which instructions to show, about limit at most: those round the
// samples, hottest first, or without samples the loops and then the rest.
func (m *Method) choose(limit int) []bool {
	shown := make([]bool, len(m.instructions))
	seen, total := 0, samplesIn(m.instructions)
	show := func(s span) {
		for i := max(s.first, 0); i <= min(s.last, len(shown)-1) && limit > 0; i++ {
			if !shown[i] {
				shown[i], limit, seen = true, limit-1, seen+m.instructions[i].samples
			}
		}
	}
	loops := m.loops()
	if total == 0 {
		for _, loop := range append(loops, m.body()) {
			show(loop)
		}
		return shown
	}
	order := lists.Indexes(len(shown))
	slices.SortStableFunc(order, func(a, b int) int { return m.instructions[b].samples - m.instructions[a].samples })
	for _, i := range order {
		if !shown[i] && float64(seen) >= covered*float64(total) {
			break
		}
		show(span{i, i})
		if at := slices.IndexFunc(loops, func(s span) bool { return s.first <= i && i <= s.last && s.last-s.first < smallLoop }); at >= 0 {
			show(loops[at])
		} else {
			show(span{i - around, i + around})
		}
	}
	// Code that runs reads better unbroken, and a note is no shorter than a small gap.
	for i, previous := 0, -1; i < len(shown); i++ {
		if !shown[i] {
			continue
		}
		gap := m.instructions[previous+1 : i]
		if len(gap) <= around || (len(gap) <= min(limit, smallLoop) && samplesIn(gap) > 0) {
			limit = max(limit, len(gap))
			show(span{previous + 1, i - 1})
		}
		previous = i
	}
	return shown
}

func samplesIn(instructions []instruction) int {
	return lists.Sum(instructions, func(in instruction) int { return in.samples })
}
