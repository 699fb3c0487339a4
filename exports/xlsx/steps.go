package xlsx

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/classify"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// The reasons for which a comparison has values in place of formulas.
const (
	fromSummary   = "a side has one process or only a summary"
	hasZeros      = "ratio of arithmetic means, as some values are 0"
	identicalCode = "identical code, so nothing was timed"
	tooLarge      = "the values exceed Excel's limits"
	frozenRows    = "some of its rows are not live"
	severalHosts  = "its rows ran on different hosts"
	unexplained   = "the listed values do not give this figure"
)

// steps holds what each formula on the way to an interval gives, so that its
// result can be stored beside it. NaN stands for an empty cell.
type steps struct {
	// n and sd describe the rounds' log ratios or, if unpaired, the base's
	// logarithms. Then nHead and sdHead describe the head's.
	n, sd, nHead, sdHead float64
	// center is the log speedup and se its standard error.
	center, se, df float64
	// critical is how many standard errors the interval reaches each way.
	critical float64
	// rounds lists those that a paired geomean's members share, and averages
	// holds the members' mean log ratio in each.
	rounds   []int
	averages []float64
}

// fitValues works out a row's steps, or says why it cannot have formulas.
func (c *comparison) fitValues() (frozen string) {
	switch {
	case c.Design == report.Identical:
		return identicalCode
	case c.Estimator == report.Fieller:
		return hasZeros
	case c.byRounds() && c.paired():
		d := make([]float64, len(c.Base.Values))
		for i := range d {
			d[i] = c.logRatio(i)
		}
		c.fitRounds(d)
	case !c.byRounds() && !c.paired() && min(len(c.Base.Values), len(c.Head.Values)) > 1:
		c.fitWelch()
	default:
		frozen = unexplained
	}
	if frozen == "" && min(slices.Min(c.Base.Values), slices.Min(c.Head.Values)) <= 0 {
		frozen = unexplained
	}
	if frozen = cmp.Or(frozen, c.confirm()); frozen != "" && c.Estimator == report.Delta {
		return fromSummary
	}
	return frozen
}

func (c *comparison) byRounds() bool {
	return c.Estimator == report.Sequence || c.Estimator == report.PairedT
}

func (c *comparison) fitRounds(d []float64) {
	nan := math.NaN()
	c.n, c.nHead, c.sdHead = float64(len(d)), nan, nan
	c.center, c.sd = stat.MeanStdDev(d, nil)
	c.se, c.df = max(c.sd, c.Floor)/math.Sqrt(c.n), c.n-1
	c.critical = studentT(c.setting.alpha, c.df)
	if c.n < 2 {
		c.df = nan
	}
	if c.Estimator == report.Sequence {
		if c.critical = infer.Sequence(c.setting.alpha, len(d)); math.IsInf(c.critical, 1) {
			c.critical = nan
		}
	}
}

// fitWelch works on the logarithms of processes or, under the Delta estimator,
// on the arithmetic mean of one process's iterations and their relative spread.
func (c *comparison) fitWelch() {
	side := func(values []float64) (n, mean, sd, variance float64) {
		// Working relative to the first value gives equal values no spread at all.
		relative := make([]float64, len(values))
		for i, v := range values {
			if relative[i] = v / values[0]; c.Estimator != report.Delta {
				relative[i] = math.Log(relative[i])
			}
		}
		n = float64(len(values))
		if mean, sd = stat.MeanStdDev(relative, nil); c.Estimator == report.Delta {
			mean, sd = math.Log(mean), sd/mean
		}
		return n, math.Log(values[0]) + mean, sd, math.Pow(max(sd, c.Floor), 2) / n
	}
	var base, head, x, y float64
	c.n, base, c.sd, x = side(c.Base.Values)
	c.nHead, head, c.sdHead, y = side(c.Head.Values)
	c.center, c.se = c.sign()*(base-head), math.Sqrt(x+y)
	c.df = infer.WelchDF(x, c.n-1, y, c.nHead-1)
	if c.BetweenRuns > 0 {
		c.se, c.df = infer.AddKnown(x+y, c.df, c.BetweenRuns*c.BetweenRuns)
		c.se = math.Sqrt(c.se)
	}
	c.critical = studentT(c.setting.alpha, c.df)
}

// fitGeomean works out a geomean's steps, or says why it cannot have formulas.
func (c *comparison) fitGeomean() (frozen string) {
	switch {
	case c.Estimator == report.Fieller:
		return hasZeros
	case c.Estimator == report.AcrossHosts:
		return severalHosts
	case len(c.members) == 0:
		return unexplained
	case slices.ContainsFunc(c.members, func(m *comparison) bool { return !m.live() || m.byRounds() != c.byRounds() }):
		return frozenRows
	}
	count, nan := float64(len(c.members)), math.NaN()
	if !c.byRounds() {
		c.steps = steps{n: count, sd: nan, nHead: nan, sdHead: nan, df: math.Inf(1)}
		for _, m := range c.members {
			c.center, c.se, c.df = c.center+m.center/count, c.se+m.se/count, min(c.df, m.df)
		}
		c.critical = studentT(c.setting.alpha, c.df)
		return c.confirm()
	}
	sums, seen := map[int]float64{}, map[int]int{}
	for _, m := range c.members {
		for i, round := range m.Base.Rounds {
			sums[round] += m.logRatio(i)
			seen[round]++
		}
	}
	for _, round := range c.members[0].Base.Rounds {
		if seen[round] == len(c.members) {
			c.rounds, c.averages = append(c.rounds, round), append(c.averages, sums[round]/count)
		}
	}
	c.fitRounds(c.averages)
	return c.confirm()
}

// confirm checks that the formulas will give the reported figures. A workbook
// must never show one number on opening and another once it is recalculated.
func (c *comparison) confirm() (frozen string) {
	agrees := func(published report.Number, logarithm float64) bool {
		if math.IsNaN(logarithm) {
			return !published.Known() || published == 0
		}
		return math.Abs(math.Log(float64(published))-logarithm) < 1e-9
	}
	reach := c.critical * c.se
	if c.Speedup.Known() && agrees(c.Speedup, c.center) && agrees(c.Low, c.center-reach) && agrees(c.High, c.center+reach) {
		return ""
	}
	return unexplained
}

// findingFollows reports whether the usual rule gives the reported finding. A formula reads an empty low as 0.
func (c *comparison) findingFollows() bool {
	finding := compare.Interval{Low: knownOr(c.Low, 0), High: knownOr(c.High, math.Inf(1))}.Finding(c.setting.margin)
	if m := c.Means; m != nil {
		high := math.Inf(1)
		if c.live() {
			high = m.Speedup * math.Exp(c.critical*m.StandardError)
		}
		finding = classify.WithMeans(finding, c.setting.margin, high, m.Low, m.High)
	}
	if c.Neutral && (finding == report.Faster || finding == report.Slower) {
		finding = report.Changed
	}
	return finding == c.Finding
}

func knownOr(n report.Number, otherwise float64) float64 {
	if !n.Known() {
		return otherwise
	}
	return float64(n)
}

// studentT is like [infer.StudentT], but gives NaN where a formula would give no number.
func studentT(alpha, df float64) float64 {
	if !(df > 0 && alpha > 0 && alpha < 1) {
		return math.NaN()
	}
	return infer.StudentT(alpha, df)
}
