package guard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/study"
)

// result is what a set shows about one of the study's rows.
type result struct {
	row      *measure.Row
	kind     string
	arity    int
	estimate compare.Estimate
	// speed compares the primary metric, and bytes [Bytes].
	speed, bytes report.Ratio
}

// kinds lists the kinds of row in the order in which tables show them.
var kinds = []string{"site", "alone", "dynamic", "cs", classic + "dynamic", classic + "cs"}

// results returns the study's rows in a set.
func results(set *measure.Set) []result {
	var all []result
	speeds, _ := compare.Arms(set, compare.Primary)
	others, _ := compare.Arms(set, compare.Secondary)
	for _, pair := range speeds {
		r := result{row: &set.Rows[pair.Row], estimate: pair.Estimate}
		at := slices.IndexFunc(others, func(p compare.Pair) bool { return p.Row == pair.Row && p.Estimate.Metric.Name == Bytes })
		if r.kind, r.arity = splitRow(r.row.Name); r.arity > 0 && at >= 0 {
			r.speed, r.bytes = study.Ratio(pair.Estimate, r.row.ID), study.Ratio(others[at].Estimate, r.row.ID)
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, byRow)
	return all
}

func byRow(a, b result) int {
	return cmp.Or(slices.Index(kinds, a.kind)-slices.Index(kinds, b.kind), a.arity-b.arity)
}

func arities(all []result) []string {
	return lists.Map(all, func(r result) string { return strconv.Itoa(r.arity) })
}

// collects reports whether the row's base arm runs the collector.
func (r result) collects() bool { return r.kind == "site" || r.kind == "alone" || r.kind == "dynamic" }

// treated reports whether the change applies to the row.
func (r result) treated() bool { return r.collects() && r.arity < controlArity }

// geomean is the geometric mean of some treated rows' speedups.
type geomean struct {
	speed     report.Ratio
	published float64
}

// geomeans returns the geometric mean of the treated calls, and again without arity
// 4, which may be the only one to save an allocation.
func geomeans(set *measure.Set, all []result) []geomean {
	var means []geomean
	for _, maxArity := range []int{4, 3} {
		members := lists.Filter(all, func(r result) bool { return r.treated() && r.kind != "alone" && r.arity <= maxArity })
		if len(members) < 2 {
			continue
		}
		list := report.List(arities(members), controlArity)
		id := measure.ID{Name: fmt.Sprintf("geomean of %s, arity %s", members[len(members)-1].kind, list)}
		if len(means) == 0 || means[0].speed.Name != id.Name {
			estimates := lists.Map(members, func(r result) compare.Estimate { return r.estimate })
			means = append(means, geomean{study.Ratio(compare.Geomean(estimates, set.Design), id), publishedGeomeans[list]})
		}
	}
	return means
}

// noFigure fills a cell that has no figure.
var noFigure = report.Text("–")

// speedCells shows the time of a call on each arm, the speedup and its interval.
func speedCells(speed report.Ratio) []report.Cell {
	return []report.Cell{
		timeCell(speed, speed.Base), timeCell(speed, speed.Head),
		report.Value(float64(speed.Speedup), speed.SpeedupText()), report.Value(float64(speed.Low), speed.IntervalText()),
	}
}

func timeCell(speed report.Ratio, side report.Side) report.Cell {
	if !side.Mean.Known() {
		return noFigure
	}
	value, unit := float64(side.Mean), speed.Unit
	if per, ok := strings.CutPrefix(unit, "ops/"); ok {
		value, unit = 1/value, per+"/op"
	}
	factor, _ := measure.Convert(unit, "ns/op")
	return report.Value(value*factor, report.Digits(value*factor, 3)+" ns/op")
}

// factorCell shows a speedup that has no interval, where 0 means none.
func factorCell(speedup float64) report.Cell {
	if !(speedup > 0) {
		return noFigure
	}
	return report.Value(speedup, fmt.Sprintf("%.2f×", speedup))
}

func bytesCell(bytes float64) report.Cell {
	if math.IsNaN(bytes) {
		return noFigure
	}
	return report.Value(bytes, report.Quantity(math.Round(bytes), "B"))
}
