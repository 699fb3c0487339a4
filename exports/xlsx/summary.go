package xlsx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// The columns of the Summary's inputs.
const (
	marginInput     = "B"
	confidenceInput = "C"
	roundInput      = "D"
)

const (
	// mainResults and mainWarnings are the most that the Summary lists.
	mainResults  = 20
	mainWarnings = 5
	summaryWidth = 120
)

func (s *setting) cell(input string) string { return address(summarySheet, input, s.row) }

// criteriaKept returns the conditions that the margin and confidence are as reported.
func (s *setting) criteriaKept() string {
	return fmt.Sprintf("ABS(%s-%s)<1E-12,ABS(%s-%s)<1E-12",
		s.cell(marginInput), literal(s.margin), s.cell(confidenceInput), literal(1-s.alpha))
}

func newSummary(o content.Opening, blocks []report.Block, m *model) *sheet {
	s := &sheet{name: summarySheet, page: true, widths: []float64{30, 12, 12, 12, 12, 12, 14, 12, 14}, heights: map[int]float64{}}
	s.add(text(content.Line(o.Title)).withLook(titleLook))
	s.add(text(o.Byline).withLook(workingLook))
	s.add()
	if o.Compared != "" {
		s.addBanner(text(o.Compared).withLook(wrappedLook))
	}
	verdict := text(cmp.Or(string(o.Verdict), "No verdict")).withTone(content.VerdictTone(o.Verdict))
	if o.Failure != "" {
		verdict = text("No verdict: the run stopped at an error").withTone(report.Bad)
	}
	s.heights[s.addBanner(verdict.withLook(verdictLook))] = 2 * lineHeight
	for _, line := range slices.Concat([]string{o.Failure, o.Finding}, o.Caveats, o.Exploratory, lists.Map(o.Warnings, openingWarning)) {
		if line != "" {
			s.addBanner(text(line).withLook(wrappedLook))
		}
	}
	if len(m.all) > 0 {
		addState(s, m)
		addInputs(s, m)
		addMainResults(s, m)
	}
	addWarnings(s, blocks, len(o.Warnings), m)
	return s
}

func addHeading(s *sheet, heading string) {
	s.add()
	s.add(text(heading).withLook(headingLook))
}

// addState adds the line that says whether the workbook still shows the report.
func addState(s *sheet, m *model) {
	const untouched = "All figures are as in the report."
	moved := fmt.Sprintf(`COUNTIF(%s,"%s")`, m.results(colStatus), whatIf)
	changed := fmt.Sprintf("SUMPRODUCT(--(%s<>%s))", m.results(colFinding), m.results(colWasFinding))
	formula := fmt.Sprintf(`IF(%[1]s=0,"%[2]s","WHAT-IF, not the reported result. Comparisons affected: "&%[1]s&`+
		`". Findings changed: "&%[3]s&". The verdict is not recalculated.")`, moved, untouched, changed)
	if m.rawLines > 0 {
		// Formulas take each row's values from where they were written.
		formula = fmt.Sprintf(`IF(SUMPRODUCT(--(%[1]s<>ROW(%[1]s)))>0,`+
			`"The figures are wrong, because lines of Raw have moved. Undo that, or sort Raw by its line column.",%[2]s)`,
			span(rawSheet, rawLine, 2, m.rawLines+1), formula)
	}
	row := s.addBanner(text(untouched).withLook(noteLook).withFormula(formula))
	s.colour(fmt.Sprint("A", row), rule{fmt.Sprintf(`LEFT($A%d,7)="WHAT-IF"`, row), report.Doubtful},
		rule{fmt.Sprintf(`$A%d<>"%s"`, row, untouched), report.Bad})
}

func addInputs(s *sheet, m *model) {
	addHeading(s, "What if?")
	s.addBanner(text("Change a blue cell, or set keep to 0 on a line of Raw, and the results are worked out again.").withLook(noteLook))
	first := s.addHeader("experiment", ">margin", ">confidence", ">leave out round") + 1
	for _, x := range m.settings {
		x.row = s.addFitted(text(cmp.Or(x.experiment, "all results")),
			number(x.margin, "0.0#%").withLook(inputLook), number(1-x.alpha, "0.0#%").withLook(inputLook), number(math.NaN(), "").withLook(inputLook))
	}
	cells := func(input string) string { return fmt.Sprintf("%[1]s%[2]d:%[1]s%[3]d", input, first, len(s.rows)) }
	s.allow(cells(marginInput), excelize.DataValidationTypeDecimal, 0, 100, "Enter a margin such as 5%.")
	s.allow(cells(confidenceInput), excelize.DataValidationTypeDecimal, 0.5, 0.999999, "Enter a confidence from 50% to 99.9999%.")
	s.allow(cells(roundInput), excelize.DataValidationTypeWhole, 1, 1e9, "Enter a round's number, or leave the cell empty.")
}

// addMainResults mirrors the leading rows of Results, so that a reviewer sees
// them move beside the inputs.
func addMainResults(s *sheet, m *model) {
	shown := lists.Filter(m.all, func(c *comparison) bool { return c.Primary && !c.block.Detail })
	if len(shown) == 0 {
		shown = m.all
	}
	if len(shown) > mainResults {
		shown = slices.SortedStableFunc(slices.Values(shown), func(a, b *comparison) int {
			return cmp.Or(min(len(b.Members), 1)-min(len(a.Members), 1), report.ByImportance(a.Ratio, b.Ratio))
		})[:mainResults]
	}
	addHeading(s, "Main results")
	s.addBanner(text(fmt.Sprintf("A speedup above 1 means that the second arm is better; low and high bound it. "+
		"A difference that is not confirmed may be chance. Results has all %s.", report.Plural(len(m.all), "comparison"))).withLook(noteLook))
	columns := []int{colRow, colMetric, colArms, colSpeedup, colLow, colHigh, colFinding, colConfirmed, colStatus}
	if len(m.settings) > 1 {
		columns = slices.Insert(columns, 1, colExperiment)
	}
	first := s.addHeader(lists.Map(columns, func(col int) string { return resultTitles[col] })...) + 1
	for _, c := range shown {
		all := c.values()
		var cells []cell
		for _, col := range columns {
			x := all[col]
			if col >= colSpeedup && col != colConfirmed && (x.value != nil || c.live()) {
				x.formula = m.lookup(c, col)
			}
			if col == colStatus && !c.live() {
				x.value, x.formula = "not live", "LEFT("+x.formula+",8)"
			}
			cells = append(cells, x)
		}
		s.addFitted(cells...)
	}
	at := func(col int) int { return slices.Index(columns, col) }
	colourFindings(s, at(colFinding), at(colConfirmed), at(colStatus), first, len(s.rows))
}

func openingWarning(w measure.Warning) string { return "Warning: " + warningText(w) }

// addWarnings lists those after the first few, which the opening gave.
func addWarnings(s *sheet, blocks []report.Block, given int, m *model) {
	var lines []string
	for _, block := range blocks {
		if block.Warnings != nil {
			lines = append(lines, lists.Map(block.Warnings.Items, warningText)...)
		}
	}
	lines = lines[given:]
	if m.withoutRoom > 0 {
		lines = slices.Insert(lines, 0, "Raw is full, so it lacks the values of "+report.Plural(m.withoutRoom, "comparison")+
			". The bundle's raw folder has them.")
	}
	if len(lines) == 0 {
		return
	}
	if len(lines) > mainWarnings {
		lines = append(lines[:mainWarnings], "Notes has "+report.Plural(len(lines)-mainWarnings, "more warning")+".")
	}
	addHeading(s, "More warnings")
	for _, line := range lines {
		s.addBanner(text(line).withLook(wrappedLook))
	}
}

// addContents ends the Summary with a link to each other sheet.
func addContents(s *sheet, sheets []*sheet) {
	addHeading(s, "Sheets")
	for _, other := range sheets {
		about := content.Line(other.about)
		if about == other.name {
			about = "A table of the report."
		}
		row := s.add(text(other.name).withLook(linkLook), text(clip(about, summaryWidth*3/4)).withLook(workingLook))
		s.extras = append(s.extras, func(file *excelize.File) error {
			return file.SetCellHyperLink(s.name, fmt.Sprint("A", row), "'"+other.name+"'!A1", "Location")
		})
	}
}
