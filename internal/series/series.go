// Package series reads the times of successive iterations from the plain files
// that warm-up studies keep: the CSV of warmup_stats, a JSON array of arrays,
// a column of numbers, and a table with an iteration on each line.
package series

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
)

// MaxIterations is the most iterations that one process may have.
const MaxIterations = 1_000_000

var errTooLong = fmt.Errorf("a process may have at most %d iterations; time them in batches", MaxIterations)

// ErrFormat is wrapped by the error for a file in none of these formats.
var ErrFormat = errors.New("not a warmup_stats CSV, a JSON array of arrays, a column of times or a table with a column such as \"time (ms)\"")

// Read reads a file, or stdin if path is "-". Its errors name the file.
func Read(path string, stdin io.Reader, unit string) (*measure.Set, error) {
	data, err := textfile.Read(path, stdin)
	name := filepath.Base(path)
	if path == textfile.Stdin {
		name, path = "stdin", "standard input"
	}
	var set *measure.Set
	if err == nil {
		set, err = Parse(data, unit)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	set.Name = name
	for i := range set.Rows {
		set.Rows[i].Name = cmp.Or(set.Rows[i].Name, strings.TrimSuffix(name, filepath.Ext(name)), name)
	}
	return set, nil
}

var (
	jsonNumbers = regexp.MustCompile(`^\[[\s\[\]]*("?[-+.\d]|null|NaN|Infinity|$)`)
	jsonOther   = regexp.MustCompile(`^(\[\s*)?\{`)
)

// Parse reads the series in a file. The unit is that of numbers which state
// none. If it is empty they have none, except that warmup_stats uses seconds.
//
// Rows keep the file's order, so a name may recur. A process's Round is one more
// than the number that the file gives it.
func Parse(data []byte, unit string) (*measure.Set, error) {
	if _, isTime := measure.Convert(unit, "s"); unit != "" && !isTime {
		return nil, fmt.Errorf("%q is not a unit of time; use s, ms, us or ns", unit)
	}
	text := charset.Decode(data)
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("there is nothing in it; it should hold the time of each iteration")
	case jsonNumbers.Match(start):
		return parseJSON(text, unit)
	case jsonOther.Match(start):
		return nil, ErrFormat
	}
	if t, err := findTable(text); err != nil {
		return nil, err
	} else if t != nil {
		return t.parse(unit)
	}
	if delimiter := findDelimiter(text); delimiter != 0 {
		return parseCSV(text, delimiter, cmp.Or(unit, "s"))
	}
	return parseColumn(text, unit)
}

func newSet(source string) *measure.Set {
	return &measure.Set{Source: source, Arms: []measure.Arm{{Name: "base"}}}
}

// add appends a process to the set's last row, or to a new one.
func add(set *measure.Set, name, unit string, p measure.Process) error {
	switch {
	case len(p.Values) == 0:
		return errors.New("the process has no times; remove it")
	case len(p.Values) > MaxIterations:
		return errTooLong
	}
	if len(set.Rows) == 0 || set.Rows[len(set.Rows)-1].Name != name {
		set.Rows = append(set.Rows, measure.Row{ID: measure.ID{Name: name}, Series: []measure.Series{{
			Metric: measure.Metric{Name: "time", Unit: unit, Primary: true}, Arm: set.Arms[0].Name,
		}}})
	}
	s := &set.Rows[len(set.Rows)-1].Series[0]
	s.Processes = append(s.Processes, p)
	return nil
}

func parseJSON(text []byte, unit string) (*measure.Set, error) {
	arrays, err := textfile.JSON[[]json.RawMessage](text)
	if err != nil {
		return nil, err
	}
	var processes [][]json.RawMessage
	for _, array := range arrays {
		if len(array) == 0 || array[0][0] != '[' {
			processes = append(processes, array)
			continue
		}
		for _, item := range array {
			var inner []json.RawMessage
			if json.Unmarshal(item, &inner) != nil {
				return nil, fmt.Errorf("process %d is %s, not an array of times", len(processes), textfile.Excerpt(string(item)))
			}
			processes = append(processes, inner)
		}
	}
	set := newSet("JSON series")
	for i, items := range processes {
		p := measure.Process{Values: make([]float64, len(items))}
		for j, item := range items {
			if p.Values[j], err = parseTime(strings.Trim(string(item), `"`), false); err != nil {
				return nil, fmt.Errorf("process %d, iteration %d: %w", i, j+1, err)
			}
		}
		if err := add(set, "", unit, p); err != nil {
			return nil, fmt.Errorf("process %d: %w", i, err)
		}
	}
	return set, nil
}

var (
	// groupedByCommas and groupedByPoints match numbers with thousands separators.
	groupedByCommas = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	spacing         = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	groupedBySpaces = regexp.MustCompile(`^\d{1,3}([ \x{a0}\x{202f}'’]\d{3})+([.,]\d*)?$`)
)

// decimalComma works out from all of a file's numbers whether its decimal mark
// is a comma. It refuses a file in which 1,234 could be read either way. So could 1.230,
// between semicolons or beside a number that has no decimals.
func decimalComma(numbers []string, delimiter rune) (bool, error) {
	doubtful, pointed, padded, whole := "", "", false, false
	for _, n := range numbers {
		commas, points := strings.Count(n, ","), strings.Count(n, ".")
		switch {
		case commas > 0 && points > 0:
			return strings.LastIndex(n, ",") > strings.LastIndex(n, "."), nil
		case commas > 1 || (points == 1 && !groupedByPoints.MatchString(n)):
			return false, nil
		case points > 1 && groupedByPoints.MatchString(n), commas == 1 && !groupedByCommas.MatchString(n):
			return true, nil
		case commas == 1:
			doubtful = n
		case points == 1:
			pointed, padded = n, padded || strings.HasSuffix(n, "0")
		default:
			whole = whole || (n != "0" && n != "" && len(n) <= 3)
		}
	}
	if pointed != "" && (delimiter == ';' || (padded && whole)) {
		return false, fmt.Errorf("the point in %s may mark decimals or thousands; save the numbers without separators, or give one of them a fourth decimal", pointed)
	}
	if doubtful != "" {
		return false, fmt.Errorf("the comma in %s may mark decimals or thousands; save the numbers with a decimal point and no separators", doubtful)
	}
	return false, nil
}

// parseTime reads a time that may have thousands separators.
func parseTime(text string, decimalComma bool) (float64, error) {
	number, foreign := text, ","
	if decimalComma {
		foreign = "."
	}
	switch {
	case strings.ContainsAny(text, " \u00a0\u202f'’") && groupedBySpaces.MatchString(text):
		number = spacing.Replace(text)
	case !strings.Contains(text, foreign):
	case decimalComma && groupedByPoints.MatchString(text), !decimalComma && groupedByCommas.MatchString(text):
		number = strings.ReplaceAll(text, foreign, "")
	}
	v, _, ok := textfile.Decimal(number)
	if !ok || v < 0 || strings.Contains(number, foreign) {
		return 0, fmt.Errorf("%q is not a time; write a number of 0 or more like the others, or remove it", textfile.Excerpt(text))
	}
	return v, nil
}
