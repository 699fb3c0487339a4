package hotspots

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Options chooses what to analyse.
type Options struct {
	// Kind is the kind of sample. By default it is the first that the profiles
	// have, and [Analyze] adds the others.
	Kind Kind
	// Thread keeps some threads: the one of that name, or else those whose names
	// contain it, with * standing for any text.
	Thread string
	// Method asks [Analyze] for a method's call sites. A part of its name will do.
	Method string
	// Top is the number of rows that a table shows unfolded. The default is 20.
	Top int
}

func (o Options) top() int { return cmp.Or(max(o.Top, 0), 20) }

// selection is the samples of one profile that an analysis looks at.
type selection struct {
	*Profile
	kind Kind
	// weighted says that weights are known. Otherwise each sample weighs 1, or an amount in no known unit.
	weighted bool
	counted  bool
	picks    []pick
	// processes indexes those that recorded this kind, in any thread.
	processes []int
}

// pick is a selected sample.
type pick struct {
	*tally
	sum sum
	// node is its stack in the tree of methods.
	node Stack
}

// threadFilter interprets [Options.Thread] once, so that every kind of sample and every
// profile gets the same threads.
type threadFilter struct {
	text string
	fits func(name string) bool
}

func newThreadFilter(text string, profiles ...*Profile) threadFilter {
	for _, p := range profiles {
		if slices.ContainsFunc(p.samples, func(t tally) bool { return t.Thread == text }) {
			return threadFilter{text, func(name string) bool { return name == text }}
		}
	}
	pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")), `\*`, ".*"))
	return threadFilter{text, pattern.MatchString}
}

func choose(p *Profile, kind Kind, thread threadFilter) (*selection, error) {
	if p.Count(kind) == 0 {
		held := lists.Map(p.Kinds(), Kind.noun)
		if held == nil {
			return nil, fmt.Errorf("%s has no samples: record for longer", p.Name)
		}
		return nil, fmt.Errorf("%s has no %s samples, only %s samples", p.Name, kind.noun(), report.List(held, len(held)))
	}
	s, weights := &selection{Profile: p, kind: kind, weighted: true, counted: p.Counted()}, map[int]int64{}
	for i := range p.samples {
		if t := &p.samples[i]; t.Kind == kind {
			s.picks = append(s.picks, pick{tally: t, sum: s.sum(t.Count, float64(max(t.Weight, 0)), t.squares)})
			weights[t.Process] += max(t.Weight, 0)
		}
	}
	s.processes = slices.Sorted(maps.Keys(weights))
	// Counting samples of unknown weight as 0 would bias the shares, so if there are many,
	// every sample weighs 1.
	weightless := s.filter(func(p pick) bool { return p.Weight <= 0 && kind != Allocation }).whole().count
	if weightless > s.whole().count/100 || slices.Contains(slices.Collect(maps.Values(weights)), 0) {
		s.dropWeights()
	}
	s.weighted = s.weighted && !p.warns(UnknownUnit)
	if thread.text == "" {
		return s, nil
	}
	var names []string
	kept := map[string]bool{}
	for _, t := range s.sites(threadOf) {
		kept[t.Method] = thread.fits(t.Method)
		if t.Method != "" {
			names = append(names, strconv.Quote(t.Method))
		}
	}
	s = s.filter(func(p pick) bool { return kept[p.Thread] })
	switch {
	case names == nil:
		return nil, fmt.Errorf("%s does not name its threads, so none can be chosen", p.Name)
	case s.picks == nil:
		return nil, fmt.Errorf("%s has no %s samples in a thread like %q; its threads are %s", p.Name, kind.noun(), thread.text, report.List(names, 10))
	case s.whole().weight == 0:
		s.dropWeights()
	}
	return s, nil
}

func (s *selection) dropWeights() {
	s.weighted = false
	for i, p := range s.picks {
		s.picks[i].sum = s.sum(p.Count, float64(p.Count), float64(p.Count))
	}
}

// sum leaves out the squares of what was not counted. It is then worth no samples, and a
// share of it has an interval from 0 to 1.
func (s *selection) sum(count int64, weight, squares float64) sum {
	if !s.counted {
		squares = 0
	}
	return sum{count, weight, squares}
}

func (s *selection) filter(keep func(pick) bool) *selection {
	kept := *s
	kept.picks = lists.Filter(s.picks, keep)
	return &kept
}

func (s *selection) whole() (whole sum) {
	for _, p := range s.picks {
		whole.add(p.sum)
	}
	return whole
}

// operations returns how many the processes ran, or 0 unless all of them say.
func (s *selection) operations() (operations float64) {
	for _, i := range s.processes {
		n := s.Processes[i].Operations
		if !(n > 0) || math.IsInf(n, 0) {
			return 0
		}
		operations += n
	}
	return operations
}

// unit is that of the weights.
func (s *selection) unit() string {
	switch {
	case !s.weighted && (!s.counted || s.warns(UnknownUnit)):
		return "units"
	case !s.weighted:
		return "samples"
	case s.kind == Allocation:
		return "B"
	}
	return "ns"
}

// weight returns a sum's weight as a caller sees it: 0 if unknown.
func (s *selection) weight(of sum) int64 {
	if !s.weighted {
		return 0
	}
	return int64(of.weight)
}

func (k Kind) noun() string {
	return cmp.Or(map[Kind]string{CPU: "CPU", Wall: "wall-clock"}[k], string(k))
}
