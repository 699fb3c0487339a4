package hotspots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Finding says how a cost in head compares with that in base.
type Finding string

// The findings. A cost that noise could explain is inconclusive, never the same.
const (
	More         Finding = "more"
	Less         Finding = "less"
	Inconclusive Finding = "inconclusive"
)

// Difference compares two profiles, method by method.
type Difference struct {
	// Base and Head name the profiles.
	Base string `json:"base"`
	Head string `json:"head"`
	Kind Kind   `json:"kind"`
	// PerOperation says that costs are for one operation, in Unit: "ns/op" or
	// "B/op". Otherwise Unit is "share", and costs are fractions of a profile.
	PerOperation bool   `json:"per_operation"`
	Unit         string `json:"unit"`
	// AcrossProcesses says that the intervals cover variation between processes
	// as well as sampling noise. That takes at least two processes a side.
	AcrossProcesses bool `json:"across_processes"`
	// Changes is ordered by the size of the change in self cost, those beyond
	// sampling noise first.
	Changes  []Change          `json:"methods"`
	Warnings []measure.Warning `json:"warnings,omitempty"`

	options Options
	sides   [2]*selection
	tree    *tree
}

// Change is the difference in one method's cost. The intervals of all methods'
// self costs hold together with 95% confidence, as do those of their totals.
type Change struct {
	Name string `json:"name"`
	// Recorded lists the names behind Name, where they differ from it.
	Recorded []string `json:"recorded,omitempty"`
	// Inlined is as in [Method].
	Inlined []string `json:"inlined,omitempty"`
	// Base and Head are its self costs, and Self is Head minus Base.
	Base    float64  `json:"base"`
	Head    float64  `json:"head"`
	Self    Estimate `json:"self"`
	Finding Finding  `json:"finding"`
	// Total is the change in its cost with its callees'.
	Total        Estimate `json:"total"`
	TotalFinding Finding  `json:"total_finding"`

	// beyondSampling says that Self is beyond sampling noise, whatever processes vary by.
	beyondSampling bool
}

// Compare ranks the methods by how their costs differ between two profiles,
// which must not change afterwards. It compares costs per operation if every
// process has its operations counted, and shares otherwise.
func Compare(base, head *Profile, options Options) (*Difference, error) {
	// Failing a kind that both have, base's first gives an error that says what head lacks.
	shared := lists.Filter(base.Kinds(), func(k Kind) bool { return head.Count(k) > 0 })
	kind := cmp.Or(slices.Concat([]Kind{options.Kind}, shared, base.Kinds())...)
	d := &Difference{Base: base.Name, Head: head.Name, Kind: kind, PerOperation: true, Unit: "share", options: options}
	thread := newThreadFilter(options.Thread, base, head)
	methods := newCatalog(base, head)
	for i, p := range methods.blameHolders(base, head) {
		s, err := choose(p, kind, thread)
		if err != nil {
			return nil, err
		}
		d.sides[i], d.PerOperation = s, d.PerOperation && s.weighted && s.operations() > 0
		for _, w := range p.readerWarnings() {
			w.Message = p.Name + ": " + w.Message
			d.Warnings = append(d.Warnings, w)
		}
		d.Warnings = append(d.Warnings, s.warnings()...)
	}
	if d.PerOperation {
		d.Unit, d.Warnings = d.sides[0].unit()+"/op", append(d.Warnings, d.unevenSampling()...)
	}
	d.tree = newTree(methods, d.sides[:]...)
	c := d.contrast(d.tree.methodCosts)
	d.AcrossProcesses = len(c.sides[0].processes) > 1 && len(c.sides[1].processes) > 1
	d.Changes = d.rank(d.changes(c))
	names := lists.Map(d.Changes[:min(len(d.Changes), options.top())], func(c Change) string { return c.Name })
	d.Warnings = append(d.Warnings, d.tree.warnings(names)...)
	if !d.AcrossProcesses {
		d.Warnings = append(d.Warnings, measure.Warning{
			Code: "one-process",
			Message: fmt.Sprintf("The intervals between %s and %s cover sampling noise alone. With one process on a side they cannot contain "+
				"variation between processes, such as other inlining or a busier host.", d.Base, d.Head),
			Remedy: "Profile several processes a side, as `perfnb ab --profile` does.",
		})
	}
	return d, nil
}

func (d *Difference) changes(c *contrast) []Change {
	selfRates, totalRates := c.errorRates(self), c.errorRates(total)
	var changes []Change
	for id, method := range d.tree.methods {
		if c.sides[0].total[id].count+c.sides[1].total[id].count == 0 {
			continue
		}
		change := Change{Name: method.name, Recorded: method.recorded}
		if d.Kind != Allocation {
			change.Inlined = method.inlined
		}
		change.Base, change.Head = c.value(c.sides[0].measured, self, id), c.value(c.sides[1].measured, self, id)
		change.beyondSampling = c.sampled(self, id, selfRates[id]).finding() != Inconclusive
		change.Self, change.Total = c.change(self, id, selfRates[id]), c.change(total, id, totalRates[id])
		change.Finding, change.TotalFinding = change.Self.finding(), change.Total.finding()
		changes = append(changes, change)
	}
	return changes
}

func (d *Difference) rank(changes []Change) []Change {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(
			cmp.Compare(math.Abs(b.Self.Value), math.Abs(a.Self.Value)),
			cmp.Compare(math.Abs(b.Total.Value), math.Abs(a.Total.Value)), cmp.Compare(a.Name, b.Name))
	})
	rises := lists.Filter(changes, func(c Change) bool { return c.beyondSampling && c.Self.Value > 0 })
	falls := lists.Filter(changes, func(c Change) bool { return c.beyondSampling && c.Self.Value <= 0 })
	rest := lists.Filter(changes, func(c Change) bool { return !c.beyondSampling })
	// A share that rises pushes the others down, so a rise is ranked before any fall that
	// lies within its interval.
	ranked := changes[:0]
	for len(rises) > 0 && len(falls) > 0 {
		rise := rises[0].Self.High
		if d.PerOperation {
			rise = rises[0].Self.Value
		}
		if rise >= -falls[0].Self.Value {
			ranked, rises = append(ranked, rises[0]), rises[1:]
		} else {
			ranked, falls = append(ranked, falls[0]), falls[1:]
		}
	}
	return slices.Concat(ranked, rises, falls, rest)
}
