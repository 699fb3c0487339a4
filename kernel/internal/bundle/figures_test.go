package bundle

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
)

// gated returns the report of --fail-on slower on 36 rows: six benchmarks at six sizes. The
// first rows have the speedups given, and the next lie so near the margin that they stay open.
func gated(t testing.TB, open int, speedups ...float64) Contents {
	t.Helper()
	sizes := []string{"15", "40", "512", "1kB", "4kB", "32kB"}
	effects := make([]effect, 6*len(sizes))
	for i := range effects {
		effects[i] = effect{fmt.Sprintf("org.example.codec.DecoderBenchmark.case%c", 'A'+i/len(sizes)), 1, 12}
		if i < len(speedups) {
			effects[i].speedup = speedups[i]
		} else if i < len(speedups)+open {
			effects[i].speedup = 0.954
		}
	}
	set := simulate("trial", inRounds(0), effects)
	for i := range set.Rows {
		set.Rows[i].Params = map[string]string{"size": sizes[i%len(sizes)]}
	}
	gate, _ := verdict.Gate("slower")
	return contents(analyse(t, set, 0.05, gate...))
}

// figures reads a page's figures by its own rules, and holds them to report.json.
type figures struct {
	*testing.T
	*summary
}

// rounds reports whether a number is written rightly, to the digits that it has.
func rounds(text string, want report.Number) bool {
	number, unit, _ := strings.Cut(strings.TrimSuffix(text, "×"), " ")
	got, err := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64)
	_, decimals, _ := strings.Cut(number, ".")
	scale := map[string]float64{"": 1, "ns/op": 1, "µs/op": 1e3, "MB/s": 1, "B/op": 1}[unit]
	return err == nil && math.Abs(got-float64(want)/scale) <= 0.5001*math.Pow10(-len(decimals))
}

func (f figures) row(label, metric string) row {
	f.Helper()
	all := slices.Concat(f.Rows, f.Geomeans)
	at := slices.IndexFunc(all, func(x row) bool { return x.Label() == label && x.Metric == metric })
	if at < 0 {
		f.Fatalf("report.json has no %s of %q", metric, label)
	}
	return all[at]
}

func (f figures) expect(where string, texts []string, want ...report.Number) {
	f.Helper()
	if !slices.EqualFunc(texts, want, rounds) {
		f.Errorf("%s gives %q, and report.json %v", where, texts, want)
	}
}

func (f figures) count(keep func(row) bool) report.Number {
	return report.Number(len(lists.Filter(f.Rows, func(x row) bool { return x.Primary && keep(x) })))
}

// checkFinding explains each sentence's numbers, and leaves none over.
func (f figures) checkFinding() {
	const label, number = `(org\S+ size=\w+)`, `([\d.]+×?)`
	text := f.Finding
	take := func(pattern string, check func(found []string)) {
		re := regexp.MustCompile(pattern)
		for _, found := range re.FindAllStringSubmatch(text, -1) {
			check(found[1:])
		}
		text = re.ReplaceAllString(text, " ")
	}
	having := func(finding report.Finding) func(row) bool { return func(x row) bool { return x.Finding == finding } }
	all := f.count(func(row) bool { return true })
	take(label+`: `+number+` the speed \(95% interval `+number+` to `+number+`\)`, func(m []string) {
		x := f.row(m[0], "time")
		f.expect("the worst row", m[1:], x.Speedup, x.Low, x.High)
		if f.count(func(y row) bool { return y.Speedup < x.Speedup }) > 0 {
			f.Errorf("%s is not the worst", m[0])
		}
	})
	take(label+` \(`+number+`\)`, func(m []string) { f.expect("a named row", m[1:], f.row(m[0], "time").Speedup) })
	take(`mean of (\d+) benchmarks, head has `+number+` the speed \(95% interval `+number+` to `+number+`\)`, func(m []string) {
		g := f.Geomeans[0]
		f.expect("the geomean", m, report.Number(len(g.Members)), g.Speedup, g.Low, g.High)
	})
	take(`rule one out in (\d+) of (\d+) benchmarks\. One of more than (\d+)% is`, func(m []string) {
		open := lists.Filter(f.Hypotheses[0].Rows, func(r report.RowResult) bool { return r.Result == report.Undecided })
		worst := lists.Max(lists.Filter(f.Rows, func(x row) bool { return x.Primary }), func(x row) float64 { return 1 / min(float64(x.Low), x.Means.Low) })
		f.expect("the doubt", m, report.Number(len(open)), all, report.Number(math.Ceil(100*(worst-1))))
	})
	take(`\(`+number+` to `+number+` the speed\)`, func(m []string) {
		speedups := lists.Map(lists.Filter(f.Rows, func(x row) bool { return x.Primary && x.Confirmed && x.Speedup > 1 }), func(x row) report.Number { return x.Speedup })
		f.expect("the range of gains", m, slices.Min(speedups), slices.Max(speedups))
	})
	take(` of (\d+) benchmarks`, func(m []string) { f.expect("the total", m, all) })
	take(`\) and (\d+) more|followed by.* and (\d+) more`, func(m []string) {
		f.expect("the other regressions", []string{m[0] + m[1]}, f.count(having(report.Slower))-3)
	})
	counted := report.Number(0)
	for words, finding := range map[string]report.Finding{"slower": report.Slower, "faster": report.Faster, "the same within 5%": report.Same, "too noisy to judge": report.Unclear} {
		take(words+` in (\d+)`, func(m []string) {
			f.expect("the count of "+words, m, f.count(having(finding)))
			counted += f.count(having(finding))
		})
	}
	take(`more than (?:the )?(\d+)%`, func(m []string) { f.expect("the margin", m, report.Number(100*f.Rows[0].Margin)) })
	if strings.ContainsAny(text, "0123456789") || counted != all {
		f.Errorf("it counts %v rows of %v, and leaves figures in %q", counted, all, text)
	}
}

// checkTable returns how many of some lines, with " | " between their cells, are comparisons.
func (f figures) checkTable(name, text string) (rows int) {
	line := regexp.MustCompile(`(?m)^\| (org\S+ size=\w+|geomean of \d+ rows) \|(?: (rate|B/op) \|)? ([^|]*) \| ([^|]*) \| ([^|]*) \| (\S+) to (\S+) \| (\d+) \| ([^|]*) \|$`)
	for _, m := range line.FindAllStringSubmatch(strings.NewReplacer("*", "", "❌ ", "", "✅ ", "").Replace(text), -1) {
		if m[2] == "" {
			m[2] = "time"
		}
		x, where := f.row(m[1], m[2]), name+": "+m[0]
		if x.Members == nil {
			f.expect(where, m[3:5], x.Base.Mean, x.Head.Mean)
		}
		if f.expect(where, m[5:9], x.Speedup, x.Low, x.High, report.Number(x.Rounds)); m[9] != x.FindingText() {
			f.Errorf("%s, and report.json has %s", where, x.FindingText())
		}
		rows++
	}
	return rows
}

func (f figures) checkTooltips(page string) {
	ratios := regexp.MustCompile(`"(org\S+ size=\w+|geomean of \d+ rows): (\S+) \((\S+) to (\S+)\), ([^"]+)"`).FindAllStringSubmatch(page, -1)
	for _, m := range ratios {
		x := f.row(m[1], "time")
		if f.expect("the tooltip "+m[0], m[2:5], x.Speedup, x.Low, x.High); m[5] != x.FindingText() {
			f.Errorf("the tooltip %s, and report.json has %s", m[0], x.FindingText())
		}
	}
	means := regexp.MustCompile(`"(org\S+ size=\w+), (base|head): (\S+ \S+) \(measured from (\S+ \S+) to (\S+ \S+)\)"`).FindAllStringSubmatch(page, -1)
	for _, m := range means {
		x := f.row(m[1], "time")
		if f.expect("the tooltip "+m[0], m[3:4], map[string]report.Number{"base": x.Base.Mean, "head": x.Head.Mean}[m[2]]); m[4] == m[5] {
			f.Errorf("the tooltip %s has no range", m[0])
		}
	}
	if len(ratios) < 31 || len(means) < 48 {
		f.Errorf("there are only %d and %d tooltips", len(ratios), len(means))
	}
}

func TestOneQuantityHasOneValueEverywhere(t *testing.T) {
	offline(t)
	for want, c := range map[report.Verdict]Contents{
		report.Pass:         gated(t, 0, 1.5, 12),
		report.Inconclusive: gated(t, 7, 1.5, 12),
		report.Fail:         gated(t, 0, 0.8, 0.08, 1.5, 0.7, 0.6, 3, 0.5),
	} {
		t.Run(string(want), func(t *testing.T) {
			dir := fresh(t, c)
			f := figures{t, decode[*summary](t, read(t, dir, summaryFile))}
			if *f.Verdict != want {
				t.Fatalf("the verdict is %s: %s", *f.Verdict, f.Finding)
			}
			f.checkFinding()

			page, book := string(read(t, dir, htmlFile)), openWorkbook(t, read(t, dir, workbookFile))
			cells := strings.NewReplacer("<tr", "\n| <tr", "</td></tr>", " |", "</td>", " | ").Replace(page)
			texts := map[string]string{
				htmlFile:     html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(cells, "")),
				markdownFile: string(read(t, dir, markdownFile)), shortFile: string(read(t, dir, shortFile)),
				workbookFile: fmt.Sprint(sheetRows(t, book, "Summary")), junitFile: html.UnescapeString(string(read(t, dir, junitFile))),
			}
			for name, text := range texts {
				if !strings.Contains(text, f.Finding) {
					t.Errorf("%s lacks the finding %q", name, f.Finding)
				}
			}
			// The rows of B/op fall to 0, and so have no interval.
			for name, rows := range map[string]int{htmlFile: 73, markdownFile: 73, shortFile: 26} {
				if got := f.checkTable(name, texts[name]); got < rows {
					t.Errorf("%s has %d comparisons, want %d", name, got, rows)
				}
			}
			f.checkTooltips(page)
			checkResults(t, book, f.summary, func(x row) bool { return x.Metric != "B/op" })
		})
	}
}
