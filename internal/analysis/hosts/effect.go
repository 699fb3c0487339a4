package hosts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// MinForInterval is the fewest hosts that give an interval across hosts.
const MinForInterval = 3

// Effect is one comparison as several hosts measured it.
type Effect struct {
	measure.ID
	Metric string `json:"metric"`
	Arm    string `json:"arm"`
	// Speedups holds each host's own, and Findings how many hosts have each finding.
	Speedups []report.Number        `json:"speedups"`
	Findings map[report.Finding]int `json:"findings"`
	// Speedup is their geometric mean. Its interval takes the host as the unit of
	// replication, and is unknown with too few hosts.
	Speedup report.Number `json:"speedup"`
	Low     report.Number `json:"low"`
	High    report.Number `json:"high"`
	// Differs says that two hosts' speedups are further apart than the margin, and than chance allows.
	Differs bool `json:"differs"`
}

// Agreed returns the finding that every host has, or else [report.Unclear].
func (e Effect) Agreed() report.Finding {
	for finding, hosts := range e.Findings {
		if hosts == len(e.Speedups) {
			return finding
		}
	}
	return report.Unclear
}

// Effects joins the copies of each comparison that several hosts timed, other than those
// of the rows to skip. There is a ratio for each pair.
func (l *Layout) Effects(pairs []compare.Pair, ratios []report.Ratio, margin, alpha float64, skip func(row int) bool) (effects []Effect) {
	type key struct {
		row         int
		arm, metric string
	}
	repeated := lists.Filter(lists.Indexes(len(pairs)), func(i int) bool {
		return len(l.Copies[l.Origin[pairs[i].Row]]) > 1 && !skip(pairs[i].Row) && ratios[i].Design != report.Identical
	})
	for _, copies := range lists.Group(repeated, func(i int) key { return key{l.Origin[pairs[i].Row], ratios[i].Head.Arm, ratios[i].Metric} }) {
		if len(copies) < 2 {
			continue
		}
		first := ratios[copies[0]]
		e := Effect{ID: l.Whole.Rows[l.Origin[pairs[copies[0]].Row]].ID, Metric: first.Metric, Arm: first.Head.Arm, Findings: map[report.Finding]int{}}
		highestLow, lowestHigh := 0.0, math.Inf(1)
		for _, i := range copies {
			finding := ratios[i].Finding
			if finding != report.Same && !ratios[i].Confirmed {
				finding = report.Unclear
			}
			e.Speedups = append(e.Speedups, ratios[i].Speedup)
			e.Findings[finding]++
			// All of these intervals hold at once, so hosts that are alike rarely seem to differ.
			interval := pairs[i].Estimate.Interval(alpha / float64(len(repeated)))
			highestLow, lowestHigh = max(highestLow, interval.Low), min(lowestHigh, interval.High)
		}
		e.Differs = highestLow > lowestHigh && float64(slices.Max(e.Speedups)/slices.Min(e.Speedups)) > 1+margin
		e.estimate(alpha, lists.Max(copies, func(i int) float64 { return ratios[i].Floor }), slices.ContainsFunc(copies, func(i int) bool { return pairs[i].Estimate.Censored }))
		effects = append(effects, e)
	}
	return effects
}

// estimate takes Student's interval of the hosts' log speedups. Each of those carries its
// own rounds' noise, so their spread covers both levels of variation. The floor is what the readings resolve.
func (e *Effect) estimate(alpha, floor float64, censored bool) {
	logs := lists.Map(e.Speedups, func(s report.Number) float64 { return math.Log(float64(s)) })
	mean, deviation := stat.MeanStdDev(logs, nil)
	e.Speedup, e.Low, e.High = report.Number(math.Exp(mean)), report.Unknown(), report.Unknown()
	if n := float64(len(logs)); n >= MinForInterval && !censored {
		reach := max(infer.StudentT(alpha, n-1)*deviation/math.Sqrt(n), floor)
		e.Low, e.High = report.Number(math.Exp(mean-reach)), report.Number(math.Exp(mean+reach))
	}
}
