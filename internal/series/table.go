package series

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// line is a line of a table, which has a time on each.
type line struct {
	number int
	cells  []string
	// section counts the headers above it, which joined files repeat.
	section int
}

func (l line) cell(column int) string {
	if column < 0 || column >= len(l.cells) {
		return ""
	}
	return l.cells[column]
}

// table has an iteration on each line.
type table struct {
	layout
	lines     []line
	delimiter rune
}

func split(text string, delimiter rune) (cells []string) {
	if delimiter == ' ' {
		// A unit belongs to what comes before it.
		for _, field := range strings.Fields(text) {
			if n := len(cells); n > 0 && loneUnit.MatchString(field) {
				cells[n-1] += " " + field
			} else {
				cells = append(cells, field)
			}
		}
		return cells
	}
	cells = strings.Split(text, string(delimiter))
	if strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, true, delimiter != '\t'
		cells, _ = reader.Read() // with lazy quotes, any line can be read
	}
	return lists.Map(cells, strings.TrimSpace)
}

// findTable returns nil unless text has several columns, under a header or plainly apart.
func findTable(text []byte) (*table, error) {
	var start []string
	for number, raw := range textfile.Lines(text) {
		if start = append(start, string(raw)); number > 2*preamble {
			break
		}
	}
	for _, delimiter := range ";\t|, " {
		for i, first := range start[:min(len(start), preamble)] {
			if l, ok := layoutOf(split(strings.TrimPrefix(first, "# "), delimiter)); ok && l.fits(start[i+1:], delimiter) {
				return readTable(text, l, i+1, delimiter)
			}
		}
	}
	for _, delimiter := range ";\t, " {
		if l, ok := untitled(start, delimiter); ok {
			return readTable(text, l, 0, delimiter)
		}
	}
	return nil, nil
}

var (
	// runHeading matches a line that starts the times of another process.
	runHeading = regexp.MustCompile(`(?i)^[#=\- ]*(?:run|process|fork|trial|launch)[ #:]*\d+\b[^,;\t|]*$`)
	// errorCell matches a row that starts with a spreadsheet's error, and is no comment.
	errorCell = regexp.MustCompile(`^#(?:[A-Z/0]+[!?]|N/A)[,;\t|]`)
	rule      = regexp.MustCompile(`^[-|:,;" \t]*$`)
)

func isBlank(text string) bool {
	return text == "" || (text[0] == '#' && !errorCell.MatchString(text)) || strings.HasPrefix(text, "```") || (text[0] > '9' || text[0] < '0') && rule.MatchString(text)
}

func readTable(text []byte, l layout, headerLine int, delimiter rune) (*table, error) {
	t, section := &table{layout: l, delimiter: delimiter}, 0
	inQuotes := false
	for number, raw := range textfile.Lines(text) {
		row := strings.TrimPrefix(string(raw), "# ")
		cells := split(row, delimiter)
		switch {
		case inQuotes: // a remark of several lines
			if len(cells) == len(l.header) && entry.MatchString(cells[l.time]) {
				return nil, t.unclosed()
			}
			inQuotes = strings.Count(row, `"`)%2 == 0
		case number <= headerLine:
		case (headerLine > 0 && slices.Equal(cells, l.header)) || (!strings.ContainsAny(row[:min(1, len(row))], "0123456789") && runHeading.MatchString(row) && l.run < 0):
			section++
		case isBlank(string(raw)):
		case delimiter != ' ' && strings.Join(cells[min(len(cells), len(l.header)):], "") != "",
			delimiter == ' ' && len(cells) > len(l.header) && !slices.Contains(l.remarks, len(l.header)-1):
			return nil, fmt.Errorf("line %d has %d cells and the table %d columns; quote any cell that holds %q", number, len(cells), len(l.header), delimiter)
		default:
			t.lines = append(t.lines, line{number, cells, section})
			inQuotes = delimiter != ' ' && strings.Count(row, `"`)%2 == 1 && openQuote.MatchString(row)
		}
	}
	if inQuotes {
		return nil, t.unclosed()
	}
	return t, nil
}

var openQuote = regexp.MustCompile(`[,;\t|]"(?:[^"]|"")*$`)

func (t *table) unclosed() error {
	return fmt.Errorf("line %d opens a quotation mark and does not close it; close it, or remove it", t.lines[len(t.lines)-1].number)
}

func (t *table) parse(unit string) (*measure.Set, error) {
	runs, skips, err := t.runs()
	if err = cmp.Or(t.check(runs), err); err != nil {
		return nil, err
	}
	// The decimal mark and the unit hold for the whole file.
	c := column{heading: t.header[t.time], delimiter: t.delimiter}
	for _, l := range slices.Concat(runs...) {
		m := entry.FindStringSubmatch(l.cell(t.time))
		if m == nil {
			return nil, fmt.Errorf("line %d: %q is not a time; write a number, or remove the line", l.number, textfile.Excerpt(l.cell(t.time)))
		}
		c.numbers, c.lines, c.units = append(c.numbers, m[1]), append(c.lines, l.number), append(c.units, cmp.Or(m[2], l.cell(t.unit)))
	}
	times, unit, err := c.times(unit)
	if err != nil {
		return nil, err
	}
	set := newSet("table of times")
	for _, run := range runs {
		p := measure.Process{Values: times[:len(run):len(run)]}
		if number, err := strconv.ParseUint(run[0].cell(t.run), 10, 30); err == nil && t.lines[len(t.lines)-1].section == 0 && len(runs) > 1 {
			p.Round = int(number) + 1
		}
		if times = times[len(run):]; add(set, run[0].cell(t.name), unit, p) != nil {
			return nil, fmt.Errorf("line %d: %w", run[0].number, errTooLong)
		}
	}
	if skips > 0 {
		set.Warnings = append(set.Warnings, measure.Warning{
			Code:    "skipped-iterations",
			Message: fmt.Sprintf("The file skips iterations, first at line %d. The report counts only those that it lists, so warm-up took longer than it says.", skips),
			Remedy:  "Record every iteration, or equal batches of them.",
		})
	}
	return set, nil
}

// runs divides the lines into processes, each in order. skips is the first line
// whose iteration does not follow the one before, or 0.
func (t *table) runs() (runs [][]line, skips int, err error) {
	for _, l := range t.lines {
		if notANumber.MatchString(l.cell(t.run)) {
			return nil, 0, fmt.Errorf("line %d: %q does not name a run; correct it, or remove the line", l.number, l.cell(t.run))
		}
	}
	groups := lists.Group(t.lines, func(l line) [3]string { return [3]string{l.cell(t.name), l.cell(t.run), strconv.Itoa(l.section)} })
	if t.iteration < 0 {
		return groups, 0, nil
	}
	counts := make(map[int]int, len(t.lines))
	for _, l := range t.lines {
		count, ok := wholeNumber(l.cell(t.iteration))
		if counts[l.number] = count; !ok {
			return nil, 0, fmt.Errorf("line %d: %q is not an iteration's number; correct it, or remove the line", l.number, textfile.Excerpt(l.cell(t.iteration)))
		}
	}
	for _, group := range groups {
		// Another process starts where the count does.
		start := 0
		for i := range group {
			if i+1 == len(group) || (i > start && counts[group[i+1].number] == counts[group[0].number]) {
				runs, start = append(runs, group[start:i+1]), i+1
			}
		}
	}
	for _, run := range runs {
		slices.SortStableFunc(run, func(a, b line) int { return counts[a.number] - counts[b.number] })
		for i := 1; i < len(run); i++ {
			switch step := counts[run[i].number] - counts[run[i-1].number]; {
			case step == 0:
				return nil, 0, fmt.Errorf(`line %d has the same iteration as line %d; number the processes in a column called "run"`, run[i].number, run[i-1].number)
			case step > 1 && skips == 0:
				skips = run[i].number
			}
		}
	}
	return runs, skips, nil
}

var groupedCount = regexp.MustCompile(`^\d{1,3}(?:[,. '’]\d{3})+$`)

func wholeNumber(text string) (int, bool) {
	if len(text) > 4 && groupedCount.MatchString(text) {
		text = strings.NewReplacer(",", "", ".", "").Replace(spacing.Replace(text))
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 40)
	return int(n), err == nil
}

// check refuses a table whose other columns may tell several series apart.
func (t *table) check(runs [][]line) error {
	if len(t.times) > 1 {
		return fmt.Errorf("the columns %q all hold times; keep one, or put them under each other with a column called \"run\"",
			lists.Map(t.times, func(i int) string { return t.header[i] }))
	}
	for _, column := range t.unknown {
		distinct := len(lists.Group(t.lines, func(l line) string { return l.cell(column) }))
		varies := func(run []line) bool {
			return slices.ContainsFunc(run, func(l line) bool { return l.cell(column) != run[0].cell(column) })
		}
		// It is harmless if it never changes, is a measurement, or changes while the iterations count on.
		if distinct <= 1 || 2*distinct > len(t.lines) || (t.iteration >= 0 && slices.ContainsFunc(runs, varies)) {
			continue
		}
		if t.name >= 0 {
			return ErrFormat // a long-form table with a parameter
		}
		return fmt.Errorf(`the column %q may tell several series apart; call it "name" or "run" if it does, and "notes" if not`, t.header[column])
	}
	return nil
}
