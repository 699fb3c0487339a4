package series

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// layout says where a table keeps what. A column that it lacks is -1.
type layout struct {
	header                           []string
	name, run, iteration, time, unit int
	// times lists every column that could be the time.
	times, remarks, unknown []int
}

func titles(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:` + words + `)(?:[ _]?(?:id|no\.?|num|number|idx|index|#))?$`)
}

var (
	nameTitle      = titles(`name|bench(?:mark)?(?:[ _]name)?|test|case|scenario|workload|command`)
	runTitle       = titles(`run|process|process[ _]exec|fork|launch|trial|round|pid`)
	iterationTitle = titles(`iterations?|iter|i|step|sample|batch|rep|repetition|call|request`)
	indexTitle     = titles(`index|idx|no\.?|#|unnamed: 0`)
	unitTitle      = titles(`units?`)
	remarkTitle    = titles(`notes?|remarks?|comments?|phase|date|timestamp|`)
	// longFormTitle matches the columns that only the reader of long-form tables knows.
	longFormTitle = titles(`arm|metric|warm-?up|exit[ _](?:code|status)|run[ _]failure|better|occurrences|samples|param:.*`)
	timeTitle     = regexp.MustCompile(`(?i)(?:^|[ _])(?:times?|duration|elapsed|latency|runtime|value|score|nanos|millis|micros)(?:$|[ _(\[])`)
	loneUnit      = regexp.MustCompile(`(?i)^[(\[]?(?:[nuµμm]?s|sec)(?:/op)?[)\]]?$`)
)

// layoutOf reads cells as a header, and reports whether they are one.
func layoutOf(cells []string) (layout, bool) {
	l := layout{header: cells, name: -1, run: -1, iteration: -1, time: -1, unit: -1}
	index := -1
	for i, cell := range cells {
		switch {
		case entry.MatchString(cell) || longFormTitle.MatchString(cell):
			return l, false
		case l.name < 0 && nameTitle.MatchString(cell):
			l.name = i
		case l.run < 0 && runTitle.MatchString(cell):
			l.run = i
		case l.iteration < 0 && iterationTitle.MatchString(cell):
			l.iteration = i
		case indexTitle.MatchString(cell):
			index, l.remarks = i, append(l.remarks, i)
		case unitTitle.MatchString(cell):
			l.unit = i
		case remarkTitle.MatchString(cell):
			l.remarks = append(l.remarks, i)
		case timeTitle.MatchString(cell) || headedUnit.MatchString(strings.ToLower(cell)) || headedRate.MatchString(cell):
			l.times = append(l.times, i)
		default:
			l.unknown = append(l.unknown, i)
		}
	}
	if l.iteration < 0 && l.run < 0 && l.name < 0 {
		l.iteration = index
	}
	if times := lists.Filter(l.times, func(i int) bool { return !headedRate.MatchString(cells[i]) }); times != nil {
		l.times = times
	}
	if len(l.times) == 0 && len(l.unknown) == 1 && (l.iteration >= 0 || l.run >= 0) {
		l.times, l.unknown = l.unknown, nil
	}
	if len(l.times) == 0 || len(cells) < 2 {
		return l, false
	}
	if l.time = l.times[0]; l.name >= 0 && (len(l.times) > 1 || headedRate.MatchString(cells[l.time])) {
		return l, false // a long-form table, with several metrics or a rate
	}
	// "time, ms" is one title.
	return l, len(cells) > 2 || l.time > 0 || !loneUnit.MatchString(cells[1])
}

// fits reports whether the first of some lines that holds anything is a row of the table. A
// heading of several words would otherwise pass for several titles.
func (l layout) fits(lines []string, delimiter rune) bool {
	at := slices.IndexFunc(lines, func(text string) bool { return !isBlank(text) })
	if at < 0 {
		return false
	}
	row := line{cells: split(lines[at], delimiter)}
	if delimiter == ' ' && len(row.cells) < len(l.header)-len(l.remarks) {
		return false
	}
	if delimiter != ' ' && len(row.cells) == len(l.header) && (l.run >= 0 || l.iteration >= 0 || row.cell(l.time) == "") {
		return true
	}
	time := row.cell(l.time)
	return (entry.MatchString(time) || notANumber.MatchString(time)) && (delimiter != ' ' || len(row.cells) > 1)
}

// untitled returns the layout of lines that have no header, and hold a count and a time
// or two counts and a time. It leaves out lines that could each be one number.
func untitled(lines []string, delimiter rune) (l layout, ok bool) {
	lines = lists.Filter(lines, func(text string) bool { return !isBlank(text) })
	if len(lines) < 3 || !slices.ContainsFunc(lines, func(text string) bool { return !isOneNumber(text) }) {
		return l, false
	}
	width := len(split(lines[0], delimiter))
	if width != 2 && width != 3 {
		return l, false
	}
	counts := make([][]int, width-1)
	for _, text := range lines {
		cells := split(text, delimiter)
		if len(cells) != width || !entry.MatchString(cells[width-1]) {
			return l, false
		}
		for i := range counts {
			n, isWhole := wholeNumber(cells[i])
			if counts[i] = append(counts[i], n); !isWhole {
				return l, false
			}
		}
	}
	l = layout{header: make([]string, width), name: -1, run: -1, iteration: -1, time: width - 1, unit: -1}
	if countsIterations(counts[width-2]) {
		l.iteration, l.run = width-2, width-3
		return l, width == 2 || slices.IsSorted(counts[0])
	}
	l.run = 0
	return l, width == 2 && countsRuns(counts[0])
}

func isOneNumber(text string) bool {
	m := entry.FindStringSubmatch(strings.Trim(text, " \t\",;"))
	if m == nil {
		return false
	}
	_, withPoint := parseTime(m[1], false)
	_, withComma := parseTime(m[1], true)
	return withPoint == nil || withComma == nil
}

// countsIterations reports whether numbers rise, except where they start again.
func countsIterations(numbers []int) bool {
	for i := 1; i < len(numbers); i++ {
		if restarts := i > 2 && numbers[i] == numbers[0] && numbers[i-1] > numbers[i-2] && numbers[i-2] > numbers[0]; numbers[i] <= numbers[i-1] && !restarts {
			return false
		}
	}
	return len(numbers) > 2
}

// countsRuns reports whether numbers start at 0 or 1, and rise by one now and then.
func countsRuns(numbers []int) bool {
	for i := 1; i < len(numbers); i++ {
		if step := numbers[i] - numbers[i-1]; step != 0 && step != 1 {
			return false
		}
	}
	return len(numbers) > 2 && numbers[0] <= 1
}
