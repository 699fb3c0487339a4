package series

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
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
	// delimiter is that of the table that the column is part of, or 0.
	delimiter rune
	// breaks indexes the numbers that start another process, and gaps those after an empty line.
	breaks, gaps []int
}

// readColumn allows headings above the numbers, but not on consecutive lines: the
// second of two is more likely a first number that is malformed.
func readColumn(text []byte) (column, error) {
	var c column
	var mistake error
	words, headingLine, gap := 0, -1, false
	for number, raw := range textfile.Lines(text) {
		line := strings.Trim(strings.TrimRight(string(raw), ",;\t"), " \t\"")
		if c.numbers != nil && line != "" && (line == c.heading || (line[0] < '0' || line[0] > '9') && runHeading.MatchString(line)) {
			c.breaks = append(c.breaks, len(c.numbers))
			continue
		}
		if c.numbers == nil && runHeading.MatchString(line) {
			continue
		}
		if gap = gap || (line == "" && c.numbers != nil); line == "" || strings.HasPrefix(line, "```") || (line[0] == '#' && !notANumber.MatchString(line)) {
			continue
		}
		if m := entry.FindStringSubmatch(line); m != nil {
			if len(c.numbers) == MaxIterations && c.breaks == nil {
				return c, fmt.Errorf("line %d: %w", number, errTooLong)
			}
			if gap {
				c.gaps, gap = append(c.gaps, len(c.numbers)), false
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
	if err = cmp.Or(err, c.checkSingle()); err != nil {
		return nil, err
	}
	times, unit, err := c.times(unit)
	if err != nil {
		return nil, err
	}
	set, start := newSet("column of times"), 0
	for _, end := range slices.Compact(append(c.breaks, len(times))) {
		if err := add(set, "", unit, measure.Process{Values: times[start:end:end]}); err != nil {
			return nil, err
		}
		start = end
	}
	return set, nil
}

// times returns the numbers, and the unit that they are all in.
func (c *column) times(unit string) ([]float64, string, error) {
	if headedRate.MatchString(c.heading) {
		return nil, "", fmt.Errorf("the heading %q names a throughput, not a time; give 1 divided by each number, under a heading such as \"time (s)\"",
			textfile.Excerpt(c.heading))
	}
	if m := headedUnit.FindStringSubmatch(strings.ToLower(c.heading)); m != nil {
		unit = m[1]
	}
	comma, err := decimalComma(c.numbers, c.delimiter)
	if err != nil || len(c.numbers) == 0 {
		return nil, "", cmp.Or(err, ErrFormat)
	}
	common := cmp.Or(c.units[0], unit)
	if _, isTime := measure.Convert(common, "s"); common != "" && !isTime {
		return nil, "", ErrFormat // a long-form table of rates, perhaps
	}
	times := make([]float64, len(c.numbers))
	for i, number := range c.numbers {
		v, err := parseTime(number, comma)
		if err != nil {
			return nil, "", fmt.Errorf("line %d: %w", c.lines[i], err)
		}
		factor, ok := measure.Convert(cmp.Or(c.units[i], unit), common)
		if !ok {
			return nil, "", fmt.Errorf("line %d: only some of the times have a unit; give one to all or to none", c.lines[i])
		}
		times[i] = v * factor
	}
	return times, common, nil
}

// checkSingle refuses what may be more than one column of one process.
func (c *column) checkSingle() error {
	const minRun = 10
	if runTitle.MatchString(c.heading) || iterationTitle.MatchString(c.heading) || indexTitle.MatchString(c.heading) {
		if counts := lists.Map(c.numbers, func(n string) int { count, _ := wholeNumber(n); return count }); slices.Max(append(counts, 0)) > 0 && (countsIterations(counts) || countsRuns(counts)) {
			return fmt.Errorf(`the column %q only counts, and no other holds times; add one, such as "time (ms)"`, c.heading)
		}
	}
	if n := len(c.gaps); n > 0 && c.breaks == nil && c.gaps[0] >= minRun && len(c.numbers) == (n+1)*c.gaps[0] && c.gaps[n-1] == n*c.gaps[0] {
		return fmt.Errorf(`line %d: empty lines cut the times into equal parts, which may be several processes; start each with a line such as "# run 2", or remove the empty lines`, c.lines[c.gaps[0]])
	}
	if _, second, ok := strings.Cut(c.heading, ","); ok && !loneUnit.MatchString(strings.TrimSpace(second)) &&
		!slices.ContainsFunc(c.numbers, func(n string) bool { return !strings.Contains(n, ",") }) {
		return fmt.Errorf(`the heading %q and the lines under it seem to be two columns; call the one with the times "time (ms)", or the like`, textfile.Excerpt(c.heading))
	}
	// A comma or a space may separate a count from a time.
	var counts []int
	for _, n := range c.numbers {
		count, ok := wholeNumber(n[:max(0, strings.IndexAny(n, ", "))])
		if counts = append(counts, count); !ok {
			return nil
		}
	}
	// Times under a second all start with 0, and one heading stands over one column.
	if countsIterations(counts) || (countsRuns(counts) && counts[len(counts)-1] > 0 && c.heading == "") {
		return fmt.Errorf(`line %d: %q may be one number, or two columns: a count and a time; add a header such as "iteration,time" or "run time", or write the times with a decimal point and no spaces`,
			c.lines[0], c.numbers[0])
	}
	return nil
}
