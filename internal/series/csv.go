package series

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// preamble is how many lines of titles and headers may precede the data.
const preamble = 20

// dataRow matches the start of a warmup_stats row: a process number, a name
// that is more than a number, and a time.
var dataRow = regexp.MustCompile(`^[ "]*\d+[ "]*([,;\t|]) *(?:"[^"]*"|[^,;\t|]*[^\d\s.,;|][^,;\t|]*) *([,;\t|])[ "]*[\d.]`)

// header matches the start of its header, which settles the format even if a
// benchmark's name is a number.
var header = regexp.MustCompile(`(?i)^[ "]*process[\w ]*"? *([,;\t|])[ "]*bench[\w ]*"? *([,;\t|])`)

// findDelimiter returns the delimiter of a warmup_stats file, or 0 for any other.
func findDelimiter(text []byte) rune {
	for number, line := range textfile.Lines(text) {
		for _, pattern := range []*regexp.Regexp{header, dataRow} {
			if m := pattern.FindSubmatch(line); m != nil && m[1][0] == m[2][0] {
				return rune(m[1][0])
			}
		}
		if number > preamble {
			break
		}
	}
	return 0
}

// record is one process's line.
type record struct {
	line, process int
	name          string
	times         []string
}

func readRecords(text []byte, delimiter rune) ([]record, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = delimiter, '#', -1
	reader.LazyQuotes, reader.TrimLeadingSpace = true, delimiter != '\t'
	var records []record
	inData := false
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if len(fields) == 0 || strings.HasPrefix(fields[0], "```") {
			continue
		}
		line, _ := reader.FieldPos(0)
		process, err := strconv.ParseUint(strings.TrimSuffix(fields[0], ".0"), 10, 30)
		switch {
		case err == nil && len(fields) > 1:
			records, inData = append(records, record{line, int(process), fields[1], fields[2:]}), true
		case len(fields) > 2 && header.MatchString(strings.Join(fields[:3], ",")):
			// Joined files repeat the header. One that names its columns is another table.
			if _, err := strconv.ParseFloat(fields[len(fields)-1], 64); err != nil && len(fields) <= preamble {
				return nil, fmt.Errorf("line %d: the columns after the benchmark must be iterations, headed 0, 1, 2 and so on; "+
					"put each process on one line", line)
			}
			inData = true
		case inData:
			return nil, fmt.Errorf("line %d: %q is not a process number; each line needs that, a benchmark's name and its times",
				line, textfile.Excerpt(fields[0]))
		}
	}
}

func parseCSV(text []byte, delimiter rune, unit string) (*measure.Set, error) {
	records, err := readRecords(text, delimiter)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errors.New("it has a header but no processes")
	}
	comma, err := decimalComma(slices.Concat(lists.Map(records, func(r record) []string { return r.times })...), delimiter)
	if err != nil {
		return nil, err
	}
	set, seen := newSet("warmup_stats CSV"), map[string]int{}
	for _, r := range records {
		key := fmt.Sprint(r.process, " of ", r.name)
		if before := seen[key]; before > 0 {
			return nil, fmt.Errorf("line %d: process %s is on line %d too; give each process one line and its own number", r.line, key, before)
		}
		seen[key] = r.line
		if gap := slices.Index(r.times, ""); gap >= 0 {
			return nil, fmt.Errorf("line %d: iteration %d is empty; fill it in, or end the line there", r.line, gap+1)
		}
		p := measure.Process{Round: r.process + 1, Values: make([]float64, len(r.times))}
		for i, field := range r.times {
			if p.Values[i], err = parseTime(field, comma); err != nil {
				return nil, fmt.Errorf("line %d, iteration %d: %w", r.line, i+1, err)
			}
		}
		if err := add(set, r.name, unit, p); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return set, nil
}
