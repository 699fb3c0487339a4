package xlsx

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
)

// plainCritical is Student's t. TINV would truncate fractional degrees of freedom; the
// inverse beta does not.
const plainCritical = `SQRT({df}*(1/BETAINV({alpha},{df}/2,0.5)-1))`

// findingFormula classifies the interval. The mean costs, where there are some, can show
// head slower, and must agree before it is the same or faster.
func (c *comparison) findingFormula() string {
	quoted := func(f report.Finding) string { return `"` + string(f) + `"` }
	same, better, worse, unclear := quoted(report.Same), quoted(report.Faster), quoted(report.Slower), quoted(report.Unclear)
	if c.Neutral {
		better, worse = quoted(report.Changed), quoted(report.Changed)
	}
	if c.Means != nil {
		same = `IF(OR({means low}="",AND(N({means low})>=1/(1+{margin}),N({means high})<=1+{margin})),` + same + "," + unclear + ")"
		better = `IF(OR({means low}="",N({means low})>1),` + better + "," + unclear + ")"
	}
	formula := fmt.Sprintf(`IF(AND(N({low})>=1/(1+{margin}),ISNUMBER({high}),N({high})<=1+{margin}),%s,`+
		`IF(N({low})>1,%s,IF(AND(ISNUMBER({high}),N({high})<1),%s,%s)))`, same, better, worse, unclear)
	if c.Means == nil || !c.live() {
		return formula
	}
	return `IF(IF(COUNT({c},{means se})=2,LN({means speedup})+{c}*{means se}<-LN(1+{margin}),FALSE),` + worse + "," + formula + ")"
}

// meansFormulas works out the ratio of mean costs from the values that are kept. A
// geomean's is the reported one, and counts only while its speedup is too.
func (c *comparison) meansFormulas(f map[int]string) {
	f[colMeansLow] = `IF({means se}="","",{means speedup}*EXP(-` + plainCritical + `*{means se}))`
	f[colMeansHigh] = `IF({means se}="","",{means speedup}^2/{means low})`
	if c.Members != nil {
		f[colMeansSE] = `IF(ABS(N({speedup})/{reported speedup}-1)<1E-8,` + literal(c.Means.StandardError) + `,"")`
		return
	}
	costs := func(values, logs string, first, count int) (cost string, total func(string) string) {
		if cost = span(rawSheet, values, first, first+count-1); c.HigherIsBetter {
			cost = "(1/" + cost + ")"
		}
		kept := span(rawSheet, logs, first, first+count-1)
		return cost, func(terms string) string { return "SUMPRODUCT(--ISNUMBER(" + kept + ")," + terms + ")" }
	}
	headFirst, nHead := c.first, "{n}"
	if !c.paired() {
		headFirst, nHead = c.first+len(c.Base.Values), "{n head}"
	}
	base, ofBase := costs(rawBase, rawLogBase, c.first, len(c.Base.Values))
	head, ofHead := costs(rawHead, rawLogHead, headFirst, len(c.Head.Values))
	f[colMeansSpeedup] = `IF({se}="","",` + ofBase(base) + "/{n}/(" + ofHead(head) + "/" + nHead + "))"
	se := "MAX(SQRT(" + ofBase("("+base+"-{means speedup}*"+head+")^2") + "/({n}-1))*{n}/" + ofBase(base) + ",{floor})/SQRT({n})"
	if !c.paired() {
		variance := func(cost, n string, total func(string) string) string {
			return fmt.Sprintf("MAX((%[1]s*%[2]s/%[3]s^2-1)/(%[1]s-1),{floor}^2/%[1]s)", n, total(cost+"^2"), total(cost))
		}
		total := variance(base, "{n}", ofBase) + "+" + variance(head, nHead, ofHead)
		if c.BetweenRuns > 0 {
			total += "+{between runs}^2"
		}
		se = "SQRT(" + total + ")"
	}
	f[colMeansSE] = `IF({se}="","",` + se + ")"
}
