package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"

	"github.com/perfnb/perfnb/internal/lists"
)

// Finding is what one comparison shows.
type Finding string

// The findings. For a metric other than speed, faster means better. Changed
// replaces both for a metric that has no better direction.
const (
	Faster  Finding = "faster"
	Slower  Finding = "slower"
	Same    Finding = "same"
	Changed Finding = "changed"
	Unclear Finding = "inconclusive"
)

// Estimator names the method behind an interval. docs/method.md has the formulas.
type Estimator string

// The estimators.
const (
	// Sequence is the anytime-valid t sequence on the rounds' log ratios.
	Sequence Estimator = "paired sequence"
	// PairedT is the plain t interval on the rounds' log ratios.
	PairedT Estimator = "paired t"
	// Welch is Welch's interval on the logarithms of the two sides' values.
	Welch Estimator = "welch"
	// Delta is Welch's interval from each side's mean and standard error.
	Delta Estimator = "delta"
	// Fieller is the interval for a ratio of arithmetic means, used when a
	// value is zero or negligible and so has no logarithm.
	Fieller Estimator = "fieller"
	// AcrossHosts joins each host's own interval for its part of a geomean, by
	// Bonferroni's inequality.
	AcrossHosts Estimator = "across hosts"
	// NoEstimator marks a row of identical arms, which needs none.
	NoEstimator Estimator = "none"
)

// Design says how a row's arms were measured. It is empty for result files.
type Design string

// The designs.
const (
	// Processes is rounds of whole processes, back to back.
	Processes Design = "processes"
	// Lockstep is rounds whose processes take turns of a few milliseconds.
	Lockstep Design = "lockstep"
	// Identical is no rounds at all, because the arms have the same code and data.
	Identical Design = "identical"
)

// Results is a table of comparisons together with the values behind them, from
// which a spreadsheet can work each figure out again.
type Results struct {
	// Margin is the fraction within which a ratio is the same: 0.05 means
	// 1/1.05 to 1.05.
	Margin float64 `json:"margin"`
	// Alpha is the error rate of each interval: 0.05 for 95%.
	Alpha float64 `json:"alpha"`
	Rows  []Ratio `json:"rows"`
	// Geomeans summarises several rows each.
	Geomeans []Ratio `json:"geomeans,omitempty"`
}

// Ratio compares one metric of one row on two arms.
type Ratio struct {
	Name string `json:"name"`
	// Params is never nil.
	Params  map[string]string `json:"params"`
	Metric  string            `json:"metric"`
	Primary bool              `json:"primary"`
	// Unit applies to both sides.
	Unit           string `json:"unit"`
	HigherIsBetter bool   `json:"higher_is_better"`
	// Neutral marks a metric with no better direction.
	Neutral bool `json:"neutral,omitempty"`
	Base    Side `json:"base"`
	Head    Side `json:"head"`
	// Speedup is above 1 when head is better. Low and High bound it; either is
	// unknown when the data sets no bound.
	Speedup Number  `json:"speedup"`
	Low     Number  `json:"low"`
	High    Number  `json:"high"`
	Finding Finding `json:"finding"`
	// Confirmed marks a difference that survives the correction for the number
	// of comparisons made. One that does not may be chance.
	Confirmed bool      `json:"confirmed"`
	Estimator Estimator `json:"estimator"`
	// Rounds is the number of pairs, or 0 if the sides are unpaired.
	Rounds int    `json:"rounds,omitempty"`
	Design Design `json:"design,omitempty"`
	// DesignReason says why the row got its design, where there was a choice.
	DesignReason string `json:"design_reason,omitempty"`
	// Floor is the least standard deviation of logarithms that the interval
	// uses: of the rounds' log ratios if paired, of each side if not.
	Floor float64 `json:"floor,omitempty"`
	// BetweenRuns is the standard deviation of the log speedup that the interval
	// allows for where each side is one process, or the host drifted during a side.
	BetweenRuns float64 `json:"between_runs,omitempty"`
	// Means is set where Speedup is one of geometric means.
	Means *Means `json:"means,omitempty"`
	// Members, in a geomean, lists its rows as indexes into [Results.Rows].
	Members []int `json:"members,omitempty"`
	// Remedy says what would settle an inconclusive finding.
	Remedy string `json:"remedy,omitempty"`
}

// Means is the speedup of the arithmetic mean costs, with its plain t interval and
// the standard error of its logarithm. A finding must agree with it.
type Means struct {
	Speedup       float64 `json:"speedup"`
	Low           float64 `json:"low"`
	High          float64 `json:"high"`
	StandardError float64 `json:"standard_error"`
}

// Side is one arm of a ratio.
type Side struct {
	Arm string `json:"arm"`
	// Mean is the geometric mean of Values, or the arithmetic mean under the
	// Delta and Fieller estimators.
	Mean Number `json:"mean"`
	// Values holds one value a process, or the iterations of a single process.
	// Paired sides have equal lengths and are aligned with Rounds. A geomean
	// and a side known only by its summary have none.
	Values []float64 `json:"values,omitempty"`
	Rounds []int     `json:"rounds,omitempty"`
}

// Figures returns a copy of the results without the values behind them.
func (r *Results) Figures() *Results {
	figures := *r
	figures.Rows = append([]Ratio{}, r.Rows...)
	for i := range figures.Rows {
		row := &figures.Rows[i]
		row.Base.Values, row.Base.Rounds, row.Head.Values, row.Head.Rounds = nil, nil, nil, nil
	}
	return &figures
}

// leadRows is how many rows of a long table are shown unfolded.
const leadRows = 25

// Ordered returns the rows and the geomeans in the order of [Results.Table].
func (r *Results) Ordered() []Ratio {
	if len(r.Rows) <= leadRows {
		return slices.Concat(r.Rows, r.Geomeans)
	}
	order := lists.Indexes(len(r.Rows)) // rows are too large to move about
	keys := lists.Map(r.Rows, importanceOf)
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(keys[i].compare(keys[j]), i-j) })
	rows := append(make([]Ratio, 0, len(r.Geomeans)+len(r.Rows)), r.Geomeans...)
	for _, i := range order {
		rows = append(rows, r.Rows[i])
	}
	return rows
}

// Table lays the results out for reading. A long table has its confirmed
// changes first and the rest folded.
func (r *Results) Table() *Table {
	rows := r.Ordered()
	table := &Table{Rows: make([][]Cell, len(rows))}
	if len(r.Rows) > leadRows {
		table.Lead = leadRows + len(r.Geomeans)
	}
	varies := func(field func(Ratio) string) bool {
		return slices.ContainsFunc(r.Rows, func(x Ratio) bool { return field(x) != field(r.Rows[0]) })
	}
	manyArms := varies(func(x Ratio) string { return x.Base.Arm + "\x00" + x.Head.Arm })
	showMetric := slices.ContainsFunc(r.Rows, func(x Ratio) bool { return !x.Primary }) ||
		varies(func(x Ratio) string { return x.Metric })
	paired := slices.ContainsFunc(r.Rows, func(x Ratio) bool { return x.Rounds > 0 })
	base, head := "base", "head"
	if len(r.Rows) > 0 && !manyArms {
		base, head = r.Rows[0].Base.Arm, r.Rows[0].Head.Arm
	}
	add := func(show bool, column Column, cell func(Ratio) Cell) {
		if !show {
			return
		}
		table.Columns = append(table.Columns, column)
		for i, row := range rows {
			table.Rows[i] = append(table.Rows[i], cell(row))
		}
	}
	add(true, Column{Title: "row"}, func(x Ratio) Cell { return Text(x.Label()) })
	add(showMetric, Column{Title: "metric"}, func(x Ratio) Cell { return Text(x.Metric) })
	add(manyArms, Column{Title: "arm"}, func(x Ratio) Cell { return Text(x.Head.Arm) })
	add(true, Column{Title: base, Numeric: true}, func(x Ratio) Cell { return x.meanCell(x.Base) })
	add(true, Column{Title: head, Numeric: true}, func(x Ratio) Cell { return x.meanCell(x.Head) })
	add(true, Column{Title: "speedup", Numeric: true}, func(x Ratio) Cell { return Value(float64(x.Speedup), x.SpeedupText()) })
	add(true, Column{Title: fmt.Sprintf("%.4g%% interval", 100*(1-r.Alpha)), Numeric: true},
		func(x Ratio) Cell { return Value(float64(x.Low), x.IntervalText()) })
	add(paired, Column{Title: "rounds", Numeric: true}, func(x Ratio) Cell { return Count(x.Rounds) })
	add(true, Column{Title: "finding"}, func(x Ratio) Cell { return Cell{Text: x.FindingText(), Tone: x.Tone()} })
	return table
}

// ByImportance orders ratios for a reader with little time: confirmed
// regressions, other confirmed changes, unconfirmed ones, the undecided, the
// unchanged and then the barely measured, each by size.
func ByImportance(a, b Ratio) int { return importanceOf(a).compare(importanceOf(b)) }

type importance struct {
	rank int
	size float64
}

func (a importance) compare(b importance) int {
	return cmp.Or(a.rank-b.rank, cmp.Compare(b.size, a.size))
}

func importanceOf(r Ratio) importance {
	rank := func(x Ratio) int {
		switch {
		case x.Confirmed && x.Finding == Slower:
			return 0
		case x.Confirmed:
			return 1
		case x.Design == Identical:
			return 6
		case x.Rounds > 0 && !x.Low.Known(): // so few rounds say nothing yet
			return 5
		case x.Finding == Same:
			return 4
		case x.Finding == Unclear:
			return 3
		}
		return 2
	}
	size := func(x Ratio) float64 {
		if !x.Speedup.Known() && x.Confirmed {
			return math.Inf(1)
		}
		return math.Abs(math.Log(float64(x.Speedup)))
	}
	return importance{rank(r), size(r)}
}

// Label returns the row's name followed by its parameters.
func (x Ratio) Label() string { return measure.ID{Name: x.Name, Params: x.Params}.String() }

// Tone returns the colour that the finding deserves.
func (x Ratio) Tone() Tone {
	switch {
	case x.Finding == Same:
		return ""
	case x.Confirmed && x.Finding == Faster:
		return Good
	case x.Confirmed && x.Finding == Slower:
		return Bad
	}
	return Doubtful
}

// FindingText words the finding for a reader. An unconfirmed difference gets a
// question mark, and a secondary metric is better or worse rather than faster.
func (x Ratio) FindingText() string {
	text := string(x.Finding)
	switch {
	case x.Design == Identical:
		return text + " (identical code)"
	case x.Finding == Same || x.Finding == Unclear:
		return text
	case !x.Primary && x.Finding == Faster:
		text = "better"
	case !x.Primary && x.Finding == Slower:
		text = "worse"
	}
	if !x.Confirmed {
		text += "?"
	}
	return text
}

// SpeedupText writes the speedup with the digits that its interval supports.
func (x Ratio) SpeedupText() string {
	if !x.Speedup.Known() {
		if x.Confirmed {
			return "∞"
		}
		return missing
	}
	return x.digits(x.Speedup) + "×"
}

// IntervalText writes the interval, such as "1.52 to 1.61".
func (x Ratio) IntervalText() string {
	switch {
	case x.Design == Identical || (!x.High.Known() && (!x.Low.Known() || x.Low == 0)):
		return missing
	case !x.High.Known():
		return "at least " + x.digits(x.Low)
	}
	return x.digits(x.Low) + " to " + x.digits(x.High)
}

// digits writes n to two decimals, to three when the interval is narrow enough
// to need them, and to three significant digits when n is far from 1.
func (x Ratio) digits(n Number) string {
	v := float64(n)
	switch {
	case v == 0:
		return "0"
	case v >= 10 || v < 0.1:
		return Digits(v, 3)
	case x.High > x.Low && x.High-x.Low < 0.1:
		return fmt.Sprintf("%.3f", v)
	}
	return fmt.Sprintf("%.2f", v)
}

func (x Ratio) meanCell(side Side) Cell {
	if x.Members != nil {
		return Cell{}
	}
	return Value(float64(side.Mean), Quantity(float64(side.Mean), x.Unit))
}
