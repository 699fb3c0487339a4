package xlsx

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/raw"
	"github.com/perfnb/perfnb/internal/lists"
)

// The columns of the Raw sheet that formulas use.
const (
	rawRound   = "E"
	rawBase    = "F"
	rawHead    = "G"
	rawKeep    = "I"
	rawLogBase = "J"
	rawLogHead = "K"
	rawD       = "L"
	rawLine    = "M"
)

// newRaw lists the values behind each comparison, and then the processes of
// any measurements that were shown without being compared.
func newRaw(m *model, blocks []report.Block, maxRows int) *sheet {
	s := &sheet{name: rawSheet, about: "The value of every process. Set keep to 0 to leave one out."}
	s.header = s.addHeader("row", "metric", "experiment", "arms", ">round", ">base", ">head", "unit",
		">keep", ">ln base", ">ln head", ">d", ">line")
	placed := lists.Filter(m.all, func(c *comparison) bool { return c.first > 0 })
	slices.SortFunc(placed, func(a, b *comparison) int { return a.first - b.first })
	s.moreCount = m.rawLines
	for _, c := range uncompared(blocks, m) {
		if 1+s.moreCount+c.rawLines() > maxRows {
			break
		}
		c.first = s.moreCount + 2
		s.moreCount += c.rawLines()
		placed = append(placed, c)
	}
	if len(placed) == 0 {
		s.add(text("This report lists no values of processes."))
		return s
	}
	for _, c := range placed {
		labels := c.rawLabels()
		s.fit(c.rawCells(labels, 0))
		s.fit(c.rawCells(labels, c.rawLines()-1))
	}
	s.widths[colExperiment] = min(s.widths[colExperiment], maxColumnWidth/2)
	s.more = func(yield func([]cell) bool) {
		for _, c := range placed {
			labels := c.rawLabels()
			for i := range c.rawLines() {
				if !yield(c.rawCells(labels, i)) {
					return
				}
			}
		}
	}
	last := s.moreCount + 1
	s.colour(fmt.Sprintf("A2:%s%d", rawLine, last),
		rule{fmt.Sprintf(`AND($%s2<>"",COUNT($%s2:$%s2)=0)`, rawKeep, rawLogBase, rawLogHead), report.Doubtful})
	s.allow(fmt.Sprintf("%[1]s2:%[1]s%[2]d", rawKeep, last), excelize.DataValidationTypeWhole, 0, 1,
		"Enter 1 to keep this line, or 0 to leave it out.")
	return s
}

// uncompared returns a one-sided comparison for each series of the experiments
// that have measurements but no results.
func uncompared(blocks []report.Block, m *model) []*comparison {
	var found []*comparison
	for i, block := range blocks {
		var stored raw.Measurements
		if block.Raw == nil || block.Raw.Format != raw.Format ||
			slices.ContainsFunc(m.settings, func(s *setting) bool { return s.experiment == block.Experiment || block.Experiment == "" }) ||
			json.Unmarshal(block.Raw.Data, &stored) != nil || stored.Set == nil {
			continue
		}
		for _, row := range stored.Set.Rows {
			for _, series := range row.Series {
				c := &comparison{block: &blocks[i], frozen: "nothing is compared"}
				c.Name, c.Params, c.Metric, c.Unit, c.Base.Arm = row.Name, row.Params, series.Metric.Name, series.Metric.Unit, series.Arm
				for _, p := range series.Processes {
					if len(p.Values) > 0 {
						c.Base.Values, c.Base.Rounds = append(c.Base.Values, p.Mean()), append(c.Base.Rounds, p.Round)
					}
				}
				if c.rawLines() > 0 {
					found = append(found, c)
				}
			}
		}
	}
	return found
}

// rawLabels returns the cells that all of a comparison's lines share.
func (c *comparison) rawLabels() []cell {
	return []cell{text(c.Label()), text(c.Metric), text(c.block.Experiment), text(c.arms()), {}, {}, {}, text(c.Unit), {}, {}, {}, {}, {}}
}

// rawCells returns a comparison's ith line: a round, or one side's process.
func (c *comparison) rawCells(labels []cell, i int) []cell {
	const round, value, keep, logarithm, d, line = 4, 5, 8, 9, 11, 12 // head's columns follow base's
	cells, row := slices.Clone(labels), strconv.Itoa(c.first+i)
	working := func(v float64) cell { return number(v, workingFormat).withLook(workingLook) }
	cells[line] = whole(c.first + i).withLook(workingLook)
	if i < len(c.Base.Rounds) && c.Base.Rounds[i] > 0 {
		cells[round] = whole(c.Base.Rounds[i])
	}
	if c.live() {
		cells[keep] = whole(1).withLook(inputLook)
	}
	if !c.paired() {
		side, values, letter := 0, c.Base.Values, rawBase
		if i >= len(values) {
			side, values, letter, i = 1, c.Head.Values, rawHead, i-len(values)
		}
		cells[value+side] = measured(values[i])
		if c.live() {
			cells[logarithm+side] = working(math.Log(values[i])).withFormula("IF(" + rawKeep + row + "=1,LN(" + letter + row + `),"")`)
		}
		return cells
	}
	base, head := c.Base.Values[i], c.Head.Values[i]
	cells[value], cells[value+1] = measured(base), measured(head)
	if !c.live() {
		return cells
	}
	top, bottom := rawLogBase+row, rawLogHead+row
	ifKept := "IF(" + top + `="","",`
	if c.HigherIsBetter {
		top, bottom = bottom, top
	}
	cells[logarithm] = working(math.Log(base)).
		withFormula("IF(AND(" + rawKeep + row + "=1," + rawRound + row + "<>" + c.setting.cell(roundInput) + "),LN(" + rawBase + row + `),"")`)
	cells[logarithm+1] = working(math.Log(head)).withFormula(ifKept + "LN(" + rawHead + row + "))")
	cells[d] = working(c.logRatio(i)).withFormula(ifKept + top + "-" + bottom + ")")
	return cells
}

// allow restricts what may be typed into cells to a range of numbers.
func (s *sheet) allow(cells string, kind excelize.DataValidationType, low, high float64, message string) {
	s.extras = append(s.extras, func(file *excelize.File) error {
		validation := excelize.NewDataValidation(true)
		validation.SetSqref(cells)
		validation.SetError(excelize.DataValidationErrorStyleStop, "perfnb", message)
		if err := validation.SetRange(low, high, kind, excelize.DataValidationOperatorBetween); err != nil {
			return err
		}
		return file.AddDataValidation(s.name, validation)
	})
}
