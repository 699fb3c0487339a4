package heapshape

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// Run is one or more snapshots of one program's heap, analysed alike.
type Run struct {
	Name    string  `json:"name"`
	Options Options `json:"options"`
	// Snapshots must not be empty.
	Snapshots []*Shape `json:"snapshots"`
	// Started is when sampling began. It is zero for heaps from files.
	Started time.Time `json:"started,omitzero"`
	// Subject says how the snapshots were taken.
	Subject  []measure.Fact    `json:"subject,omitempty"`
	Warnings []measure.Warning `json:"warnings,omitempty"`
}

// Summary is a run's result. With one snapshot, the worst and the average are the same.
type Summary struct {
	Name    string  `json:"name"`
	Options Options `json:"options"`
	// Objects, Live and Depth are the greatest of any snapshot.
	Objects int `json:"objects"`
	Live    int `json:"live"`
	Depth   int `json:"depth"`
	Curves
	// Culprits and Levels are those of the snapshot with most idle slots.
	Culprits    []Culprit           `json:"culprits"`
	Levels      []Level             `json:"levels"`
	Shortcuts   *ShortcutSummary    `json:"shortcuts,omitempty"`
	Speculation *SpeculationSummary `json:"speculation,omitempty"`
	// Snapshots leaves out each one's levels.
	Snapshots []Shape           `json:"snapshots"`
	Warnings  []measure.Warning `json:"warnings,omitempty"`
}

// Curves holds the worst and the average ITU of a run's snapshots, in percent,
// keyed by the number of tracers.
type Curves struct {
	Worst   map[int]float64 `json:"itu"`
	Average map[int]float64 `json:"itu_average"`
}

// ShortcutSummary is a run's result with shortcuts.
type ShortcutSummary struct {
	MaxAdded     int     `json:"added_max"`
	AverageAdded float64 `json:"added_average"`
	Depth        int     `json:"depth"`
	Curves
}

// SpeculationSummary is a run's result with speculative roots. Apart from Worst,
// each figure is first averaged over the snapshots.
type SpeculationSummary struct {
	// Tracers counts regular tracers and helpers.
	Tracers int `json:"tracers"`
	// Worst and Average are the ITU, in percent.
	Worst   Estimate `json:"itu"`
	Average Estimate `json:"itu_average"`
	// Useful, Wasted and Floating count objects, as in [Trial].
	Useful   Estimate `json:"useful"`
	Wasted   Estimate `json:"wasted"`
	Floating Estimate `json:"floating"`
	// Completion is the completion phase's part of all ticks, in percent, and
	// LiveColours is how many of its slots went on colours.
	Completion  Estimate `json:"completion"`
	LiveColours Estimate `json:"live_colours"`
}

// Estimate is a mean over seeds, with its 95% t interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func estimate(values []float64) Estimate {
	mean, half := infer.MeanInterval(values)
	return Estimate{mean, mean - half, mean + half}
}

// bounded is like estimate, for a figure that lies between 0 and a limit.
func bounded(values []float64, limit float64) Estimate {
	e := estimate(values)
	return Estimate{e.Mean, max(e.Low, 0), min(e.High, limit)}
}

// Summary works out the run's result.
func (r *Run) Summary() *Summary {
	idlest := r.idlest()
	s := &Summary{
		Name: r.Name, Options: r.Options, Warnings: r.Warnings, Culprits: idlest.Culprits, Levels: idlest.Levels,
		Curves: r.curves(func(s *Shape) map[int]float64 { return s.ITU }),
	}
	s.Options.Tracers = r.tracers()
	for _, shape := range r.Snapshots {
		s.Objects, s.Live, s.Depth = max(s.Objects, shape.Objects), max(s.Live, shape.Live), max(s.Depth, shape.Depth)
		s.Snapshots = append(s.Snapshots, *shape)
		s.Snapshots[len(s.Snapshots)-1].Levels = nil
	}
	if r.Options.Shortcuts != nil {
		s.Shortcuts = r.shortcuts()
	}
	if r.Options.Speculation != nil {
		s.Speculation = r.speculation()
	}
	return s
}

func (r *Run) tracers() []int { return slices.Sorted(maps.Keys(r.Snapshots[0].ITU)) }

func (r *Run) maxTracers() int { return slices.Max(r.tracers()) }

// idlest returns the snapshot with the most idle slots at the largest number of tracers.
// Choosing by lowest ITU would often pick the tiny heap of a program that is starting.
func (r *Run) idlest() *Shape {
	n := r.maxTracers()
	idle := func(s *Shape) float64 { return float64(s.Live) * (100/s.ITU[n] - 1) }
	return slices.MaxFunc(r.Snapshots, func(a, b *Shape) int { return cmp.Compare(idle(a), idle(b)) })
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }

func (r *Run) curves(itu func(*Shape) map[int]float64) Curves {
	c := Curves{Worst: map[int]float64{}, Average: map[int]float64{}}
	for _, n := range r.tracers() {
		values := lists.Map(r.Snapshots, func(s *Shape) float64 { return itu(s)[n] })
		c.Worst[n], c.Average[n] = slices.Min(values), mean(values)
	}
	return c
}

func (r *Run) shortcuts() *ShortcutSummary {
	added := lists.Map(r.Snapshots, func(s *Shape) float64 { return float64(s.Reshaped.Added) })
	return &ShortcutSummary{
		MaxAdded: int(slices.Max(added)), AverageAdded: mean(added),
		Depth:  lists.Max(r.Snapshots, func(s *Shape) int { return s.Reshaped.Depth }),
		Curves: r.curves(func(s *Shape) map[int]float64 { return s.Reshaped.ITU }),
	}
}

// bySeed reduces a figure over the snapshots, once for each seed.
func (r *Run) bySeed(reduce func([]float64) float64, figure func(Trial) float64) []float64 {
	values := make([]float64, r.Options.Speculation.Seeds)
	for seed := range values {
		values[seed] = reduce(lists.Map(r.Snapshots, func(s *Shape) float64 { return figure(s.Trials[seed]) }))
	}
	return values
}

func trialITU(t Trial) float64 { return t.ITU }

func (r *Run) speculation() *SpeculationSummary {
	objects := func(figure func(Trial) int) Estimate {
		return bounded(r.bySeed(mean, func(t Trial) float64 { return float64(figure(t)) }), math.Inf(1))
	}
	return &SpeculationSummary{
		Tracers:     r.Options.Speculation.tracers(),
		Worst:       bounded(r.bySeed(slices.Min, trialITU), 100),
		Average:     bounded(r.bySeed(mean, trialITU), 100),
		Useful:      objects(func(t Trial) int { return t.Useful }),
		Wasted:      objects(func(t Trial) int { return t.Wasted }),
		Floating:    objects(func(t Trial) int { return t.Floating }),
		LiveColours: objects(func(t Trial) int { return t.LiveColours }),
		Completion:  bounded(r.bySeed(mean, func(t Trial) float64 { return 100 * float64(t.CompletionTicks) / float64(t.Ticks) }), 100),
	}
}
