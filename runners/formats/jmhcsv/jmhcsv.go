// Package jmhcsv reads the tables that JMH writes with -rf csv and -rf scsv,
// also after a spreadsheet has saved them as text or as xlsx.
package jmhcsv

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/grid"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

var (
	errorTitle = regexp.MustCompile(`^(?:score|mean) error ?(?:\((99[.,]9) ?%\))?`)
	paramTitle = regexp.MustCompile(`(?i)^param:[ _]*(.+)`)
)

// layout holds the numbers of the columns, or -1.
type layout struct {
	name, mode, threads, samples, score, scoreError, unit int
	params                                                map[int]string
	// level is the 99.9 of the header, which shows the decimal mark.
	level string
}

func layoutOf(header []string) layout {
	l := layout{scoreError: -1, params: map[int]string{}}
	titles := lists.Map(header, grid.Title)
	for i, cell := range header {
		if m := errorTitle.FindStringSubmatch(titles[i]); m != nil {
			l.scoreError, l.level = i, m[1]
		} else if m := paramTitle.FindStringSubmatch(cell); m != nil {
			l.params[i] = m[1]
		}
	}
	find := func(title string) int { return slices.Index(titles, title) }
	l.name, l.mode, l.threads, l.samples, l.unit = find("benchmark"), find("mode"), find("threads"), find("samples"), find("unit")
	l.score = max(find("score"), find("mean"))
	return l
}

func isHeader(cells []string) bool {
	l := layoutOf(cells)
	// JMH's level of confidence marks its table even where a column was deleted.
	return min(l.name, l.score, l.scoreError) >= 0 && (l.level != "" || min(l.mode, l.unit) >= 0)
}

// Parse reads a table. It holds no iterations, so each series is a summary.
func Parse(data []byte) (*measure.Set, error) {
	table, err := grid.Find(data, isHeader)
	if errors.Is(err, grid.ErrNoHeader) {
		return nil, fmt.Errorf(`%w with "Benchmark", "Mode", "Score", "Score Error" and "Unit"; use the file as JMH wrote it`, err)
	}
	if err != nil {
		return nil, err
	}
	l := layoutOf(table.Header)
	if min(l.mode, l.unit) < 0 {
		return nil, errors.New(`this is JMH's CSV without its column "Mode" or "Unit", so it does not say what the scores are; use the file as JMH wrote it`)
	}
	numbers := table.Numbers(l.level, l.score, l.scoreError)
	var runs jmhresult.Table
	b := collect.New("JMH CSV")
	for _, row := range table.Rows {
		if row.Cell(l.mode) == "" && row.Cell(l.unit) == "" && (len(row.Cells) > l.unit || row.Cell(l.name) == "" || strings.Contains(row.Cell(l.name), " ")) {
			b.Warn("row-ignored", fmt.Sprintf("Ignored %s, which has no mode and no unit.", table.Place(row)), "")
			continue
		}
		run, result, err := l.read(table, numbers, row)
		if err != nil {
			return nil, err
		}
		runs.Add(run, result)
	}
	jmhresult.Collect(b, runs.Runs)
	return b.Set()
}

func (l *layout) read(table *grid.Table, numbers grid.Numbers, row grid.Row) (jmhresult.Run, *jmhresult.Result, error) {
	name, label, _ := strings.Cut(row.Cell(l.name), ":")
	run := jmhresult.Run{ID: measure.ID{Name: name}, Mode: strings.ToLower(row.Cell(l.mode))}
	unit := row.Cell(l.unit)
	if name == "" || !jmhresult.IsMode(run.Mode) || unit == "" || (label == "" && !jmhresult.IsPrimaryUnit(unit)) {
		return run, nil, fmt.Errorf("%s is truncated, or lacks a benchmark, a known mode or a unit: %q; use the whole file as JMH wrote it",
			table.Place(row), textfile.Excerpt(strings.Join(row.Cells, ",")))
	}
	for column, param := range l.params {
		if value := row.Cell(column); value != "" {
			if run.Params == nil {
				run.Params = map[string]string{}
			}
			run.Params[param] = value
		}
	}
	score, scoreErr := numbers.Read(row, l.score)
	margin, marginErr := numbers.Read(row, l.scoreError)
	samples, samplesErr := table.Count(row, l.samples)
	threads, threadsErr := table.Count(row, l.threads)
	if threads > 0 {
		run.Threads = strconv.Itoa(threads)
	}
	// JMH prints six decimals, but a spreadsheet drops trailing zeros.
	const step = 1e-6
	result := &jmhresult.Result{
		Label: jmhresult.Label(name, label), Unit: unit, Step: step,
		Summary: jmhresult.Summarize(score.Value, margin.Value, samples),
	}
	return run, result, cmp.Or(scoreErr, marginErr, samplesErr, threadsErr)
}
