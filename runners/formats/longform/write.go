package longform

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// formulaStarts are the characters with which a spreadsheet starts a formula,
// and the apostrophe that stops it.
const formulaStarts = "=+-@\t\r'"

// escapeFormula makes text safe to open in a spreadsheet.
func escapeFormula(text string) string {
	if text == "" || !strings.Contains(formulaStarts, text[:1]) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && text[len(text)-1] <= '9' {
		return text
	}
	return "'" + text
}

func unescapeFormula(text string) string {
	if len(text) > 1 && text[0] == '\'' && strings.Contains(formulaStarts, text[1:2]) {
		return text[1:]
	}
	return text
}

// hasEqualValues reports whether a parameter has values, such as 1 and 1.0, that a table would take for one.
func hasEqualValues(rows []measure.Row, name string) bool {
	known := spellings{}
	return slices.ContainsFunc(rows, func(row measure.Row) bool { return known.first(row.Params[name]) != row.Params[name] })
}

// optional returns cells if they are wanted.
func optional(wanted bool, cells ...string) []string {
	if !wanted {
		return nil
	}
	return cells
}

// Write writes a set as CSV with a row for each measured iteration, which
// [Parse] reads back. Warm-up iterations are left out. Text that a spreadsheet
// would run as a formula gets an apostrophe in front.
// Each failure gets a row too, so that what is read back cannot pass without it.
func Write(w io.Writer, set *measure.Set) error {
	rows, failures := collect.Exported(set), set.Failures()
	arms, histograms, summaries := len(set.Arms) > 1, false, false
	names := map[string]string{}
	for _, row := range rows {
		maps.Copy(names, row.Params)
		for _, s := range row.Series {
			summaries = summaries || (len(s.Processes) == 0 && s.Summary != nil)
			histograms = histograms || slices.ContainsFunc(s.Processes, func(p measure.Process) bool { return p.Counts != nil })
		}
	}
	params := slices.Sorted(maps.Keys(names))
	header := []string{"name"}
	for _, title := range params {
		if r, _, _ := classify(title); r != param || hasPrefix(title, paramPrefix) || hasEqualValues(rows, title) {
			title = paramPrefix + title
		}
		header = append(header, escapeFormula(title))
	}
	out := csv.NewWriter(w)
	// The writer keeps its first error for the end.
	header = slices.Concat(header, optional(arms, "arm"), []string{"metric", "process", "iteration", "value", "unit", "better", "primary", "exact", "summed"},
		optional(histograms, "occurrences"), optional(summaries, "samples", "error", "confidence"), optional(len(failures) > 0, titles[failure][0]))
	write := func(parts ...[]string) {
		cells := slices.Concat(parts...)
		_ = out.Write(append(cells, make([]string, len(header)-len(cells))...))
	}
	write(header)
	for _, row := range rows {
		id := append([]string{escapeFormula(row.Name)}, lists.Map(params, func(name string) string { return escapeFormula(row.Params[name]) })...)
		for _, s := range row.Series {
			m := s.Metric
			before := slices.Concat(id, optional(arms, escapeFormula(s.Arm)), []string{escapeFormula(m.Name)})
			after := []string{escapeFormula(m.Unit), direction.Of(m), strconv.FormatBool(m.Primary), strconv.FormatBool(m.Exact), strconv.FormatBool(m.Summed)}
			for i, p := range s.Processes {
				for j, v := range p.Values {
					times := 1.0
					if p.Counts != nil {
						times = p.Counts[j]
					}
					write(before, []string{strconv.Itoa(i + 1), strconv.Itoa(j + 1), format(v)}, after,
						optional(histograms, format(times)), optional(summaries, "", "", ""))
				}
			}
			for range s.Lost {
				write(before, []string{"", "", "NaN"}, after)
			}
			if summary := s.Summary; len(s.Processes) == 0 && summary != nil {
				stated := []string{strconv.Itoa(summary.Samples), "", ""}
				if summary.Confidence > 0 {
					stated[1], stated[2] = format(summary.Error), format(summary.Confidence)
				}
				write(before, []string{"", "", format(summary.Mean)}, after, optional(histograms, ""), stated)
			}
		}
	}
	for _, f := range failures {
		name, cause := collect.Failure(set, f)
		write([]string{escapeFormula(name)}, make([]string, len(header)-2), []string{escapeFormula(cause)})
	}
	out.Flush()
	return out.Error()
}

func format(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
