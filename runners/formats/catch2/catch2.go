// Package catch2 reads the benchmarks in the report of Catch2's XML reporter.
package catch2

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

const remedy = "Mend the failure and run the benchmarks again."

// scope is a run, a group (in version 2), a test case or a section.
type scope struct {
	Name       string      `xml:"name,attr"`
	Groups     []scope     `xml:"Group"`
	Cases      []scope     `xml:"TestCase"`
	Sections   []scope     `xml:"Section"`
	Benchmarks []benchmark `xml:"BenchmarkResults"`
	Result     struct {
		Success string `xml:"success,attr"`
	} `xml:"OverallResult"`
}

type benchmark struct {
	Name      string    `xml:"name,attr"`
	Samples   int       `xml:"samples,attr"`
	Mean      *estimate `xml:"mean"`
	Deviation *estimate `xml:"standardDeviation"`
	Failed    struct {
		Message string `xml:"message,attr"`
	} `xml:"failed"`
}

// estimate is in nanoseconds.
type estimate struct {
	Value string `xml:"value,attr"`
}

func (e *estimate) value() float64 {
	if e != nil {
		if value, _, ok := textfile.Decimal(e.Value); ok {
			return value
		}
	}
	return math.NaN()
}

type reader struct {
	out         *collect.Builder
	occurrences collect.Occurrences
}

// Parse reads a report, which is one process and holds only means and standard
// deviations. A row's name is its test case, its sections and its benchmark, joined
// by slashes. A benchmark or a test case that failed becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	decoder := xml.NewDecoder(bytes.NewReader(charset.Decode(data)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	decoder.Strict = false // The benchmarks' own output comes between the elements.
	r := reader{out: collect.New("Catch2 XML")}
	for {
		var run scope
		if err := decoder.Decode(&run); errors.Is(err, io.EOF) {
			return r.out.Set()
		} else if err != nil {
			return nil, fmt.Errorf("the XML is truncated or damaged (%w); let the run finish, and write it to a file of its own with --out", err)
		}
		r.occurrences = collect.Occurrences{}
		for _, group := range append(run.Groups, run) {
			for _, test := range group.Cases {
				if failed := r.read(test, ""); !failed && test.Result.Success == "false" {
					r.out.Fail(test.Name, "the test case failed, so benchmarks may be missing", remedy)
				}
			}
		}
	}
}

// read adds the benchmarks of a scope, and reports whether one of them failed.
func (r *reader) read(s scope, path string) (failed bool) {
	path += strings.TrimSpace(s.Name) + "/"
	for _, b := range s.Benchmarks {
		name := path + b.Name
		key := collect.Key{ID: measure.ID{Name: name}, Setup: r.occurrences.Next(name)}
		if b.Mean == nil {
			r.out.FailBenchmark(name, strings.TrimSuffix("it failed: "+textfile.Excerpt(b.Failed.Message), ": "), remedy)
			failed = true
			continue
		}
		deviation := b.Deviation.value()
		if deviation == 0 { // as --benchmark-no-analysis leaves it
			deviation = math.NaN()
		}
		r.out.Add(key, collect.Timed("ns", b.Mean.value(), deviation, b.Samples))
	}
	for _, section := range s.Sections {
		failed = r.read(section, path) || failed
	}
	return failed
}
