package noise

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// patternAlpha is the chance that a sound experiment gets each kind of warning.
const patternAlpha = 0.01

// minPoints is the least data in which a pattern is looked for.
const minPoints = 6

// Effect is a change in log cost, with the chance of one so large from noise alone.
type Effect struct{ Size, P float64 }

// noEffect stands for a test that the data cannot support.
var noEffect = Effect{math.NaN(), 1}

func effect(size, standardError, df float64) Effect {
	switch {
	case size == 0:
		return Effect{0, 1}
	case standardError == 0:
		return Effect{size, 0}
	}
	return Effect{size, 2 * distuv.StudentsT{Sigma: 1, Nu: df}.Survival(math.Abs(size)/standardError)}
}

// slope returns the change of a least-squares line over the range of x, which
// is ascending.
func slope(x, y []float64) Effect {
	n := float64(len(x))
	if n < 3 {
		return noEffect
	}
	intercept, gradient := stat.LinearRegression(x, y, nil, false)
	residuals := 0.0
	for i := range x {
		r := y[i] - intercept - gradient*x[i]
		residuals += r * r
	}
	span := x[len(x)-1] - x[0]
	return effect(gradient*span, span*math.Sqrt(residuals/(n-2)/(stat.Variance(x, nil)*(n-1))), n-2)
}

// trend returns how much slower a series' processes got from their first
// iteration to their last.
func trend(s *measure.Series) Effect {
	var sizes []float64
	last := noEffect
	for _, p := range s.Processes {
		if p.Counts != nil || len(p.Values) < 3 {
			return noEffect
		}
		x, y := make([]float64, len(p.Values)), make([]float64, len(p.Values))
		for i, v := range p.Values {
			if v <= 0 {
				return noEffect
			}
			x[i], y[i] = float64(i), logCost(s.Metric, v)
		}
		last = slope(x, y)
		sizes = append(sizes, last.Size)
	}
	switch n := float64(len(sizes)); {
	case n == 1 && s.Samples() >= minPoints:
		return last
	case n < 2:
		return noEffect
	default:
		mean, deviation := stat.MeanStdDev(sizes, nil)
		return effect(mean, deviation/math.Sqrt(n), n-1)
	}
}

// roundCosts returns the log costs of a row's first primary metric, by arm and
// then by round, with the rounds' numbers. It is empty if any has no logarithm.
func roundCosts(set *measure.Set, row *measure.Row) (costs [][]float64, rounds []float64) {
	at := slices.IndexFunc(row.Series, func(s measure.Series) bool { return s.Metric.Primary })
	if at < 0 {
		return nil, nil
	}
	rounds = lists.Map(row.Series[at].Processes, func(p measure.Process) float64 { return float64(p.Round) })
	for _, arm := range set.Arms {
		s := row.Find(row.Series[at].Metric.Name, arm.Name)
		if s == nil || len(s.Processes) != len(rounds) || len(rounds) < minPoints {
			return nil, nil
		}
		armCosts, ok := logCosts(s)
		if !ok {
			return nil, nil
		}
		costs = append(costs, armCosts)
	}
	return costs, rounds
}

// Drift returns how much slower a row got, on all arms together, from its first
// round to its last.
func Drift(set *measure.Set, row *measure.Row) Effect {
	costs, rounds := roundCosts(set, row)
	level := make([]float64, len(rounds))
	for _, armCosts := range costs {
		for i, c := range armCosts {
			level[i] += c / float64(len(costs))
		}
	}
	return slope(rounds, level)
}

// orderEffect returns how much slower the second arm and the base each ran when it
// came after the other rather than before.
func orderEffect(set *measure.Set, row *measure.Row) Effect {
	costs, rounds := roundCosts(set, row)
	arms := len(set.Arms)
	if len(costs) < 2 || len(row.Runs) != arms*len(rounds) {
		return noEffect
	}
	var groups [2][]float64 // head minus base, when head ran later and when earlier
	for i := range rounds {
		runs, group := row.Runs[i*arms:(i+1)*arms], 0
		place := func(arm int) int {
			return slices.IndexFunc(runs, func(r measure.Run) bool { return r.Arm == set.Arms[arm].Name })
		}
		if place(1) < place(0) {
			group = 1
		}
		groups[group] = append(groups[group], costs[1][i]-costs[0][i])
	}
	n0, n1 := float64(len(groups[0])), float64(len(groups[1]))
	if n0 < 2 || n1 < 2 {
		return noEffect
	}
	mean0, variance0 := stat.MeanVariance(groups[0], nil)
	mean1, variance1 := stat.MeanVariance(groups[1], nil)
	pooled := ((n0-1)*variance0 + (n1-1)*variance1) / (n0 + n1 - 2)
	return effect((mean0-mean1)/2, math.Sqrt(pooled*(1/n0+1/n1))/2, n0+n1-2)
}

// findings collects the effects of one kind that are both large and unlikely.
type findings struct {
	names   []string
	effects []Effect
}

func (f *findings) add(name string, e Effect) {
	if !math.IsNaN(e.Size) {
		f.names, f.effects = append(f.names, name), append(f.effects, e)
	}
}

func (f *findings) warn(margin float64, code, message, remedy string) []measure.Warning {
	var found []string
	for i, e := range f.effects {
		if math.Abs(e.Size) > math.Log1p(margin) && e.P < patternAlpha/float64(len(f.effects)) {
			found = append(found, fmt.Sprintf("%s (%s)", f.names[i], Change(e.Size)))
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []measure.Warning{{Code: code, Message: fmt.Sprintf(message, report.List(found, 3)), Remedy: remedy}}
}

// Change words a change in log cost, such as "12% slower".
func Change(size float64) string {
	percent := report.Percent(math.Round(math.Expm1(math.Abs(size))*1000) / 1000)
	if size < 0 {
		return percent + " faster"
	}
	return percent + " slower"
}

// Warnings reports trends within processes, drift, order effects and contention
// that are larger than the margin.
func Warnings(set *measure.Set, margin float64) []measure.Warning {
	var trends, drifts, orders findings
	eachPrimary(set, func(row int, s *measure.Series) {
		if !set.Rows[row].Ruler {
			trends.add(set.Rows[row].String()+" on "+s.Arm, trend(s))
		}
	})
	for i := range set.Rows {
		if row := &set.Rows[i]; set.Design != nil {
			drifts.add(row.String(), Drift(set, row))
			if !row.Ruler {
				orders.add(row.String(), orderEffect(set, row))
			}
		}
	}
	return slices.Concat(
		trends.warn(margin, "trend", "Speed changed from the first iteration of a process to the last: %s.",
			"The result depends on how long each process runs. If it got faster, warm up longer; if slower, look for a leak or a growing queue."),
		drifts.warn(margin, "drift", "Speed drifted from the first round to the last: %s.",
			"Pairing cancels drift in the speedups, but the absolute figures hold only for this run."),
		orders.warn(margin, "order-effect", "The arm that ran second in a round differed from the one that ran first: %s.",
			"Balanced order cancels this, at the cost of wider intervals. Reset shared state, such as caches and files, before each process."),
		contention(set),
	)
}

// Pressure returns steal time and run-queue waits as shares of the measured
// time. Either is NaN if the host did not report it.
func Pressure(set *measure.Set) (steal, runQueue float64) {
	share := func(of func(measure.Run) *float64) float64 {
		lost, total := 0.0, 0.0
		for i := range set.Rows {
			for _, run := range set.Rows[i].Runs {
				if v := of(run); v != nil {
					lost, total = lost+*v, total+run.Seconds
				}
			}
		}
		return lost / total
	}
	return share(func(r measure.Run) *float64 { return r.Steal }), share(func(r measure.Run) *float64 { return r.RunQueue })
}

// queueShare is the share of time with a task waiting that calls for a warning.
const queueShare = 0.25

func contention(set *measure.Set) []measure.Warning {
	var warnings []measure.Warning
	steal, queue := Pressure(set)
	if steal > stealShare {
		warnings = append(warnings, measure.Warning{
			Code:    "steal",
			Message: fmt.Sprintf("The hypervisor withheld CPU time equal to %.0f%% of the measured time.", 100*steal),
			Remedy:  "The intervals allow for this, but a quieter host would narrow them.",
		})
	}
	if queue > queueShare {
		warnings = append(warnings, measure.Warning{
			Code:    "contention",
			Message: fmt.Sprintf("Tasks were waiting for a CPU during %.0f%% of the measured time.", 100*queue),
			Remedy:  "Unless the benchmark itself has more threads than the host has CPUs, stop other work.",
		})
	}
	return warnings
}
