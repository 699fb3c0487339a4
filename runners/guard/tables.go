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
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/study"
)

// Speedups sets what [Mechanism] or [Groovy] measured beside the published results: one
// chart and one table with geomeans, and for each set a table of the two orders.
func Speedups(first *measure.Set, more ...*measure.Set) []report.Block {
	table := show.Table(0, "row", "#before", "#after", "#speedup", "#95% interval", "#published", "outcome", "why")
	add := func(speed report.Ratio, theirs float64, why string) {
		outcome := show.Beside(speed, theirs)
		if outcome != show.Higher && outcome != show.Lower {
			why = ""
		}
		table.Rows = append(table.Rows, slices.Concat([]report.Cell{report.Text(speed.Label())}, speedCells(speed),
			[]report.Cell{factorCell(theirs), report.Text(cmp.Or(outcome, noFigure.Text)), report.Text(why)}))
	}
	var all []result
	var orders []report.Block
	for _, set := range append([]*measure.Set{first}, more...) {
		own := results(set)
		for _, r := range own {
			add(r.speed, published(r.row.Name).speedup, r.cause())
		}
		for _, mean := range geomeans(set, own) {
			add(mean.speed, mean.published, "see its rows")
		}
		all, orders = append(all, own...), append(orders, trials(set, own))
	}
	chart := study.SpeedupChart("speedup with the specialised guards", all, func(r result) (string, report.Ratio, float64) {
		return r.speed.Label(), r.speed, published(r.row.Name).speedup
	})
	caption := show.Outcomes + " " + credit + " This host ran JDK " + measure.FactValue(first.Environment, "JDK") + "."
	if slices.ContainsFunc(all, func(r result) bool { return r.kind == "cs" }) {
		caption += " The published figures for cs are of the first trial, as the report sets the second aside for a disturbed fork."
	}
	return append([]report.Block{
		{Title: "Speedups beside the published ones", Experiment: first.Name, Table: table, Caption: caption},
		{Title: "Speedup by row", Experiment: first.Name, Chart: chart, Caption: "Bars are 95% intervals. To the right of 1, the change is faster."},
	}, orders...)
}

// cause gives the evidence, if there is any, for a speedup that is not the published one.
func (r result) cause() string {
	theirs, before, after := published(r.row.Name), math.Round(float64(r.bytes.Base.Mean)), math.Round(float64(r.bytes.Head.Mean))
	switch {
	case theirs.balanced > 0 && before-after != theirs.before-theirs.after:
		return fmt.Sprintf("a call saves %.0f B here, and %.0f B there", before-after, theirs.before-theirs.after)
	case r.kind == "alone":
		return "the guard is in a constant here, and in a field there"
	case r.collects() && !r.treated() && r.speed.Low <= 1 && 1 <= r.speed.High:
		return "a control, whose published figure the report calls noise"
	}
	return "unknown"
}

// trials splits each row's rounds by which arm ran first, as the published report's
// two trials do.
func trials(set *measure.Set, all []result) report.Block {
	base, head := set.Arms[0].Name, set.Arms[1].Name
	table := show.Table(0,
		"row", "#rounds", "#"+head+" first", "#"+base+" first", "#order-balanced", "#published T1", "#published T2", "#published, balanced")
	for _, r := range all {
		theirs := published(r.row.Name)
		table.Rows = append(table.Rows, []report.Cell{
			report.Text(r.speed.Label()), report.Count(r.speed.Rounds),
			factorCell(r.whenFirst(set, head)), factorCell(r.whenFirst(set, base)), factorCell(float64(r.speed.Speedup)),
			factorCell(theirs.headFirst), factorCell(theirs.baseFirst), factorCell(theirs.balanced),
		})
	}
	return report.Block{
		Title: "Speedups of “" + set.Name + "” in each order", Experiment: set.Name, Table: table,
		Caption: "A trial here is all the rounds in which one arm ran first. Each pair of rounds has both orders, so the speedup over all rounds " +
			"is the geometric mean of the two. The published T1 ran the change first, and T2 its parent.",
	}
}

// whenFirst returns the speedup in the rounds that an arm began, or NaN if there are none.
func (r result) whenFirst(set *measure.Set, arm string) float64 {
	began := map[int]bool{}
	for _, run := range r.row.Runs {
		if run.Arm == arm && run.Position == 0 {
			began[run.Round] = true
		}
	}
	only := func(arm string) *measure.Series {
		series := *r.row.Find(r.speed.Metric, arm)
		series.Processes = lists.Filter(series.Processes, func(p measure.Process) bool { return began[p.Round] })
		return &series
	}
	// The arms' units agree, or the row would have no result.
	estimate, _ := compare.Ratio(only(r.speed.Base.Arm), only(r.speed.Head.Arm), set.Design)
	return estimate.Speedup
}

// ByJDK lays out, for each JDK, the rows that all the sets have. The sets are
// those of [Mechanism] and [Matrix], or else of [Groovy].
func ByJDK(first *measure.Set, more ...*measure.Set) report.Block {
	type entry struct {
		result
		jdk string
	}
	var entries []entry
	sets := append([]*measure.Set{first}, more...)
	for _, set := range sets {
		release := measure.FactValue(set.Environment, "JDK")
		release = strings.TrimSuffix(release, strings.TrimLeft(release, "0123456789"))
		for _, r := range results(set) {
			lacks := func(other *measure.Set) bool {
				return !slices.ContainsFunc(other.Rows, func(row measure.Row) bool { return row.Name == r.row.Name })
			}
			if !slices.ContainsFunc(sets, lacks) {
				entries = append(entries, entry{r, cmp.Or(r.row.Params["jdk"], release)})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(byRow(a.result, b.result), cmp.Compare(a.jdk, b.jdk)) })
	base, head := first.Arms[0].Name, first.Arms[1].Name
	table := show.Table(0, "row", "JDK", "#"+base, "#"+head, "#speedup", "#95% interval", "#"+base+" allocates", "#"+head+" allocates")
	for _, e := range entries {
		table.Rows = append(table.Rows, slices.Concat([]report.Cell{report.Text(e.row.Name), report.Text(e.jdk)}, speedCells(e.speed),
			[]report.Cell{bytesCell(float64(e.bytes.Base.Mean)), bytesCell(float64(e.bytes.Head.Mean))}))
	}
	return report.Block{
		Title: "By JDK", Table: table,
		Caption: "Each speedup compares the two arms on one JDK. The JDKs were not paired with each other, so read across a line and not down a column of times.",
	}
}

// Allocation sets the bytes a call that [Mechanism] or [Groovy] measured beside
// the size of the collector's array on the same JVM, and beside the published
// bytes. If noEscapeAnalysis is not nil, it holds some of the same rows measured
// with -XX:-DoEscapeAnalysis, and adds a column.
func Allocation(set, noEscapeAnalysis *measure.Set) report.Block {
	base, head := set.Arms[0].Name, set.Arms[1].Name
	table := show.Table(0, "row", "#Object[n]", "#"+base, "#"+head, "the array is", "#published before", "#published after")
	var plain []result
	if noEscapeAnalysis != nil {
		plain = results(noEscapeAnalysis)
		table.Columns = slices.Insert(table.Columns, 5, show.Columns("#"+base+" without escape analysis")...)
	}
	for _, r := range results(set) {
		if !r.collects() {
			continue
		}
		size := arraySize(set, r.arity)
		cells := []report.Cell{
			report.Text(r.speed.Label()), bytesCell(size), bytesCell(float64(r.bytes.Base.Mean)), bytesCell(float64(r.bytes.Head.Mean)),
			report.Text(arrayOutcome(r.bytes.Base.Values, size)),
		}
		if at := slices.IndexFunc(plain, func(p result) bool { return p.row.Key() == r.row.Key() }); at >= 0 {
			cells = append(cells, bytesCell(float64(plain[at].bytes.Base.Mean)))
		} else if noEscapeAnalysis != nil {
			cells = append(cells, noFigure)
		}
		if theirs := published(r.row.Name); theirs.balanced > 0 {
			cells = append(cells, bytesCell(theirs.before), bytesCell(theirs.after))
		} else {
			cells = append(cells, noFigure, noFigure)
		}
		table.Rows = append(table.Rows, cells)
	}
	return report.Block{
		Title: "Bytes a call", Experiment: set.Name, Table: table,
		Caption: "Object[n] is the size of the collector's array, measured on this JVM. " +
			"Where a call on " + base + " allocates nothing, the JIT removed the array. " + credit,
	}
}

// arraySize returns the bytes in an Object[n], or NaN if the set does not say.
func arraySize(set *measure.Set, n int) float64 {
	if sizes := strings.Split(measure.FactValue(set.Environment, sizesFact), ", "); len(sizes) >= n {
		if size, err := strconv.ParseFloat(sizes[n-1], 64); err == nil {
			return size
		}
	}
	return math.NaN()
}

// arrayOutcome says what became of the array, from the bytes a call in each fork.
func arrayOutcome(forks []float64, size float64) string {
	near := func(bytes float64) int {
		return len(lists.Filter(forks, func(v float64) bool { return math.Abs(v-bytes) < 1 }))
	}
	switch removed, allocated := near(0), near(size); {
	case removed == len(forks):
		return "removed"
	case allocated == len(forks):
		return "allocated"
	case removed+allocated == len(forks):
		return fmt.Sprintf("removed in %d of %d forks", removed, len(forks))
	}
	return "unclear"
}
