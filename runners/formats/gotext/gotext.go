// Package gotext reads and writes the Go benchmark format, which `go test
// -bench` prints and benchstat reads. It also reads `go test -json`.
//
// It does not use golang.org/x/perf/benchfmt, which discards three things that
// matter here: where a process ends, which runs failed, and the printed digits.
package gotext

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

const (
	armKey          = "arm"
	remedyTruncated = "Let the run finish, or copy the whole output."
	remedyFailed    = "Mend the failure and run the benchmarks again."
)

var (
	benchmarkPrefix = []byte("Benchmark")
	configLine      = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(?:[ \t]+(.*))?$`)
	failedTest      = regexp.MustCompile(`--- FAIL: (\S+)`)
	failedProcess   = regexp.MustCompile(`^(?:FAIL(?:$|\t| +\S+ +[\d\[])|panic: |fatal error: |exit status \d|signal: |\*\*\* Test killed)`)
	// incidentalKey and incidentalValue match what a program prints that differs from run to run.
	incidentalKey   = regexp.MustCompile(`(?:^|[-_.])(?:port|pid|seed|addr|address|url|listening|dir|tmp|tmpdir|tempdir|date|time|timestamp|started|elapsed|took|uuid|container|run|debug|info|warn|warning|error)$`)
	incidentalValue = regexp.MustCompile(`\d\d:\d\d:\d\d|:\d{4,5}\b|/tmp/|/var/folders/|\b0x[0-9a-f]{6}|[0-9a-f]{8}-[0-9a-f]{4}-`)
	factNames       = map[string]string{"goos": "OS", "goarch": "Architecture", "cpu": "CPU", "pkg": "Go package"}
)

// configuration is the "key: value" lines in force, and the benchmarks seen
// under them.
type configuration struct {
	pkg, arm   string
	setup      map[string]string
	benchmarks map[string]*benchmark
}

type parser struct {
	out *collect.Builder
	// place follows "line 7" in messages, to name a package in `go test -json`.
	place string
	line  int

	settings       map[string]string
	configurations map[string]*configuration
	current        *configuration // nil after settings change
	metadata       map[string]map[string]string
	// printedKeys holds the keys of "key: value" lines that are a benchmark's own
	// output, and not configuration.
	printedKeys map[string]bool

	benchmarks []*benchmark
	last       *benchmark
	// lastCount is how many consecutive result lines last has had. previousCount is
	// the same for the benchmark before it, and is used to size new slices.
	lastCount, previousCount int
	// started is a benchmark whose name was printed but not yet its result.
	started string
	// pendingAt says where that name was printed, if a result must still follow it.
	pendingAt string
	process   int
	// ran lists the benchmarks with results in this process.
	ran    []*benchmark
	failed bool // this process has been reported
	// lastFailed prevents a second report, since Go names a failed benchmark both
	// with and without its GOMAXPROCS suffix.
	lastFailed string
	fields     [][]byte
	readings   []reading
}

// Parse reads benchmark output. One run of a test binary is one process, so
// `-count 10` gives ten iterations of one process, and runs appended to one
// file give a process each.
//
// A row's name has no "Benchmark" prefix, and its "/key=value" parts are
// parameters. The package, the GOMAXPROCS suffix and other configuration become
// parameters only of benchmarks that would otherwise merge. The metric in ns/op
// is named "time", and the others are named by their units. A benchmark that
// failed is left out and becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	p := &parser{
		settings: map[string]string{}, configurations: map[string]*configuration{},
		metadata: map[string]map[string]string{}, printedKeys: map[string]bool{},
	}
	if text := charset.Decode(data); isEventStream(text) {
		p.out = collect.New("go test -json")
		p.events(text)
	} else {
		p.out = collect.New("Go benchmark text")
		p.text(text)
	}
	p.collect()
	return p.out.Set()
}

func (p *parser) text(text []byte) {
	unfinished := 0 // the number of a last line that has no end
	if !bytes.HasSuffix(text, []byte("\n")) {
		unfinished = 1 + bytes.Count(text, []byte("\n"))
	}
	for number, line := range textfile.Lines(text) {
		p.line = number
		if !p.resultLine(line, number == unfinished) {
			p.otherLine(string(line))
		}
	}
	if p.started != "" {
		p.out.Fail(p.started, "the output is truncated before its result", remedyTruncated)
		p.started = ""
	}
	p.endProcess()
}

func (p *parser) where() string { return strings.TrimSpace(fmt.Sprintf("line %d %s", p.line, p.place)) }

func (p *parser) otherLine(line string) {
	switch test := failedTest.FindStringSubmatch(line); {
	case test != nil:
		p.fail(strings.TrimPrefix(test[1], "Benchmark"))
	case strings.Contains(line, "--- SKIP"):
		p.started = ""
	case failedProcess.MatchString(line):
		p.failProcess(line)
		if strings.HasPrefix(line, "FAIL") && line != "FAIL" {
			p.endProcess()
			p.failed = true // the go command ends with one more FAIL
		}
	case line == "PASS" || strings.HasPrefix(line, "ok  \t") || (strings.HasPrefix(line, "ok ") && p.started == ""):
		p.endProcess()
	case strings.HasPrefix(line, "Unit "):
		p.unitLine(strings.Fields(line))
	default:
		switch m := configLine.FindStringSubmatch(line); {
		case m == nil:
		case m[1] == "goos":
			p.endProcess()
			p.configure(m[1], m[2])
		case factNames[m[1]] == "" && (p.started != "" || p.printedKeys[m[1]]),
			factNames[m[1]] == "" && m[1] != armKey && (incidentalKey.MatchString(m[1]) || incidentalValue.MatchString(m[2])):
			p.printedKeys[m[1]] = true
			p.configure(m[1], "")
		default:
			p.configure(m[1], m[2])
		}
	}
}

func (p *parser) configure(key, value string) {
	const maxKeys = 64
	if _, ok := p.settings[key]; p.settings[key] == value || (!ok && len(p.settings) >= maxKeys && key != packageKey) {
		return
	}
	if p.settings[key] = value; value == "" {
		delete(p.settings, key)
	}
	p.current, p.last = nil, nil
}

func (p *parser) configuration() *configuration {
	if p.current != nil {
		return p.current
	}
	key := measure.ID{Params: p.settings}.Key()
	if p.current = p.configurations[key]; p.current == nil {
		c := &configuration{pkg: p.settings[packageKey], arm: p.settings[armKey], setup: maps.Clone(p.settings), benchmarks: map[string]*benchmark{}}
		delete(c.setup, packageKey)
		delete(c.setup, armKey)
		p.current, p.configurations[key] = c, c
		// Other keys may be anything that a program printed, such as a host's name.
		for _, name := range slices.Sorted(maps.Keys(factNames)) {
			p.out.Fact(factNames[name], p.settings[name])
		}
	}
	return p.current
}

func (p *parser) endProcess() {
	p.reportIncomplete()
	p.process++
	p.started, p.ran, p.failed, p.lastFailed = "", p.ran[:0], false, ""
}

// fail discards what a benchmark measured in this process before it failed.
// Go reports the parents of a failed benchmark too, but they have no results.
func (p *parser) fail(name string) {
	stem, _ := cutSuffix(name)
	for _, b := range slices.Backward(p.ran) {
		if own, _ := cutSuffix(b.name); own != name && own != stem && b.name != name {
			break
		}
		b.discard(p.process)
	}
	if stem != p.lastFailed {
		p.out.FailBenchmark(name, "it failed at "+p.where()+" and that run is left out", remedyFailed)
	}
	p.started, p.failed, p.lastFailed = "", true, stem
}

func (p *parser) failProcess(line string) {
	if p.failed && p.started == "" {
		return
	}
	what := "go test"
	if p.started != "" {
		what = p.started
		if p.last != nil && p.last.name == p.started {
			p.last.discard(p.process)
		}
	}
	p.out.Fail(what, fmt.Sprintf("the run failed at %s (%s), so benchmarks may be missing", p.where(), textfile.Excerpt(strings.Join(strings.Fields(line), " "))), remedyFailed)
	p.started, p.failed = "", true
}

// warnOfSplits names the keys that keep apart the runs of one benchmark, each with a value of its
// own. The format calls them configuration, but a program may have printed them.
func (p *parser) warnOfSplits() {
	if len(p.configurations) < 2 {
		return
	}
	for _, runs := range lists.Group(p.benchmarks, func(b *benchmark) [3]string { return [3]string{b.name, b.config.pkg, b.config.arm} }) {
		// Two may well be a before and an after.
		if len(runs) < 3 || slices.ContainsFunc(runs, func(b *benchmark) bool { return len(b.columns) == 0 || len(b.columns[0].processes) > 1 }) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(runs[0].config.setup)) {
			if factNames[key] == "" && runs[0].config.setup[key] != runs[1].config.setup[key] {
				p.out.Warn("configuration-varies", fmt.Sprintf("The lines that start with %q are taken as configuration, and keep the runs apart.", key+":"),
					"If the program printed them, remove them.")
			}
		}
	}
}

// collect hands the benchmarks to the builder.
func (p *parser) collect() {
	p.warnOfSplits()
	procs, whole := procsSuffixes(p.benchmarks)
	names, suffixes := make([]string, len(p.benchmarks)), make([]string, len(p.benchmarks))
	for i, b := range p.benchmarks {
		if names[i], suffixes[i] = cutSuffix(b.name); !procs[suffixes[i]] || whole[b.name] {
			names[i], suffixes[i] = b.name, "1"
		}
	}
	contexts, metrics := map[[2]string]map[string]string{}, map[string]measure.Metric{}
	var series []measure.Series
	p.out.Grow(len(names))
	for i, id := range identifyAll(names) {
		b := p.benchmarks[i]
		shared := [2]string{b.config.pkg, suffixes[i]}
		if contexts[shared] == nil {
			contexts[shared] = map[string]string{procsKey: suffixes[i]}
			if b.config.pkg != "" {
				contexts[shared][packageKey] = b.config.pkg
			}
			p.out.Fact("GOMAXPROCS", suffixes[i])
		}
		series = series[:0]
		for _, c := range b.columns {
			m, ok := metrics[c.unit]
			if !ok {
				m = describe(c.unit, p.metadata[c.unit])
				metrics[c.unit] = m
			}
			if !m.Exact {
				m.Resolution = c.step
			}
			series = append(series, measure.Series{Metric: m, Arm: b.config.arm, Processes: c.processes})
		}
		collect.ChoosePrimary(series)
		p.out.Add(collect.Key{ID: id, Context: contexts[shared], Setup: b.config.setup}, series...)
	}
}
