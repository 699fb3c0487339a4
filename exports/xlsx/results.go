package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// The columns of the Results sheet.
const (
	colRow = iota
	colMetric
	colExperiment
	colArms
	colBase
	colHead
	colUnit
	colSpeedup
	colLow
	colHigh
	colFinding
	colConfirmed
	colStatus
	colTable
	colEstimator
	colN
	colNHead
	colCenter
	colSD
	colSDHead
	colFloor
	colSE
	colDF
	colCritical
	colBetweenRuns
	colMeansSpeedup
	colMeansSE
	colMeansLow
	colMeansHigh
	colWasSpeedup
	colWasLow
	colWasHigh
	colWasFinding
	colID
	resultColumns
)

// resultTitles also names the columns for formulas, in which {low} stands for
// the cell of that column on the formula's own row.
var resultTitles = [resultColumns]string{
	"row", "metric", "experiment", "arms", ">base", ">head", "unit", ">speedup", ">low", ">high", "finding", "confirmed",
	"status", "table", "estimator", ">n", ">n head", ">log speedup", ">sd", ">sd head", ">floor", ">se", ">df", ">c",
	">between runs", ">means speedup", ">means se", ">means low", ">means high",
	">reported speedup", ">reported low", ">reported high", "reported finding", ">id",
}

// The words of the status column.
const (
	asReported = "as reported"
	whatIf     = "what-if"
	notLive    = "not live: "
)

const (
	ratioFormat   = "0.000"
	workingFormat = "0.00000"
)

func newResults(m *model) *sheet {
	s := &sheet{name: resultsSheet, about: "Every comparison, with each step from the raw values to the finding."}
	s.header = s.addHeader(resultTitles[:]...)
	for _, c := range m.all {
		row := c.values()
		for col, formula := range c.formulas() {
			row[col].formula = c.resolve(formula)
		}
		s.addFitted(row...)
	}
	if len(m.all) == 0 {
		s.add(text("This report compares nothing."))
		return s
	}
	s.widths[colExperiment] = min(s.widths[colExperiment], maxColumnWidth/2)
	colourFindings(s, colFinding, colConfirmed, colStatus, 2, len(s.rows))
	return s
}

// colourFindings keeps red and green for confirmed, published differences.
func colourFindings(s *sheet, finding, confirmed, status, first, last int) {
	// A what-if may bring a longer word into the column.
	s.widths[finding] = max(s.widths[finding], float64(len(report.Unclear)+2))
	at := func(col int) string { return "$" + column(col) + strconv.Itoa(first) }
	rows := func(col int) string { return fmt.Sprintf("%[1]s%[2]d:%[1]s%[3]d", column(col), first, last) }
	is := func(f report.Finding) string {
		return fmt.Sprintf(`AND(%s="%s",%s="yes")`, at(finding), f, at(confirmed))
	}
	s.colour(rows(finding), rule{is(report.Faster), report.Good}, rule{is(report.Slower), report.Bad},
		rule{fmt.Sprintf(`%s<>"%s"`, at(finding), report.Same), report.Doubtful})
	s.colour(rows(status), rule{fmt.Sprintf(`%s="%s"`, at(status), whatIf), report.Doubtful})
}

// values returns a comparison's row without its formulas.
func (c *comparison) values() []cell {
	working := func(v float64, format string) cell { return number(v, format).withLook(workingLook) }
	row := make([]cell, resultColumns)
	row[colRow], row[colMetric], row[colExperiment] = text(c.Label()), text(c.Metric), text(c.block.Experiment)
	row[colArms], row[colUnit], row[colTable] = text(c.arms()), text(c.Unit), text(c.block.Title)
	if c.Members == nil {
		row[colBase], row[colHead] = measured(float64(c.Base.Mean)), measured(float64(c.Head.Mean))
	}
	for i, n := range []report.Number{c.Speedup, c.Low, c.High} {
		row[colSpeedup+i], row[colWasSpeedup+i] = number(float64(n), ratioFormat), working(float64(n), ratioFormat)
	}
	row[colFinding], row[colWasFinding] = text(string(c.Finding)), text(string(c.Finding)).withLook(workingLook)
	if c.Finding != report.Same && c.Finding != report.Unclear {
		row[colConfirmed] = text(map[bool]string{true: "yes", false: "no"}[c.Confirmed])
	}
	row[colStatus], row[colEstimator] = text(notLive+c.frozen), text(string(c.Estimator))
	row[colID] = working(float64(c.line-1), "")
	if c.BetweenRuns > 0 {
		row[colBetweenRuns] = working(c.BetweenRuns, workingFormat)
	}
	if m := c.Means; m != nil {
		row[colMeansSpeedup], row[colMeansSE] = working(m.Speedup, ratioFormat), working(m.StandardError, workingFormat)
		row[colMeansLow], row[colMeansHigh] = working(m.Low, ratioFormat), working(m.High, ratioFormat)
	}
	if c.live() {
		row[colStatus] = text(asReported)
		row[colN], row[colNHead], row[colDF] = working(c.n, ""), working(c.nHead, ""), working(c.df, "0.0")
		row[colCenter], row[colSE] = working(c.center, workingFormat), working(c.se, workingFormat)
		row[colSD], row[colSDHead] = working(c.sd, workingFormat), working(c.sdHead, workingFormat)
		row[colFloor], row[colCritical] = working(c.Floor, "0.0E+00"), working(c.critical, "0.0000")
		if math.IsNaN(c.critical) {
			row[colLow].value, row[colWasLow].value = nil, nil
		}
	}
	return row
}

// formulas returns a comparison's formulas by column. They use only functions
// that every spreadsheet has had since Excel 2003, and give "" for a figure that
// the values kept cannot support.
func (c *comparison) formulas() map[int]string {
	f := map[int]string{}
	if c.findingFollows() {
		f[colFinding] = c.findingFormula()
	}
	if !c.live() {
		f[colStatus] = `IF({finding}={reported finding},"` + notLive + c.frozen + `","` + whatIf + `")`
		return f
	}
	if c.Means != nil {
		c.meansFormulas(f)
	}
	f[colCritical] = `IF({df}="","",` + plainCritical + ")"
	f[colSpeedup] = `IF({log speedup}="","",EXP({log speedup}))`
	f[colLow] = `IF({c}="","",EXP({log speedup}-{c}*{se}))`
	f[colHigh] = `IF({c}="","",EXP({log speedup}+{c}*{se}))`
	unchanged := "{n}=" + literal(c.n)
	switch {
	case c.byRounds():
		c.pairedFormulas(f)
	case c.Members != nil:
		for i, col := range unpairedSteps {
			f[col] = address(geomeansSheet, column(i+1), c.averageRow)
		}
		f[colN] = "COUNT(" + span(geomeansSheet, "B", c.averageRow-len(c.members), c.averageRow-1) + ")"
	default:
		c.welchFormulas(f)
		unchanged += ",{n head}=" + literal(c.nHead)
	}
	f[colStatus] = `IF(AND({criteria},` + unchanged + `,ABS(N({speedup})/{reported speedup}-1)<1E-8,` +
		`ABS(N({low})-N({reported low}))<=1E-8*N({reported low})),"` + asReported + `","` + whatIf + `")`
	return f
}

func (c *comparison) pairedFormulas(f map[int]string) {
	var d string
	if c.Members != nil {
		d = fmt.Sprintf("%s!$B$%d:$%s$%[2]d", geomeansSheet, c.averageRow, column(len(c.rounds)))
	} else {
		last := c.first + c.rawLines() - 1
		d = span(rawSheet, rawD, c.first, last)
		f[colBase] = `IF({n}=0,"",EXP(AVERAGE(` + span(rawSheet, rawLogBase, c.first, last) + `)))`
		f[colHead] = `IF({n}=0,"",EXP(AVERAGE(` + span(rawSheet, rawLogHead, c.first, last) + `)))`
	}
	f[colN] = "COUNT(" + d + ")"
	f[colCenter] = `IF({n}=0,"",AVERAGE(` + d + `))`
	f[colSD] = `IF({n}<2,"",STDEV(` + d + `))`
	f[colSE] = `IF({n}<2,"",MAX({sd},{floor})/SQRT({n}))`
	f[colDF] = `IF({n}<2,"",{n}-1)`
	if c.Estimator == report.Sequence {
		const r, b = "1/({n}+1)", "({alpha}^2/({n}+1))^(1/{n})"
		f[colCritical] = fmt.Sprintf(`IF({n}<%d,"",IF(%[2]s<=%[3]s,"",SQRT(({n}-1)*(1-%[2]s)/(%[2]s-%[3]s))))`, infer.FirstLook, b, r)
	}
}

func (c *comparison) welchFormulas(f map[int]string) {
	side := func(values, logs, n, mean string, first, count int) (nFormula, meanFormula, sdFormula string) {
		rows := func(column string) string { return span(rawSheet, column, first, first+count-1) }
		meanFormula, sdFormula = "EXP(AVERAGE("+rows(logs)+"))", "STDEV("+rows(logs)+")"
		if c.Estimator == report.Delta {
			kept := "SUMPRODUCT(--(" + rows(rawKeep) + "=1),"
			meanFormula = kept + rows(values) + ")/" + n
			sdFormula = "SQRT(" + kept + "(" + rows(values) + "/" + mean + "-1)^2)/(" + n + "-1))"
		}
		return "COUNT(" + rows(logs) + ")", "IF(" + n + `=0,"",` + meanFormula + ")", "IF(" + n + `<2,"",` + sdFormula + ")"
	}
	bases := len(c.Base.Values)
	f[colN], f[colBase], f[colSD] = side(rawBase, rawLogBase, "{n}", "{base}", c.first, bases)
	f[colNHead], f[colHead], f[colSDHead] = side(rawHead, rawLogHead, "{n head}", "{head}", c.first+bases, len(c.Head.Values))
	ratio := "{base}/{head}"
	if c.HigherIsBetter {
		ratio = "{head}/{base}"
	}
	f[colCenter] = `IF(MIN({n},{n head})=0,"",LN(` + ratio + `))`
	const x, y = "(MAX({sd},{floor})^2/{n})", "(MAX({sd head},{floor})^2/{n head})"
	f[colSE] = `IF(MIN({n},{n head})<2,"",SQRT(` + x + "+" + y + `))`
	f[colDF] = `IF({se}="","",IF({se}=0,MIN({n},{n head})-1,{se}^4/(` + x + `^2/({n}-1)+` + y + `^2/({n head}-1))))`
	if c.BetweenRuns > 0 {
		f[colSE] = `IF(MIN({n},{n head})<2,"",SQRT(` + x + "+" + y + `+{between runs}^2))`
		f[colDF] = `IF({se}="","",{se}^4/MAX(` + x + `^2/({n}-1)+` + y + `^2/({n head}-1),{se}^4/` + strconv.Itoa(infer.MaxDF) + "))"
	}
}

// lookup returns a formula for one of a comparison's cells. The id finds its row
// even after Results has been sorted.
func (m *model) lookup(c *comparison, col int) string {
	return fmt.Sprintf("INDEX(%s,MATCH(%d,%s,0))", m.results(col), c.line-1, m.results(colID))
}

// results returns a reference to a whole column of Results.
func (m *model) results(col int) string { return span(resultsSheet, column(col), 2, len(m.all)+1) }

var resultLetters = func() map[string]string {
	letters := map[string]string{}
	for i, title := range resultTitles {
		letters[strings.TrimPrefix(title, ">")] = column(i)
	}
	return letters
}()

// resolve replaces each {name} in a formula by the cell that it stands for.
func (c *comparison) resolve(formula string) string {
	var b strings.Builder
	line := strconv.Itoa(c.line)
	for {
		before, rest, found := strings.Cut(formula, "{")
		if b.WriteString(before); !found {
			return b.String()
		}
		var name string
		switch name, formula, _ = strings.Cut(rest, "}"); name {
		case "margin":
			b.WriteString(c.setting.cell(marginInput))
		case "alpha":
			b.WriteString("(1-" + c.setting.cell(confidenceInput) + ")")
		case "criteria":
			b.WriteString(c.setting.criteriaKept())
		default:
			b.WriteString(resultLetters[name])
			b.WriteString(line)
		}
	}
}
