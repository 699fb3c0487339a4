package hotspots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// A plateau has a self share of at least plateauShare, and an interval above half of that.
const plateauShare = 0.10

// Analysis summarises one kind of sample in a profile. Weights are in
// nanoseconds or bytes, and are 0 if the recording gives none. Shares are
// fractions of the whole weight, with 95% sampling intervals.
type Analysis struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Samples is 0 if the profile is not [Profile.Counted]. Every interval is then from 0 to 1.
	Samples int64 `json:"samples"`
	Weight  int64 `json:"weight"`
	// Truncated counts the samples whose stacks lost their outermost frames.
	Truncated int64 `json:"truncated"`
	// Methods is ordered by self share, and the lists after it by share.
	Methods []Method `json:"methods"`
	Threads []Thread `json:"threads,omitempty"`
	// Allocations lists where each class was allocated, if the profile says.
	Allocations []Site `json:"allocations,omitempty"`
	// CallSites lists where [Options.Method] was called from.
	CallSites []Site            `json:"call_sites,omitempty"`
	Warnings  []measure.Warning `json:"warnings,omitempty"`
	// Others analyses the profile's other kinds, unless one kind was asked for.
	Others []*Analysis `json:"others,omitempty"`

	options   Options
	selection *selection
	tree      *tree
	// callee is the method that CallSites is about.
	callee string
}

// Method is the cost of a method. Self counts the samples in which it was
// running, and Total those in which it was on the stack, however many times.
type Method struct {
	Name string `json:"name"`
	// Recorded lists the names behind Name, where they differ from it.
	Recorded []string `json:"recorded,omitempty"`
	// Inlined lists the methods whose time counts as its own, since they were
	// compiled into it and samples cannot tell them apart. The most sampled is first.
	Inlined     []string `json:"inlined,omitempty"`
	Self        int64    `json:"self"`
	Total       int64    `json:"total"`
	SelfWeight  int64    `json:"self_weight"`
	TotalWeight int64    `json:"total_weight"`
	SelfShare   Estimate `json:"self_share"`
	TotalShare  Estimate `json:"total_share"`
	// Plateau marks a method whose own body is a large part of the profile.
	Plateau bool `json:"plateau,omitempty"`
}

// Thread is the cost of the threads of one name.
type Thread struct {
	Name    string   `json:"name"`
	Samples int64    `json:"samples"`
	Weight  int64    `json:"weight"`
	Share   Estimate `json:"share"`
}

// Analyze summarises a profile, which must not change afterwards.
func Analyze(p *Profile, options Options) (*Analysis, error) {
	kinds := p.Kinds()
	if options.Kind != "" || len(kinds) == 0 {
		kinds = []Kind{options.Kind}
	}
	var all []*Analysis
	var failure error
	c, thread := newCatalog(p), newThreadFilter(options.Thread, p)
	p = c.blameHolders(p)[0]
	for _, kind := range kinds {
		// A thread that only waits has wall-clock samples and no others.
		if s, err := choose(p, kind, thread); err != nil {
			failure = cmp.Or(failure, err)
		} else if len(all) == 0 || !s.repeats(all[0].selection) {
			all = append(all, analyze(s, c, options))
		}
	}
	if all == nil {
		return nil, failure
	}
	a := all[0]
	a.Others, a.Warnings = all[1:], slices.Concat(p.readerWarnings(), a.Warnings)
	for _, other := range a.Others {
		if other.Kind == Allocation {
			a.Allocations = other.Allocations
		}
	}
	if options.Method == "" {
		return a, nil
	}
	holder := all[max(slices.IndexFunc(all, func(each *Analysis) bool { return each.find(options.Method) != nil }), 0)]
	method, err := holder.Method(options.Method)
	if err != nil {
		return nil, err
	}
	holder.callee, holder.CallSites = method.Name, holder.callSites(c.ids[method.Name])
	return a, nil
}

func methodNames(methods []Method) []string {
	return lists.Map(methods, func(m Method) string { return m.Name })
}

// repeats reports whether these are wall-clock samples that say just what some
// CPU samples do, as V8's are for a program that was never idle.
func (s *selection) repeats(cpu *selection) bool {
	return s.kind == Wall && slices.EqualFunc(s.picks, cpu.picks, func(a, b pick) bool {
		return a.Stack == b.Stack && a.Thread == b.Thread && a.sum == b.sum
	})
}

func analyze(s *selection, c *catalog, options Options) *Analysis {
	whole := s.whole()
	a := &Analysis{Name: s.Name, Kind: s.kind, Samples: whole.count, Weight: s.weight(whole), options: options, selection: s, tree: newTree(c, s)}
	if !s.counted {
		a.Samples = 0
	}
	a.Truncated, a.Methods = s.truncated(), a.methods(s, len(c.methods))
	if threads := s.sites(threadOf); len(threads) > 1 || threads[0].Method != "" {
		a.Threads = lists.Map(threads, func(t Site) Thread { return Thread{t.Method, t.Samples, t.Weight, t.Share} })
	}
	if s.kind == Allocation {
		a.Allocations = a.allocationSites()
	}
	a.Warnings = append(s.warnings(), c.warnings(methodNames(a.Methods))...)
	return a
}

// methods returns the methods in a selection of the samples. Intervals take time, so only
// the largest n by self cost, and the largest n by total, get them.
func (a *Analysis) methods(s *selection, n int) []Method {
	var methods []Method
	c, e := a.tree.methodCosts(s), estimator{}
	cutoff := func(sums []sum) float64 {
		sorted := slices.SortedFunc(slices.Values(sums), func(a, b sum) int { return cmp.Compare(b.weight, a.weight) })
		return sorted[min(n, len(sorted)-1)].weight
	}
	minSelf, minTotal := cutoff(c.self), cutoff(c.total)
	for id, total := range c.total {
		if total.count == 0 {
			continue
		}
		self, known := c.self[id], a.tree.methods[id]
		m := Method{
			Name: known.name, Recorded: known.recorded, Self: self.count, Total: total.count,
			SelfWeight: s.weight(self), TotalWeight: s.weight(total),
			SelfShare: Estimate{self.weight / c.whole.weight, 0, 1}, TotalShare: Estimate{total.weight / c.whole.weight, 0, 1},
		}
		if s.kind != Allocation {
			m.Inlined = known.inlined
		}
		if self.weight >= minSelf || total.weight >= minTotal {
			m.SelfShare, m.TotalShare = e.share(self, c.whole, alpha), e.share(total, c.whole, alpha)
		}
		m.Plateau = m.SelfShare.Value >= plateauShare && (m.SelfShare.Low >= plateauShare/2 || !s.counted) && m.Name != unknownName
		methods = append(methods, m)
	}
	slices.SortFunc(methods, func(a, b Method) int {
		return cmp.Or(cmp.Compare(b.SelfShare.Value, a.SelfShare.Value), cmp.Compare(b.TotalShare.Value, a.TotalShare.Value), cmp.Compare(a.Name, b.Name))
	})
	return methods
}

// Method finds a method by its name, by the end of its name, or by any part of
// it. The best of these must fit only one method. For one that is only ever
// inlined, it finds the method that holds it.
func (a *Analysis) Method(name string) (Method, error) {
	found := a.find(name)
	switch len(found) {
	case 0:
		return Method{}, fmt.Errorf("no %s sample of %s has a method like %q; its hottest is %s", a.Kind.noun(), a.Name, name, a.Methods[0].Name)
	case 1:
		return found[0], nil
	}
	return Method{}, fmt.Errorf("%q fits several methods of %s; choose among %s", name, a.Name, report.List(methodNames(found), 8))
}

func (a *Analysis) find(name string) (found []Method) {
	ends := func(full string) bool { return strings.HasSuffix(full, "."+name) || strings.HasSuffix(full, "/"+name) }
	for _, fits := range []func(Method) bool{
		func(m Method) bool { return m.Name == name },
		func(m Method) bool { return slices.Contains(m.Recorded, name) },
		func(m Method) bool { return ends(m.Name) },
		func(m Method) bool { return slices.Contains(m.Inlined, name) || slices.ContainsFunc(m.Inlined, ends) },
		func(m Method) bool { return strings.Contains(m.Name, name) },
	} {
		if found = lists.Filter(a.Methods, fits); found != nil {
			break
		}
	}
	return found
}
