// Package libtest reads what Rust's built-in harness prints for `cargo bench`, and
// what Criterion prints in its imitation, --output-format bencher.
package libtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

const (
	remedyFailed    = "Mend the failure and run the benchmarks again."
	remedyTruncated = "Let the run finish, and copy the whole output."
)

var (
	target   = regexp.MustCompile(`^(?:Running|Doc-tests) (?:.*[/\\]([^/\\]+)-[0-9a-f]{16})?`)
	opening  = regexp.MustCompile(`^running \d+ tests?$`)
	testLine = regexp.MustCompile(`^test (.+?) +\.\.\.(?: (.*))?$`)
	result   = regexp.MustCompile(`bench: *(\d{1,3}(?:,\d{3})*(?:\.\d+)?|\d+(?:\.\d+)?) (\S+) \(\+/- *[\d,.]+\)(?: = (\d+) MB/s)?`)
	crash    = regexp.MustCompile(`^error: (?:bench failed|could not compile|\d+ targets? failed)`)
)

// binary is one run of a benchmark program.
type binary struct {
	target string
	// names lists all its tests, and rows those with a result.
	names []string
	rows  []measure.Row
}

type parser struct {
	out      *collect.Builder
	binaries []*binary
	current  *binary
	target   string
	// started is a test whose outcome is still to come, after whatever it prints.
	started      string
	open, failed bool
}

// Parse reads the output. A run of a benchmark program is a process, and gives one
// value: the median of its samples. Runs appended to one file give a process each.
func Parse(data []byte) (*measure.Set, error) {
	p := &parser{out: collect.New("libtest output")}
	for number, line := range textfile.Lines(charset.Decode(data)) {
		p.read(number, strings.TrimSpace(string(textfile.Uncommented(line))))
	}
	p.end()
	// Two programs may use one name. Without cargo's own lines, only their lists of tests tell them apart.
	for i, runs := range lists.Group(p.binaries, (*binary).identity) {
		for _, run := range runs {
			key := collect.Key{Setup: map[string]string{"program": strconv.Itoa(i + 1)}}
			if run.target != "" {
				key = collect.Key{Context: map[string]string{"target": run.target}}
			}
			for _, row := range run.rows {
				key.ID = row.ID
				p.out.Add(key, row.Series...)
			}
		}
	}
	return p.out.Set()
}

func (b *binary) identity() string {
	if b.target != "" {
		return b.target
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(b.names))), "\n")
}

func (p *parser) read(number int, line string) {
	switch m := testLine.FindStringSubmatch(line); {
	case m != nil:
		p.abandon()
		if p.current == nil {
			p.current = &binary{target: p.target}
			p.binaries = append(p.binaries, p.current)
		}
		p.started, p.current.names = m[1], append(p.current.names, m[1])
		p.outcome(number, m[2])
	case target.MatchString(line) && (p.started == "" || strings.Contains(line, "target")):
		p.end()
		p.target = target.FindStringSubmatch(line)[1]
	case opening.MatchString(line):
		p.end()
		p.open = true
	case strings.HasPrefix(line, "test result: "):
		p.open = false
		p.end()
	case crash.MatchString(line) && !p.failed:
		p.out.Fail("cargo bench", fmt.Sprintf("it failed at line %d, so benchmarks may be missing", number), remedyFailed)
	case p.started != "":
		p.outcome(number, line)
	}
}

// outcome looks in text for how the test that was started ended.
func (p *parser) outcome(number int, text string) {
	switch m := result.FindStringSubmatch(text); {
	case m != nil:
		row := measure.Row{ID: measure.ID{Name: p.started}, Series: []measure.Series{series(m[1], m[2])}}
		if row.Series[0].Metric.Primary = true; m[3] != "" {
			row.Series = append(row.Series, series(m[3], "MB/s"))
			row.Series[1].Metric.Name = "MB/s"
		}
		p.current.rows = append(p.current.rows, row)
	case strings.HasPrefix(text, "FAILED"):
		p.out.FailBenchmark(p.started, fmt.Sprintf("it failed at line %d", number), remedyFailed)
		p.failed = true
	case text != "ok" && !strings.HasPrefix(text, "ignored"):
		return
	}
	p.started = ""
}

func series(number, unit string) measure.Series {
	value, step, _ := textfile.Decimal(strings.ReplaceAll(number, ",", ""))
	metric := collect.Metric("", strings.Replace(unit, "/iter", "/op", 1))
	metric.Resolution = step
	return measure.Series{Metric: metric, Processes: collect.Single(value)}
}

func (p *parser) abandon() {
	if p.started != "" {
		p.out.Fail(p.started, "its result is truncated or unreadable, and is left out", remedyTruncated)
		p.started, p.open = "", false
	}
}

// end closes the run of a program.
func (p *parser) end() {
	if p.abandon(); p.open {
		p.out.Warn("truncated", `A run ends before its "test result", so it may be truncated and lack benchmarks.`, remedyTruncated)
	}
	p.current, p.open = nil, false
}
