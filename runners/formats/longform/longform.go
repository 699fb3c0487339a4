// Package longform reads and writes measurements as a plain table with one row
// for each value: the way in for any other tool, and the way out to data frames.
package longform

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

type reader struct {
	*layout
	table   *grid.Table
	numbers grid.Numbers
	out     *collect.Builder

	all      []*series
	byKey    map[[3]string]*series
	byOrigin map[[4]string]*series
	gaps     []gap
	// spelt holds the spellings of each column of parameters.
	spelt map[int]spellings
}

type series struct {
	measure.Series
	id        measure.ID
	processes map[string]int
	// hasCounts is set once some value stands for several.
	hasCounts bool
}

// Parse reads delimited text or an xlsx workbook. The table needs the columns
// "name" and "value", and may have "unit", "metric", "arm" and "process"; other
// columns are parameters or further metrics.
// Without a process column, a benchmark's values count
// as one process. The manual's page on result files lists every column.
func Parse(data []byte) (*measure.Set, error) {
	table, err := grid.Find(data, isHeader)
	if errors.Is(err, grid.ErrNoHeader) {
		return nil, fmt.Errorf(`%w with the columns "name" and "value"; add one`, err)
	}
	if err != nil {
		return nil, err
	}
	r := &reader{table: table, out: collect.New("long-form table"), byKey: map[[3]string]*series{}, byOrigin: map[[4]string]*series{}, spelt: map[int]spellings{}}
	if r.layout, err = layoutOf(table); err != nil {
		return nil, err
	}
	if err := r.findMeasured(); err != nil {
		return nil, err
	}
	numeric := lists.Map(r.values, func(column valueColumn) int { return column.index })
	r.numbers = table.Numbers("", append([]int{r.at[deviation], r.at[margin]}, numeric...)...)
	for i, row := range table.Rows {
		switch {
		case i == 0 && r.readUnits(row):
		case r.isFooter(row):
			r.out.Warn("row-ignored", fmt.Sprintf("Ignored %s, which looks like a total or a note.", table.Place(row)), "")
		default:
			if err := r.read(row); err != nil {
				return nil, err
			}
		}
	}
	if err := r.addGaps(); err != nil {
		return nil, err
	}
	r.collect()
	return r.out.Set()
}

// readUnits reads a second header row that gives the units, if row is one.
func (r *reader) readUnits(row grid.Row) bool {
	if row.Cell(r.at[name]) != "" || slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }) {
		return false
	}
	for i, column := range r.values {
		r.values[i].unit = cmp.Or(column.unit, strings.Trim(row.Cell(column.index), "()[]"))
	}
	return true
}

// isFooter reports whether row is a total that ends the table, or holds only a note.
func (r *reader) isFooter(row grid.Row) bool {
	first, last := strings.ToLower(row.Cells[0]), r.table.Rows[len(r.table.Rows)-1]
	if row.Number == last.Number && len(r.all) > 0 && (first == "total" || first == "grand total" || first == "average") {
		// A benchmark may really have that name.
		key := r.id(row).Key()
		return row.Cell(r.at[unit]) == "" && !slices.ContainsFunc(r.all, func(s *series) bool { return s.id.Key() == key })
	}
	return strings.Contains(first, " ") && len(r.table.Header) > 2 && strings.Join(row.Cells[1:], "") == ""
}

func (r *reader) id(row grid.Row) measure.ID {
	id := measure.ID{Name: unescapeFormula(row.Cell(r.at[name]))}
	if r.at[name] < 0 {
		id.Name = "benchmark"
	}
	for _, column := range r.params {
		if cell := unescapeFormula(row.Cell(column.index)); cell != "" {
			if id.Params == nil {
				id.Params = map[string]string{}
			}
			if r.spelt[column.index] == nil {
				r.spelt[column.index] = spellings{}
			}
			if !strings.Contains(strings.ToLower(column.name), "version") {
				cell = r.numbers.Ungrouped(cell)
			}
			if !column.declared {
				cell = r.spelt[column.index].first(cell)
			}
			id.Params[column.name] = cell
		}
	}
	return id
}

// spellings maps a column's values to the way in which each was first written.
type spellings map[string]string

// first joins 10000, 10,000 and 10000.0. It keeps fractions apart, since 1.1 and 1.10 may be versions.
func (s spellings) first(cell string) string {
	if s[cell] == "" {
		key := collect.Canonical(cell)
		if strings.Contains(key, ".") {
			key = cell
		}
		s[key] = cmp.Or(s[key], cell)
		s[cell] = s[key]
	}
	return s[cell]
}

func (r *reader) read(row grid.Row) error {
	id := r.id(row)
	switch code := row.Cell(r.at[exitCode]); {
	case row.Cell(r.at[failure]) != "":
		r.readFailure(id, unescapeFormula(row.Cell(r.at[failure])))
		return nil
	case id.Name == "":
		return fmt.Errorf("%s has no name; give every row one, or remove the row", r.table.Place(row))
	case r.at[arm] >= 0 && row.Cell(r.at[arm]) == "" && row.Cell(r.values[0].index) != "":
		return fmt.Errorf("%s has no arm; give every row one, or remove the row", r.table.Place(row))
	case strings.Trim(code, "0.") != "":
		r.out.Fail(id.String(), fmt.Sprintf("its run at %s had exit code %s and is left out", r.table.Place(row), textfile.Excerpt(code)), "Mend the failure and measure again.")
		return nil
	}
	for _, column := range r.values {
		number, err := r.numbers.Read(row, column.index)
		if err != nil {
			return err
		}
		if math.IsNaN(number.Value) {
			r.noteGap(row, column, number)
			continue
		}
		s, factor, err := r.series(id, row, column, number)
		if err != nil {
			return err
		}
		if err := r.add(s, row, column, number, factor); err != nil {
			return err
		}
	}
	return nil
}

// readFailure reads a row that stands for a failure: of one benchmark if it has a name.
func (r *reader) readFailure(id measure.ID, cause string) {
	const remedy = "Mend the failure and measure again."
	if id.Name == "" {
		r.out.Fail("the run", cause, remedy)
	} else {
		r.out.FailBenchmark(id.String(), cause, remedy)
	}
}

// series finds a cell's series, and the factor that converts it to that unit.
func (r *reader) series(id measure.ID, row grid.Row, column valueColumn, number grid.Number) (*series, float64, error) {
	inUnit, err := r.unit(row, column, number)
	if err != nil {
		return nil, 0, err
	}
	called := unescapeFormula(row.Cell(r.at[metric]))
	if only := r.isOnly(column); called == "" || !only {
		called = strings.TrimSpace(called + " " + metricName(column, inUnit, only))
	}
	key := [3]string{id.Key(), called, unescapeFormula(row.Cell(r.at[arm]))}
	s := r.byKey[key]
	if s == nil {
		s = &series{Series: measure.Series{Metric: measure.Metric{Name: called, Unit: inUnit}, Arm: key[2]}, id: id, processes: map[string]int{}}
		if err := r.describe(&s.Metric, row, column); err != nil {
			return nil, 0, err
		}
		r.byKey[key], r.byOrigin[r.origin(id, row, column)], r.all = s, s, append(r.all, s)
	}
	factor, ok := measure.Convert(inUnit, s.Metric.Unit)
	if !ok {
		return nil, 0, fmt.Errorf("%s: the unit %q cannot be converted to %q, which %s has above; correct it, or tell them apart in a \"metric\" column",
			r.table.Place(row), inUnit, s.Metric.Unit, id)
	}
	return s, factor, nil
}

// unit returns the unit of a cell: its own, or else the one in its row or its title.
func (r *reader) unit(row grid.Row, column valueColumn, number grid.Number) (string, error) {
	stated := collect.Unit(unescapeFormula(row.Cell(r.at[unit])))
	if column.secondary || (column.unit != "" && len(r.values) > 1 && column.index != r.values[0].index) {
		stated = ""
	}
	known := collect.IsCost(column.unit) || collect.IsRate(column.unit)
	if factor, _ := measure.Convert(stated, column.unit); number.Unit == "" && stated != "" && known && factor != 1 {
		return "", fmt.Errorf("%s: the unit is %q, but the title %q says otherwise; correct one of them", r.table.Place(row), stated, r.table.Header[column.index])
	}
	return collect.Unit(cmp.Or(number.Unit, stated, column.unit)), nil
}

func (r *reader) add(s *series, row grid.Row, column valueColumn, number grid.Number, factor float64) error {
	if !s.Metric.Exact {
		s.Metric.Resolution = textfile.Finer(s.Metric.Resolution, number.Step*factor)
	}
	which := cells(row, r.processes)
	if row.Cell(r.at[samples]) != "" && len(which) == len(r.processes) && !column.secondary {
		return r.summarize(s, row, number.Value*factor, factor)
	}
	times, err := r.table.Count(row, r.at[count])
	isWarmup, warmupErr := r.flag(row, warmup)
	if err := cmp.Or(err, warmupErr); err != nil {
		return err
	}
	if row.Cell(r.at[count]) == "" {
		times = 1
	}
	index, ok := s.processes[which]
	if !ok {
		index, s.processes[which] = len(s.Processes), len(s.Processes)
		s.Processes = append(s.Processes, measure.Process{})
	}
	switch p := &s.Processes[index]; {
	case isWarmup:
		p.Warmup = append(p.Warmup, number.Value*factor)
	case times > 0:
		p.Values, p.Counts = append(p.Values, number.Value*factor), append(p.Counts, float64(times))
		s.hasCounts = s.hasCounts || times > 1
	}
	return nil
}

// summarize reads a row that stands for several samples.
func (r *reader) summarize(s *series, row grid.Row, mean, factor float64) error {
	if s.Summary != nil {
		return fmt.Errorf("%s is a second mean of one benchmark; number them in a \"process\" column", r.table.Place(row))
	}
	n, err := r.table.Count(row, r.at[samples])
	spread, spreadErr := r.numbers.Read(row, r.at[deviation])
	half, halfErr := r.numbers.Read(row, r.at[margin])
	level, levelErr := r.numbers.Read(row, r.at[confidence])
	// A spread is in the mean's unit unless it has its own.
	scale := func(own string) float64 {
		if ownFactor, ok := measure.Convert(collect.Unit(own), s.Metric.Unit); ok && own != "" {
			return ownFactor
		}
		if own == "%" {
			return mean / 100
		}
		return factor
	}
	s.Summary = collect.Summarize(mean, spread.Value*scale(cmp.Or(spread.Unit, r.deviationUnit)), n)
	if level.Value > 1 {
		level.Value /= 100
	}
	if s.Summary != nil && n > 1 && half.Value >= 0 && level.Value > 0 && level.Value < 1 {
		s.Summary.Error, s.Summary.Confidence = half.Value*scale(half.Unit), level.Value
	}
	return cmp.Or(err, spreadErr, halfErr, levelErr)
}

// warnOfTypos names the rows that differ only as the spellings of one name might.
func (r *reader) warnOfTypos() {
	first := map[string]measure.ID{}
	for _, s := range r.all {
		folded := s.id
		folded.Name = strings.TrimRight(strings.ToLower(norm.NFKC.String(s.id.Name)), ".")
		if other, ok := first[folded.Key()]; !ok {
			first[folded.Key()] = s.id
		} else if other.Name != s.id.Name {
			r.out.Warn("similar-names", fmt.Sprintf("%q and %q are taken as two benchmarks.", other.Name, s.id.Name), "If they are one, write them alike.")
		}
	}
}

func (r *reader) collect() {
	r.warnOfTypos()
	several := false
	for _, benchmark := range lists.Group(r.all, func(s *series) string { return s.id.Key() }) {
		var all []measure.Series
		for _, s := range benchmark {
			s.Processes = slices.DeleteFunc(s.Processes, func(p measure.Process) bool { return len(p.Values) == 0 })
			for i := range s.Processes {
				if several = several || len(s.Processes[i].Values) > 1; !s.hasCounts {
					s.Processes[i].Counts = nil
				}
			}
			all = append(all, s.Series)
		}
		collect.ChoosePrimary(all)
		r.out.Add(collect.Key{ID: benchmark[0].id}, all...)
	}
	if len(r.processes) == 0 && several {
		r.out.Warn("no-process-column", "The table does not say which values came from one process, so each benchmark's values count as one.",
			`Add a "process" column that numbers the runs.`)
	}
	if len(r.table.OtherSheets) > 0 {
		r.out.Warn("other-sheets", fmt.Sprintf("Only the sheet %q was read, not %q.", r.table.Sheet, r.table.OtherSheets),
			`Put the tables on one sheet with an "arm" column, or save each as a file.`)
	}
}
