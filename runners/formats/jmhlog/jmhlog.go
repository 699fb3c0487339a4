// Package jmhlog reads what JMH prints: a whole console log, or just the summary
// table at its end.
package jmhlog

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

var (
	iterationStart = regexp.MustCompile(`^(# Warmup )?Iteration +(\d+):(.*)`)
	resultHeading  = regexp.MustCompile(`^(?:Result(?: "[^"]*")? ?|Secondary result "([^"]*)"):(.*)`)
	failureMark    = regexp.MustCompile(`<failure>|<forked VM failed.*>|<failed to invoke the VM.*>|<host VM has been interrupted.*>`)
	paramName      = regexp.MustCompile(`(?:^|, )([\pL_$][\pL\d_$]*) = `)
	modes          = map[string]string{"Throughput": "thrpt", "Average": "avgt", "Sampling": "sample", "Single": "ss"}
)

// awaited is a score that was announced. It may come some lines later, after
// whatever the benchmark printed.
type awaited int

const (
	nothing awaited = iota
	warmupScore
	measuredScore
	secondaryScores
	finalScore
	exception
)

type parser struct {
	out  *collect.Builder
	line int

	header     jmhresult.Run // from the latest "# ..." lines
	announced  bool          // header names a benchmark that has not started
	current    *benchmark
	warmupFork bool
	awaiting   awaited
	label      string // of the awaited final score
	samples    int    // the awaited final score's count, in sample mode
	running    bool   // no "# Run complete" has followed the latest benchmark

	logged  []*benchmark // since the last table
	table   jmhresult.Table
	columns []column
	inTable bool
	runs    []*jmhresult.Run

	warnedDigits, warnedTable bool
}

// Parse reads a log or a table. Each fork is a process, with its warm-up
// iterations in [measure.Process.Warmup]; warm-up forks are discarded. A table
// alone gives summaries without processes. A benchmark that threw or was cut
// short is left out and becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	p := &parser{out: collect.New("JMH log")}
	for number, line := range textfile.Lines(charset.Decode(data)) {
		p.line = number
		p.read(string(line))
	}
	p.finish()
	if p.announced {
		p.out.Fail(p.header.String(), "the log is truncated before its first fork", "Let the run finish, or copy the whole log.")
	} else if p.running {
		p.out.Warn("truncated", `The log ends before "# Run complete", so it may be truncated and lack benchmarks.`, "Let the run finish, or copy the whole log.")
	}
	onlyTable := len(p.runs) == 0
	p.reconcile()
	jmhresult.Collect(p.out, p.runs)
	set, err := p.out.Set()
	if err == nil && onlyTable {
		set.Source = "JMH table"
	}
	return set, err
}

func (p *parser) read(line string) {
	trimmed := strings.TrimSpace(line)
	if trimmed == "" {
		if p.awaiting == secondaryScores {
			p.awaiting = nothing
		}
		return
	}
	if m := iterationStart.FindStringSubmatch(trimmed); m != nil {
		p.startIteration(m[1] != "", m[2] == "1")
		line = m[3]
	} else if rest, ok := strings.CutPrefix(trimmed, "# "); ok && p.comment(rest) {
		return
	} else if m := resultHeading.FindStringSubmatch(trimmed); m != nil && p.startResult(m[1], m[2]) {
		line = m[2]
	}
	if strings.Contains(line, "<") && p.current != nil && p.current.failure == "" {
		if mark := failureMark.FindString(line); mark != "" {
			p.current.failure = fmt.Sprintf("it failed at line %d", p.line)
			if p.awaiting = exception; mark != "<failure>" {
				p.score(strings.Trim(mark, "<>"))
			}
			return
		}
	}
	if (p.awaiting == nothing || p.awaiting == finalScore) && p.tableLine(line) {
		return
	}
	p.score(line)
}

// comment reads a line that starts with "# ", and reports whether it was JMH's.
func (p *parser) comment(line string) bool {
	name, value, _ := strings.Cut(line, ": ")
	first, _, _ := strings.Cut(value, " ")
	switch name {
	case "JMH version":
		p.out.Fact("JMH", first)
	case "VM version":
		parts := strings.Split(value, ", ")
		p.header.JDK = strings.TrimPrefix(parts[0], "JDK ")
		if len(parts) > 2 {
			p.out.Fact("JVM", parts[1])
		}
	case "VM options":
		p.header.Options = strings.TrimPrefix(value, "<none>")
	case "Measurement": // such as "5 iterations, 10 s each"
		_, each, _ := strings.Cut(value, ", ")
		p.header.IterationTime, _, _ = strings.Cut(each, " each")
	case "Threads":
		p.header.Threads = first
	case "Benchmark mode":
		p.header.Mode = modes[strings.TrimSuffix(first, ",")]
	case "Benchmark":
		if p.inTable {
			p.finish()
			p.reconcile()
		}
		p.header.ID = measure.ID{Name: value}
		p.announced, p.running, p.inTable = true, true, false
	case "Parameters":
		p.header.Params = textfile.Pairs(strings.TrimSuffix(strings.TrimPrefix(value, "("), ")"), paramName)
	case "Fork", "Warmup Fork":
		p.startFork(name == "Warmup Fork", first)
	case "Run complete. Total time":
		p.finish()
		p.running = false
	case "*** WARNING":
		if strings.Contains(value, "VM is") {
			p.out.Warn("unsupported-vm", "JMH warned: "+textfile.Excerpt(value), "Confirm the result on a JVM that JMH supports.")
		}
	default:
		if version, ok := strings.CutPrefix(name, "JMH "); ok {
			p.out.Fact("JMH", strings.Split(version, " ")[0])
		}
		return false
	}
	return true
}

func (p *parser) startFork(warmup bool, number string) {
	if p.header.Name == "" || p.header.Mode == "" {
		return
	}
	// Old versions repeat the header before every fork.
	b := p.current
	if b == nil || b.finished || b.Key() != p.header.Key() || b.Mode != p.header.Mode || (p.announced && number == "1" && len(b.iterations) > 0) {
		p.finish()
		b = &benchmark{Run: p.header, labels: map[string]*jmhresult.Result{}}
		b.result("", "") // The primary result comes first.
		p.current = b
	}
	if !warmup {
		b.iterations = append(b.iterations, 0)
	}
	if strings.HasPrefix(number, "N/A") {
		jmhresult.WarnNotForked(p.out)
	}
	p.warmupFork, p.announced, p.awaiting = warmup, false, nothing
}

func (p *parser) startIteration(warmup, first bool) {
	if p.announced { // some versions name the fork before the benchmark
		p.startFork(false, "")
	}
	b := p.current
	switch {
	case b == nil || b.finished || p.warmupFork:
		p.awaiting = nothing
	case warmup:
		if first { // bulk warm-up runs other benchmarks first
			b.fork(b.Results[0]).Warmup = nil
		}
		p.awaiting = warmupScore
	default:
		p.awaiting = measuredScore
	}
}

func (p *parser) startResult(secondary, rest string) bool {
	b := p.current
	// A benchmark's own "Result: 42" is no heading.
	own := rest != "" && (p.awaiting == warmupScore || p.awaiting == measuredScore || !resultScore.MatchString(rest))
	if b == nil || own || (b.finished && secondary == "") {
		return false
	}
	if _, label, ok := strings.Cut(secondary, ":"); ok {
		secondary = label
	}
	b.finished = true
	p.awaiting, p.label, p.samples = finalScore, jmhresult.Label(b.Name, secondary), 0
	return true
}

// score looks in a line for what is awaited.
func (p *parser) score(line string) {
	b := p.current
	switch p.awaiting {
	case warmupScore, measuredScore:
		m := iterationScore.FindStringSubmatch(line)
		if m == nil {
			m = oldSampleScore.FindStringSubmatch(line)
		}
		// Only single shots were ever printed without "/op".
		if m == nil || (b.Mode != "ss" && !strings.Contains(m[3], "/")) {
			return
		}
		score, warmup := read(m[1]), p.awaiting == warmupScore
		b.record("", m[3], score, warmup)
		if p.awaiting = nothing; !warmup {
			p.awaiting = secondaryScores
			p.checkDigits(b.ID, score)
		}
	case secondaryScores:
		if m := secondaryScore.FindStringSubmatch(line); m != nil {
			if label := jmhresult.Label(b.Name, m[1]); label != "" {
				b.record(label, m[4], read(m[2]), false)
			}
		}
	case finalScore:
		if count, ok := strings.CutPrefix(strings.TrimSpace(line), "N = "); ok {
			p.samples, _ = strconv.Atoi(count)
		} else if m := resultScore.FindStringSubmatch(line); m != nil {
			r, mean := b.result(p.label, m[3]), read(m[1])
			r.Summary, r.Step = jmhresult.Summarize(mean.value, read(m[2]).value, cmp.Or(p.samples, b.samples(r))), max(r.Step, mean.step)
			p.awaiting = nothing
		}
	case exception:
		b.failure += " (" + textfile.Excerpt(strings.TrimSpace(line)) + ")"
		p.awaiting = nothing
	}
}

func (p *parser) checkDigits(id measure.ID, score reading) {
	if score.approximate && !p.warnedDigits {
		p.warnedDigits = true
		p.out.Warn("approximate", fmt.Sprintf("JMH printed only the order of magnitude of some scores, such as that of %s.", id),
			"Use a smaller time unit (-tu ns), or JMH's -rf json, which keeps every digit.")
	}
}

// finish ends the benchmark in progress.
func (p *parser) finish() {
	b := p.current
	if b == nil {
		return
	}
	p.current, p.awaiting = nil, nothing
	p.logged = append(p.logged, b)
	switch {
	case b.failure != "":
		p.out.FailBenchmark(b.String(), b.failure+" and is left out", "Mend the benchmark and run it again.")
	case !b.finished:
		b.failure = "the log is truncated before its result"
		p.out.Fail(b.String(), b.failure+", so it is left out", "Let the run finish, or copy the whole log.")
	default:
		b.close()
		p.runs = append(p.runs, &b.Run)
	}
}
