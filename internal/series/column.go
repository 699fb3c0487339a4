package series

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
)

var (
	// entry matches a line of a column: a number, and perhaps its unit.
	entry = regexp.MustCompile(`^([-+]?[\d.,](?:[\d.,'’]|[ \x{202f}]\d{3})*(?:[eE][-+]?\d+)?) *((?:[nuµμm]?s|sec)(?:/op)?)?$`)
	// notANumber matches what programs and spreadsheets write in a number's place.
	notANumber = regexp.MustCompile(`^(#[A-Z/0]+[!?]|(?i:#?n/?a|[-+]?(nan|inf|infinity)|null|none))$`)
	// headedUnit matches a heading that ends in a unit, such as "time (ms)".
	headedUnit = regexp.MustCompile(`(?:^|[ _(\[])((?:[nuµμm]?s|seconds)(?:/op)?)[)\]]?$`)
	// headedRate matches a heading over throughputs, whose curve is upside down.
	headedRate = regexp.MustCompile(`(?i)throughput|(?:(?:ops?|req|s|b)/|[ _]per[ _])(?:[nuµμm]?s|sec|second|min|minute)[)\]]?$|(?:^|[ _(\[])[fqrt]ps[)\]]?$`)
)

// column is the lines of a file that holds one number on each.
type column struct {
	numbers []string
	// lines and units hold the line and the unit of each number.
	lines   []int
	units   []string
	heading string
}

// readColumn allows headings above the numbers, but not on consecutive lines: the
// second of two is more likely a first number that is malformed.
func readColumn(text []byte) (column, error) {
	var c column
	var mistake error
	words, headingLine := 0, -1
	for number, raw := range textfile.Lines(text) {
		line := strings.Trim(strings.TrimRight(string(raw), ",;\t"), " \t\"")
		if line == "" || strings.HasPrefix(line, "```") || (line[0] == '#' && !notANumber.MatchString(line)) {
			continue
		}
		if m := entry.FindStringSubmatch(line); m != nil {
			if len(c.numbers) == MaxIterations {
				return c, fmt.Errorf("line %d: a process may have at most %d iterations; time them in batches", number, MaxIterations)
			}
			c.numbers, c.lines, c.units = append(c.numbers, m[1]), append(c.lines, number), append(c.units, m[2])
			continue
		}
		if words++; words > len(c.numbers)+preamble {
			return c, ErrFormat
		}
		if c.numbers == nil && number > headingLine+1 && !notANumber.MatchString(line) {
			c.heading, headingLine = line, number
		} else if mistake == nil {
			mistake = fmt.Errorf("line %d: %q is not a time; put one number on each line, or start the line with #", number, textfile.Excerpt(line))
		}
	}
	if c.numbers == nil || words > len(c.numbers) {
		return c, ErrFormat
	}
	return c, mistake
}

func parseColumn(text []byte, unit string) (*measure.Set, error) {
	c, err := readColumn(text)
	if err != nil {
		return nil, err
	}
	if numbered(c.numbers) {
		return nil, fmt.Errorf("line %d: %s looks like an iteration's number and its time; keep only the column of times", c.lines[0], c.numbers[0])
	}
	if headedRate.MatchString(c.heading) {
		return nil, fmt.Errorf("the heading %q names a throughput, not a time; give 1 divided by each number, under a heading such as \"time (s)\"",
			textfile.Excerpt(c.heading))
	}
	if m := headedUnit.FindStringSubmatch(strings.ToLower(c.heading)); m != nil {
		unit = m[1]
	}
	comma, err := decimalComma(c.numbers)
	if err != nil {
		return nil, err
	}
	common := cmp.Or(c.units[0], unit)
	p := measure.Process{Values: make([]float64, len(c.numbers))}
	for i, number := range c.numbers {
		v, err := parseTime(number, comma)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", c.lines[i], err)
		}
		factor, ok := measure.Convert(cmp.Or(c.units[i], unit), common)
		if !ok {
			return nil, fmt.Errorf("line %d: only some of the times have a unit; give one to all or to none", c.lines[i])
		}
		p.Values[i] = v * factor
	}
	set := newSet("column of times")
	return set, add(set, "", common, p)
}

// numbered reports whether what reads as decimal commas is really two columns,
// of which the first counts the lines.
func numbered(numbers []string) bool {
	first := 0
	for i, n := range numbers {
		before, _, found := strings.Cut(n, ",")
		count, err := strconv.Atoi(before)
		if i == 0 {
			first = count
		}
		if !found || err != nil || first > 1 || count != first+i {
			return false
		}
	}
	return len(numbers) > 2
}
