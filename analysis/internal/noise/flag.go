// Package noise looks for signs that the host disturbed an experiment. It only
// reports them: no estimate drops a process because of what is found here.
package noise

import (
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// Flag marks one disturbed process.
type Flag struct {
	// Row indexes the set's rows, and Process indexes the series' processes.
	Row, Process int
	Series       *measure.Series
	Reason       string
	// Severity orders flags. It is roughly the factor by which the process is off.
	Severity float64
}

const (
	// A process is flagged when it lies this many robust standard deviations
	// from the median, and is off by at least this factor.
	farDeviations, farFactor = 5, 1.25
	// madToSD turns a median absolute deviation into a normal standard deviation.
	madToSD = 1.4826
	// minPeers is how many processes it takes to call one of them unusual.
	minPeers = 5
	// stallFactor flags an iteration that ran at less than half the usual speed.
	stallFactor = 2
	// Steal is flagged above this share of the process's time, and above a few
	// of the kernel's 10 ms ticks.
	stealShare, minSteal = 0.1, 0.03
)

// Flags returns the disturbed processes of each row's primary metrics.
func Flags(set *measure.Set) []Flag {
	var flags []Flag
	eachPrimary(set, func(row int, s *measure.Series) {
		if set.Rows[row].Ruler || len(s.Processes) < 2 {
			return
		}
		costs, ok := logCosts(s)
		if !ok {
			return
		}
		center := infer.Median(costs)
		deviation, _ := stats.MedianAbsoluteDeviation(costs)
		limit := max(farDeviations*madToSD*deviation, math.Log(farFactor))
		stolen := stolenShares(&set.Rows[row], s.Arm)
		for i, p := range s.Processes {
			flag := Flag{Row: row, Process: i, Series: s, Severity: math.Exp(math.Abs(costs[i] - center))}
			switch stall := worstStall(s, i, center); {
			case len(costs) >= minPeers && costs[i]-center > limit:
				flag.Reason = fmt.Sprintf("%.2f× slower than the median process", flag.Severity)
			case len(costs) >= minPeers && center-costs[i] > limit:
				flag.Reason = fmt.Sprintf("%.2f× faster than the median process", flag.Severity)
			case stall > stallFactor:
				flag.Reason = fmt.Sprintf("an iteration fell to %s of the usual speed", report.Percent(math.Round(100/stall)/100))
			case stolen[p.Round] > stealShare:
				flag.Reason = fmt.Sprintf("the hypervisor withheld CPU time equal to %s of it", report.Percent(stolen[p.Round]))
			default:
				continue
			}
			flags = append(flags, flag)
		}
	})
	return flags
}

func eachPrimary(set *measure.Set, visit func(row int, s *measure.Series)) {
	for row := range set.Rows {
		for i := range set.Rows[row].Series {
			if s := &set.Rows[row].Series[i]; s.Metric.Primary {
				visit(row, s)
			}
		}
	}
}

// logCost puts a value on a scale where more is slower.
func logCost(metric measure.Metric, v float64) float64 {
	if metric.HigherIsBetter {
		return -math.Log(v)
	}
	return math.Log(v)
}

// logCosts returns each process's log cost, and whether all of them have one.
func logCosts(s *measure.Series) ([]float64, bool) {
	means := lists.Map(s.Processes, measure.Process.Mean)
	positive := !slices.ContainsFunc(means, func(v float64) bool { return v <= 0 })
	return lists.Map(means, func(v float64) float64 { return logCost(s.Metric, v) }), positive
}

// longSeries is the number of iterations from which one slow one is to be expected.
const longSeries = 50

// worstStall returns how many times slower than usual a process's worst
// iteration ran. Usual is the median process or, if there are too few for that
// to be trusted, the fastest of the others.
func worstStall(s *measure.Series, process int, center float64) float64 {
	p := s.Processes[process]
	if p.Counts != nil || len(p.Values) < 2 || len(p.Values) > longSeries || slices.Min(p.Values) <= 0 {
		return 0
	}
	if len(s.Processes) < minPeers {
		center = math.Inf(1)
		for i, other := range s.Processes {
			if i != process {
				center = min(center, logCost(s.Metric, other.Mean()))
			}
		}
	}
	return math.Exp(max(logCost(s.Metric, slices.Min(p.Values)), logCost(s.Metric, slices.Max(p.Values))) - center)
}

// stolenShares maps the rounds of one arm that suffered steal to its share.
func stolenShares(row *measure.Row, arm string) map[int]float64 {
	shares := map[int]float64{}
	for _, run := range row.Runs {
		if run.Arm == arm && run.Steal != nil && *run.Steal >= minSteal && run.Seconds > 0 {
			shares[run.Round] = *run.Steal / run.Seconds
		}
	}
	return shares
}

// Without returns a copy of a series that lacks the flagged processes. In
// rounds, pairing then drops their partners too.
func Without(s *measure.Series, flags []Flag) *measure.Series {
	dropped := map[int]bool{}
	for _, f := range flags {
		if f.Series == s {
			dropped[f.Process] = true
		}
	}
	kept := &measure.Series{Metric: s.Metric, Arm: s.Arm, Lost: s.Lost}
	for i, p := range s.Processes {
		if !dropped[i] {
			kept.Processes = append(kept.Processes, p)
		}
	}
	if len(s.Processes) == 0 {
		kept.Summary = s.Summary
	}
	return kept
}
