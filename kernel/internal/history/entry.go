package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
)

const (
	format, version = "perfnb-history", 1
	columns         = "value\treference\tits value\terror\trounds\trow"
	// absent stands in a column for a number that is not known.
	absent = "-"
)

// entry is one file of a history: what one job found at one commit. Its JSON is the file's first line.
type entry struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	revision
	Parent    string    `json:"parent,omitempty"`
	Tag       string    `json:"tag,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Committed time.Time `json:"committed"`
	Recorded  time.Time `json:"recorded"`
	// Flags says what `history run` measured, and References what it paired the commit with, oldest first.
	Flags       string         `json:"flags,omitempty"`
	References  []revision     `json:"references,omitempty"`
	Environment []measure.Fact `json:"environment,omitempty"`
	Failures    []failure      `json:"failures,omitempty"`
	// Count is the number of results, by which a truncated file is known.
	Count int `json:"results"`

	path    string
	results []result
}

// revision is a commit with its depth: how many commits lead to it, or 0 in a shallow clone.
type revision struct {
	Commit string `json:"commit"`
	Depth  int    `json:"depth,omitempty"`
}

// failure is why a row has no result or, without a row, why none has.
type failure struct {
	Row    string `json:"row,omitempty"`
	Reason string `json:"reason"`
}

func (e *entry) failed() bool {
	return slices.ContainsFunc(e.Failures, func(f failure) bool { return f.Row == "" })
}

// result is one line. Its unknown numbers are NaN, as are both values where the code is the reference's own.
type result struct {
	row   *rowMetric
	value float64
	// reference counts the entry's from 1, and is 0 for a value that is not paired.
	reference int
	base      float64
	// stdErr is that of the log ratio, over so many rounds.
	stdErr float64
	rounds int
}

// rowMetric says what a result measures. Without a metric it stands for all of the row's.
type rowMetric struct {
	measure.ID
	Metric measure.Metric `json:"metric,omitzero"`
}

func newRowMetric(id measure.ID, m measure.Metric) *rowMetric {
	m.Resolution = 0 // it differs from run to run
	return &rowMetric{id, m}
}

func (e *entry) marshal() ([]byte, error) {
	e.Format, e.Version, e.Count = format, version, len(e.results)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	text.WriteString(columns + "\n")
	number := func(v float64, digits int) string {
		if math.IsNaN(v) {
			return absent
		}
		return strconv.FormatFloat(v, 'g', digits, 64)
	}
	for _, r := range e.results {
		fmt.Fprintf(&text, "%s\t%d\t%s\t%s\t%d\t", number(r.value, 12), r.reference, number(r.base, 12), number(r.stdErr, 3), r.rounds)
		err = errors.Join(err, encoder.Encode(r.row))
	}
	return text.Bytes(), err
}

func (e *entry) damaged(line int, why any) error {
	return fmt.Errorf("%s: line %d is damaged (%v); restore the file, or delete it and measure its commit again", e.path, line, why)
}

// readEntry reads a file's first line.
func readEntry(path string) (*entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	e := &entry{path: path}
	line, _ := bufio.NewReader(file).ReadBytes('\n') // A short line is refused below.
	switch err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\uFEFF")), e); {
	case e.Version > version:
		return nil, fmt.Errorf("%s is in format %d, and this perfnb reads up to %d; upgrade perfnb", path, e.Version, version)
	case err != nil:
		return nil, e.damaged(1, err)
	case e.Format != format || e.Commit == "":
		return nil, e.damaged(1, "it lacks the format's name or the commit")
	}
	return e, nil
}

// body returns the lines after the first.
func (e *entry) body() ([]byte, error) {
	data, err := os.ReadFile(e.path)
	return withoutHeader(data), err
}

func withoutHeader(data []byte) []byte {
	_, body, _ := bytes.Cut(data, []byte("\n"))
	if bytes.IndexByte(body, '\r') >= 0 { // as git may check it out
		body = bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n"))
	}
	return body
}

// parse passes on each result of a body. Rows holds those already seen, by their text.
func (e *entry) parse(body []byte, rows map[string]*rowMetric, use func(result)) error {
	number, count := 1, 0
	for line := range bytes.Lines(body) {
		if number, line = number+1, bytes.TrimSpace(line); len(line) == 0 || string(line) == columns {
			continue
		}
		var numbers [5]float64
		for i := range numbers {
			var cell []byte
			if cell, line, _ = bytes.Cut(line, []byte("\t")); string(cell) == absent {
				numbers[i] = math.NaN()
			} else if v, err := strconv.ParseFloat(string(cell), 64); err == nil && textfile.Finite(v) {
				numbers[i] = v
			} else {
				return e.damaged(number, fmt.Sprintf("%q is not a number", textfile.Excerpt(string(cell))))
			}
		}
		r := result{rows[string(line)], numbers[0], int(numbers[1]), numbers[2], numbers[3], int(numbers[4])}
		if r.row == nil {
			r.row = &rowMetric{}
			if err := json.Unmarshal(line, r.row); err != nil {
				return e.damaged(number, err)
			}
			rows[string(line)] = r.row
		}
		if !(numbers[1] >= 0 && numbers[1] <= float64(len(e.References))) || r.row.Name == "" || (r.reference == 0 && math.IsNaN(r.value)) {
			return e.damaged(number, "it lacks its name, its value or its reference")
		}
		count++
		use(r)
	}
	if count != e.Count {
		return e.damaged(number, fmt.Sprintf("the file has %d of its %d results", count, e.Count))
	}
	return nil
}
