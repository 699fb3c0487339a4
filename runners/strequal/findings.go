package strequal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Findings says in a few sentences what [Speedups] and [Mix] show, and where
// that differs from the published report.
func Findings(set *measure.Set) report.Block {
	all := results(set)
	var bullets []string
	for _, p := range pairings {
		if r, ok := largest(all, p); ok {
			bullets = append(bullets, r.words()+": "+r.sentence())
		}
	}
	// Rows that read at most one character show what the check of encodings costs.
	cheap := lists.Filter(all, func(r result) bool { return (r.size <= 1 || r.lengths != equal) && r.ratio.High.Known() })
	if len(cheap) > 0 {
		// Each row is a chance to find a cost that is not there.
		alpha := decide.DefaultAlpha / float64(len(cheap))
		slower := lists.Filter(cheap, func(r result) bool { return r.estimate.Interval(alpha).High < 1 })
		worst := slices.MinFunc(cheap, func(a, b result) int { return cmp.Compare(a.ratio.Low, b.ratio.Low) })
		text := "No row of one character or of different lengths is shown to be slower with compact strings"
		if len(cheap) > 1 {
			text += fmt.Sprintf(", allowing for %d comparisons", len(cheap))
		}
		text += "."
		if len(slower) > 0 {
			text = "Compact strings are slower for " + list(slower) + "."
		}
		if worst.ratio.Low < 1 {
			text += fmt.Sprintf(" The intervals of such rows allow a call to take up to %s as long.", factor(1/float64(worst.ratio.Low)))
		}
		bullets = append(bullets, text)
	}
	if r, ok := largest(mixes(set, lengthCheckShare), pairings[0]); ok {
		bullets = append(bullets, fmt.Sprintf("In a mix of %s, with %s of different lengths and the rest of size %d: %s",
			r.pairing.words(), report.Percent(lengthCheckShare), r.size, r.sentence()))
	}
	if text := agreement(all); text != "" {
		bullets = append(bullets, text)
	}
	return report.Block{Title: "On this host", Experiment: set.Name, Prose: &report.Prose{Bullets: bullets}}
}

// largest returns a pairing's result for the longest strings of equal length.
func largest(all []result, p pairing) (found result, ok bool) {
	for _, r := range all {
		if r.pairing == p && r.lengths == equal && r.size > found.size {
			found, ok = r, true
		}
	}
	return found, ok
}

// sentence says what a result shows.
func (r result) sentence() string {
	if show.Beside(r.ratio, 1) == show.Unbounded {
		return "there are too few rounds for an interval."
	}
	finding := map[string]string{show.Higher: "compact strings are faster", show.Lower: "compact strings are slower", show.Agrees: "no difference is shown"}
	text := fmt.Sprintf("%s, with a speedup of %s (%s).", finding[show.Beside(r.ratio, 1)], r.ratio.SpeedupText(), r.ratio.IntervalText())
	if theirs := r.theirs.speedup(); !math.IsNaN(theirs) {
		text += " The published times give " + factor(theirs) + "."
	}
	return text
}

// agreement says on which rows this host differs from the published report.
func agreement(all []result) string {
	by := map[string][]result{}
	for _, r := range all {
		place := show.Beside(r.ratio, r.theirs.speedup())
		by[place] = append(by[place], r)
	}
	compared := len(by[show.Agrees]) + len(by[show.Higher]) + len(by[show.Lower])
	if compared == 0 {
		return ""
	}
	sentences := []string{fmt.Sprintf("The published speedup lies within this host's interval on %d of %s.", len(by[show.Agrees]), report.Plural(compared, "row"))}
	for _, place := range []string{show.Higher, show.Lower} {
		if len(by[place]) > 0 {
			sentences = append(sentences, "This host's is "+place+" for "+list(by[place])+".")
		}
	}
	if len(by[show.Agrees]) < compared {
		sentences = append(sentences, "The cause is unknown: the report measured a prototype of JDK 9, on its own host.")
	}
	return strings.Join(sentences, " ")
}

func list(all []result) string { return strings.Join(lists.Map(all, result.words), "; ") }
