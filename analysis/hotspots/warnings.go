package hotspots

import (
	"fmt"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// fewSamples is the count below which a share is uncertain by more than five points.
const fewSamples = 400

func (s *selection) truncated() int64 {
	return s.filter(func(p pick) bool { return p.Truncated }).whole().count
}

// readerWarnings returns the reader's warnings, keeping only the first with each code and saying
// how many more there were.
func (p *Profile) readerWarnings() []measure.Warning {
	var firsts []measure.Warning
	alike := map[string]int{}
	for _, w := range p.Warnings {
		if alike[w.Code]++; alike[w.Code] == 1 || w.Code == "" {
			firsts = append(firsts, w)
		}
	}
	for i, w := range firsts {
		if more := alike[w.Code] - 1; more > 0 && w.Code != "" {
			firsts[i].Message += " The like holds for " + report.Plural(more, "other recording") + "."
		}
	}
	return firsts
}

func (s *selection) warnings() []measure.Warning {
	var warnings []measure.Warning
	whole := s.whole()
	samples := report.Plural(int(whole.count), s.kind.noun()+" sample")
	if n := whole.effective(); n < fewSamples-0.5 && s.counted {
		amount := "only " + samples
		if n < 0.9*float64(whole.count) {
			amount = fmt.Sprintf("%s, so uneven in weight that they count as %s", samples, report.Digits(n, 1))
		}
		half := estimator{}.share(sum{0, n / 2, n / 2}, sum{0, n, n}, alpha)
		warnings = append(warnings, measure.Warning{
			Code:    "few-samples",
			Message: fmt.Sprintf("%s has %s, so a share may be off by %s percentage points.", s.Name, amount, report.Digits(100*(half.High-0.5), 1)),
			Remedy:  "Record for longer, or sample more often.",
		})
	}
	if cut := s.truncated(); cut > 0 {
		warnings = append(warnings, measure.Warning{
			Code: "truncated-stacks",
			Message: fmt.Sprintf("In %s, the stacks of %s of %s were cut short, so the totals of outer methods are too low. Self costs are not affected.",
				s.Name, report.Count(int(cut)).Text, samples),
			Remedy: "Record deeper stacks; a JVM takes -XX:FlightRecorderOptions:stackdepth=2048.",
		})
	}
	const goPreemption = "runtime.asyncPreempt"
	preempted := func(p pick) bool { return p.Stack != 0 && s.frames[s.trie.calls[p.Stack].label].Name == goPreemption }
	if interrupted := s.filter(preempted).whole(); s.kind == CPU && interrupted.count > whole.count/20 {
		warnings = append(warnings, measure.Warning{
			Code: "preemption",
			Message: fmt.Sprintf("In %s, %s of the samples are in %s. That time belongs to the functions that Go interrupted, which are its callers.",
				s.Name, report.Percent(interrupted.weight/whole.weight), goPreemption),
			Remedy: "Go by their totals, or record on an idle host.",
		})
	}
	return warnings
}

// unevenSampling warns when the two sides got very different amounts of CPU
// samples in a second. A sampler that misses ticks makes every method look cheaper.
func (d *Difference) unevenSampling() []measure.Warning {
	var cores [2]float64
	for i, s := range d.sides {
		var duration time.Duration
		for _, n := range s.processes {
			if s.Processes[n].Duration <= 0 || d.Kind != CPU {
				return nil
			}
			duration += s.Processes[n].Duration
		}
		cores[i] = s.whole().weight / float64(duration)
	}
	if max(cores[0], cores[1]) < 1.25*min(cores[0], cores[1]) {
		return nil
	}
	return []measure.Warning{{
		Code: "uneven-sampling",
		Message: fmt.Sprintf("The samples account for %s of the time recorded in %s, but %s in %s. Unless one program waits more or runs more threads, "+
			"the sampler missed ticks, and every cost per operation is shifted.", report.Percent(cores[0]), d.Base, report.Percent(cores[1]), d.Head),
		Remedy: "Record both again on an idle host.",
	}}
}

// warnings says which of some methods stand for several functions.
func (c *catalog) warnings(names []string) []measure.Warning {
	merged := lists.Filter(names, func(name string) bool { return c.methods[c.ids[name]].merged })
	if merged == nil {
		return nil
	}
	return []measure.Warning{{
		Code:    "merged-functions",
		Message: "Anonymous functions that could not be matched between the processes are counted together, as " + report.List(merged, 3) + ".",
		Remedy:  "To tell them apart, give them names, or look at one process alone.",
	}}
}
