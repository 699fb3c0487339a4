package timeline

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/steps"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// The chance of any false step is at most alpha in a whole history, and rowAlpha in one row.
	alpha, rowAlpha = 0.05, 0.01
	// minListed is the smallest change that is listed, unless the margin is smaller.
	minListed = 0.01
	// zeroShare of a row's least other value stands in for 0, which has no logarithm.
	zeroShare = 1e-9
)

// Options is what is asked of a history.
type Options struct {
	// Recent is how many of the newest commits count as recent.
	Recent int     `json:"recent"`
	Margin float64 `json:"margin"`
	// Gate asks for a verdict on whether a recent commit made a row slower by more than the margin.
	Gate bool `json:"gate,omitempty"`
}

// Analysis is what was found in a history.
type Analysis struct {
	history *History
	options Options
	// rows is ranked.
	rows      []*analysed
	Scorecard *report.Scorecard
}

// analysed is a row with its fit.
type analysed struct {
	*Row
	steps.Fit
	// zero stands in for a value of 0.
	zero float64
	// changes are steps of the code, drifts are gradual, and shifts came with another setup.
	changes, drifts, shifts []change
	// recent is the sum of the recent changes' gains.
	recent float64
}

// change is a difference of level in a row. Its positions index the row's points.
type change struct {
	row *analysed
	steps.Step
}

// Analyze finds the changes in each row.
func Analyze(h *History, options Options) (*Analysis, error) {
	if err := h.validate(); err != nil {
		return nil, err
	}
	a := &Analysis{history: h, options: options, rows: make([]*analysed, len(h.Rows))}
	var group sync.WaitGroup
	for worker, workers := 0, runtime.GOMAXPROCS(0); worker < workers; worker++ {
		group.Go(func() {
			for i := worker; i < len(h.Rows); i += workers {
				a.rows[i] = a.analyze(&h.Rows[i])
			}
		})
	}
	group.Wait()
	slices.SortStableFunc(a.rows, byRecentChange)
	a.Scorecard = a.judge()
	return a, nil
}

func (a *Analysis) analyze(row *Row) *analysed {
	r := &analysed{Row: row, zero: math.MaxFloat64}
	for _, v := range row.Values {
		if v > 0 {
			r.zero = min(r.zero, v*zeroShare)
		}
	}
	if r.zero == math.MaxFloat64 {
		r.zero = zeroShare
	}
	logs := lists.Map(row.Values, func(v float64) float64 { return math.Log(max(v, r.zero)) })
	r.Fit = steps.Find(steps.Series{Values: logs, Places: row.Commits, Groups: row.Setups, Errors: row.Errors}, min(rowAlpha, alpha/float64(len(a.history.Rows))))
	for i, step := range r.Steps {
		if !step.Gradual {
			r.changes = append(r.changes, change{r, step})
			continue
		}
		// A slope lasts from the step before it to the one after.
		if step.Before, step.After = 0, len(logs)-1; i > 0 {
			step.Before = r.Steps[i-1].At
		}
		if i+1 < len(r.Steps) {
			step.After = r.Steps[i+1].At - 1
		}
		if last := len(r.drifts) - 1; last >= 0 && r.Steps[i-1].Gradual && r.drifts[last].Size*step.Size > 0 {
			d := &r.drifts[last]
			d.After, d.Size, d.Reach = step.After, d.Size+step.Size, math.Hypot(d.Reach, step.Reach)
		} else {
			r.drifts = append(r.drifts, change{r, step})
		}
	}
	r.findShifts()
	for _, list := range []*[]change{&r.changes, &r.drifts, &r.shifts} {
		*list = slices.DeleteFunc(*list, func(c change) bool { return math.Abs(c.Size) < math.Log1p(min(minListed, a.options.Margin)) })
	}
	r.recent = lists.Sum(lists.Filter(r.changes, a.isRecent), change.gain)
	return r
}

// findShifts notes where a new setup takes over at another level, and no earlier one
// reaches that commit to show whether the code changed too.
func (r *analysed) findShifts() {
	if slices.Min(r.Setups) == slices.Max(r.Setups) {
		return
	}
	last, counts := map[int32]int32{}, map[int32]float64{}
	for i, setup := range r.Setups {
		last[setup], counts[setup] = r.Commits[i], counts[setup]+1
	}
	covered := r.Commits[0]
	for i, setup := range r.Setups {
		if r.Commits[i] > covered {
			size, reach := r.Levels[i]-r.Levels[i-1], 2*r.Noise*math.Sqrt(1/counts[setup]+1/counts[r.Setups[i-1]])
			if !(math.Abs(size) <= reach) {
				r.shifts = append(r.shifts, change{r, steps.Step{At: i, Before: i - 1, After: i, Size: size, Reach: reach}})
			}
		}
		covered = max(covered, last[setup])
	}
}

// gain turns a difference of logarithms into the logarithm of a speedup.
func (r *Row) gain(difference float64) float64 {
	if r.Metric.HigherIsBetter {
		return difference
	}
	return -difference
}

func (c change) gain() float64 { return c.row.gain(c.Size) }

// isVague reports whether a change may have come at another commit, measured or not.
func (a *Analysis) isVague(c change) bool {
	at, parent := c.row.Commits[c.At], a.commitAt(c.row, c.At).Parent
	skipped := c.row.Commits[c.Before] < at-1 || (parent != "" && parent != a.commitAt(c.row, c.Before).ID)
	return skipped || c.row.Commits[c.Before+1] != at || c.row.Commits[c.After] != at
}

// commit is the index of the first commit after the change.
func (c change) commit() int { return int(c.row.Commits[c.At]) }

func (a *Analysis) isRecent(c change) bool {
	return c.commit() >= len(a.history.Commits)-a.options.Recent
}

// level returns the fitted value of a point.
func (r *analysed) level(i int) float64 {
	if v := math.Exp(r.Levels[i]); v > 2*r.zero {
		return v
	}
	return 0
}

// ratio returns a change as a speedup, which is 0 or unknown for one from or to nothing.
func (c change) ratio() report.Ratio {
	x := report.Ratio{Confirmed: true, Primary: c.row.Metric.Primary, Finding: report.Faster}
	gain := c.gain()
	if gain < 0 {
		x.Finding = report.Slower
	}
	if c.row.Metric.Neutral {
		x.Finding = report.Changed
	}
	x.Speedup, x.Low, x.High = speedup(gain), speedup(gain-c.Reach), speedup(gain+c.Reach)
	return x
}

func speedup(gain float64) report.Number {
	if math.Abs(gain) > -0.9*math.Log(zeroShare) {
		gain = math.Copysign(math.Inf(1), gain)
	}
	return report.Number(math.Exp(gain))
}

// byRecentChange puts first the rows that recently got slower, then those that got faster,
// each by size, and then the others by their last step.
func byRecentChange(a, b *analysed) int {
	rank := func(r *analysed) (kind int, size float64) {
		switch {
		case r.recent < 0:
			return 0, -r.recent
		case r.recent > 0:
			return 1, r.recent
		case len(r.changes) > 0:
			return 2, float64(r.changes[len(r.changes)-1].commit())
		case len(r.drifts) > 0:
			return 3, math.Abs(r.drifts[len(r.drifts)-1].Size)
		}
		return 4, 0
	}
	kindA, sizeA := rank(a)
	kindB, sizeB := rank(b)
	return cmp.Or(kindA-kindB, cmp.Compare(sizeB, sizeA))
}

// all returns one kind of change from every row, the newest first and then the worst.
func (a *Analysis) all(kind func(*analysed) []change) []change {
	found := slices.Concat(lists.Map(a.rows, kind)...)
	slices.SortStableFunc(found, func(x, y change) int { return cmp.Or(y.commit()-x.commit(), cmp.Compare(x.gain(), y.gain())) })
	return found
}

func (a *Analysis) changes() []change { return a.all(func(r *analysed) []change { return r.changes }) }
func (a *Analysis) drifts() []change  { return a.all(func(r *analysed) []change { return r.drifts }) }
func (a *Analysis) shifts() []change  { return a.all(func(r *analysed) []change { return r.shifts }) }

// label names a row, with its metric unless that is the time.
func (r *Row) label() string {
	if r.Metric.Name == "time" || r.Metric.Name == "" || r.Metric.Primary {
		return r.String()
	}
	return r.String() + " (" + r.Metric.Name + ")"
}

func (a *Analysis) commitAt(r *analysed, point int) Commit {
	return a.history.Commits[r.Commits[point]]
}

func (a *Analysis) warnings() []measure.Warning {
	warnings := slices.Clone(a.history.Warnings)
	if short := lists.Filter(a.rows, func(r *analysed) bool { return r.TooShort }); len(short) > 0 {
		warnings = append(warnings, measure.Warning{
			Code:    "too-short",
			Message: "There are too few points to find a step in " + report.List(lists.Map(short, func(r *analysed) string { return r.label() }), 3) + ".",
			Remedy:  "It takes six results from files, or two from `perfnb history run`.",
		})
	}
	return warnings
}
