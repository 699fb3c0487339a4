package history

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
)

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The fixture is never regenerated. Its third commit was measured on a host twice as slow,
// and its files' names and dates are not in the order of its commits.
func TestTheFirstFormatIsRead(t *testing.T) {
	h, err := At("testdata/format-1").Load(Selection{})
	if err != nil {
		t.Fatal(err)
	}
	want := []timeline.Row{{
		ID: measure.ID{Name: "Parse", Params: map[string]string{"size": "64"}}, Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true},
		Commits: []int32{0, 1, 2}, Setups: []int32{0, 0, 1}, Values: []float64{150, 150, 180}, Errors: []float64{0, 0, 0.01},
	}}
	if diff := cmp.Diff(want, h.Rows, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]timeline.Failure{{Commit: 3, Reason: "the build failed"}}, h.Failures); diff != "" {
		t.Error(diff)
	}
}

func TestADamagedFileIsNamed(t *testing.T) {
	good, err := os.ReadFile("testdata/format-1/a.history")
	if err != nil {
		t.Fatal(err)
	}
	for want, text := range map[string]string{
		"":                        strings.ReplaceAll(string(good), "\n", "\r\n"),
		"upgrade perfnb":          strings.Replace(string(good), `"version":1`, `"version":2`, 1),
		"line 1 is damaged":       "<<<<<<< HEAD\n" + string(good),
		`"x" is not a number`:     strings.Replace(string(good), "0.24", "x", 1),
		"has 1 of its 2 results":  string(good[:bytes.LastIndexByte(good[:len(good)-1], '\n')+1]),
		"its value or its refere": strings.Replace(string(good), "\t1\t", "\t7\t", 1),
	} {
		_, err := At(filepath.Dir(write(t, "a.history", text))).Load(Selection{})
		if (err == nil) != (want == "") || (err != nil && (!strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.history"))) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAFileIsReadOrRefused(f *testing.F) {
	good, _ := os.ReadFile("testdata/format-1/a.history")
	f.Add(string(good))
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := At(filepath.Dir(write(t, "a.history", text))).Load(Selection{}); err == nil {
			if a, err := timeline.Analyze(h, timeline.Options{Recent: 1, Margin: 0.05, Gate: true}); err == nil {
				a.Blocks()
			}
		}
	})
}

func TestJobsThatAddAtOnceLoseNothing(t *testing.T) {
	const jobs = 32
	folder, row := At(t.TempDir()), &rowMetric{measure.ID{Name: "a\tb\n"}, measure.Metric{Name: "time", Primary: true}}
	var group sync.WaitGroup
	for i := range jobs {
		group.Go(func() {
			e := &entry{revision: revision{fmt.Sprint("commit", i/2), 1 + i/2}, results: []result{{row: row, value: float64(i), base: math.NaN()}}}
			err := folder.write(e)
			if _, unread := folder.Load(Selection{}); err != nil || unread != nil {
				t.Error(err, unread)
			}
		})
	}
	group.Wait()
	if h, err := folder.Load(Selection{}); err != nil || len(h.Rows) != 1 || len(h.Rows[0].Values) != jobs || h.Rows[0].Name != row.Name {
		t.Errorf("got %+v, %v", h, err)
	}
}

// madeTable has a line for each of 60 commits and each call of add. Its values have 1% noise.
func madeTable(header string, lines func(commit int, add func(value float64, cells string))) string {
	random, text := rand.New(rand.NewPCG(1, 1)), &strings.Builder{}
	fmt.Fprintln(text, "commit,value,"+header)
	for commit := range 60 {
		lines(commit, func(value float64, cells string) {
			fmt.Fprintf(text, "c%d,%.4f,%s\n", commit, value*(1+0.01*random.NormFloat64()), cells)
		})
	}
	return text.String()
}

// from is 1 before a commit, and a factor from then on.
func from(commit, first int, factor float64) float64 {
	if commit < first {
		return 1
	}
	return factor
}

// analyse reads a table in both ways, which must agree.
func analyse(t *testing.T, text string, s Selection) (timeline.Summary, error) {
	path, usual := write(t, "table.csv", text), largeTable
	h, err := readTable(path, nil, s)
	largeTable = 0
	streamed, streamedErr := readTable(path, nil, s)
	largeTable = usual
	if diff := cmp.Diff(h, streamed, cmpopts.EquateApprox(1e-12, 0), cmpopts.EquateEmpty()); diff != "" || fmt.Sprint(err) != fmt.Sprint(streamedErr) {
		t.Errorf("the streamed table differs: %v, %v\n%s", err, streamedErr, diff)
	}
	if err != nil {
		return timeline.Summary{}, err
	}
	a, err := timeline.Analyze(h, timeline.Options{Recent: 10, Margin: 0.05, Gate: true})
	if err != nil {
		t.Fatal(err)
	}
	return a.Summary(), nil
}

func TestTables(t *testing.T) {
	type add = func(float64, string)
	simple := func(value func(commit int) float64) string {
		return madeTable("name,unit", func(c int, add add) { add(100*value(c), "a,ms") })
	}
	late := strings.Split(madeTable("name,unit", func(c int, add add) {
		if add(100*from(c, 20, 1.2), "old,ms"); c >= 40 {
			add(100, "added,ms")
		}
	}), "\n")
	slices.SortStableFunc(late[1:], func(a, b string) int { return strings.Count(b, "added") - strings.Count(a, "added") })
	for name, c := range map[string]struct {
		table, metric string
		changes       string
		verdict       report.Verdict
	}{
		"flat":               {simple(func(int) float64 { return 1 }), "", "", report.Pass},
		"an old step":        {simple(func(c int) float64 { return from(c, 30, 1.25) }), "", "a c30 0.8", report.Pass},
		"a recent step":      {simple(func(c int) float64 { return from(c, 55, 1.25) }), "", "a c55 0.8", report.Fail},
		"a recent gain":      {simple(func(c int) float64 { return from(c, 55, 0.5) }), "", "a c55 2.0", report.Pass},
		"a step of a margin": {simple(func(c int) float64 { return from(c, 55, 1.051) }), "", "a c55 0.9", report.Inconclusive},
		"a step undone":      {simple(func(c int) float64 { return from(c, 51, 2) * from(c, 55, 0.5) }), "", "a c55 2.0; a c51 0.5", report.Pass},
		"a last outlier":     {simple(func(c int) float64 { return from(c, 59, 2) }), "", "", report.Inconclusive},
		"up from nothing":    {simple(func(c int) float64 { return from(c, 55, 2) - 1 }), "", "a c55 0.0", report.Fail},
		"a throughput":       {madeTable("name,unit", func(c int, add add) { add(100*from(c, 55, 0.8), "a,ops/s") }), "", "a c55 0.8", report.Fail},
		"no direction":       {madeTable("name", func(_ int, add add) { add(100, "a") }), "", "", report.Inconclusive},
		"another unit of time": {madeTable("name,unit", func(c int, add add) {
			add(100*from(c, 55, 1000), map[bool]string{true: "a,ms", false: "a,us"}[c < 55])
		}), "", "", report.Pass},
		"a slower host": {madeTable("name,unit,host", func(c int, add add) { add(100*from(c, 55, 2), fmt.Sprint("a,ms,h", c/55)) }), "", "", report.Inconclusive},
		"a slower host, with a commit on both": {madeTable("name,unit,host", func(c int, add add) {
			if add(100*from(c, 55, 2), fmt.Sprint("a,ms,h", c/55)); c == 54 {
				add(200, "a,ms,h1")
			}
		}), "", "", report.Pass},
		"a toolchain by any title": {madeTable("name,unit,sdk", func(c int, add add) { add(100*from(c, 30, 2), fmt.Sprint("a,ms,v", c/30)) }), "", "", report.Pass},
		"hosts that alternate": {madeTable("name,unit,runner", func(c int, add add) {
			add(100*from(c, 53, 1.25)*float64(1+c%2), fmt.Sprint("a,ms,h", c%2))
		}), "", "a c53 0.8", report.Fail},
		"a matrix": {madeTable("name,unit,jdk", func(c int, add add) {
			add(100, "a,ms,17")
			add(100*from(c, 30, 2), "a,ms,21")
		}), "", "a jdk=21 c30 0.5", report.Pass},
		"columns about commits, and repeats": {madeTable("name,unit,date,subject,author,process", func(c int, add add) {
			for process := range 3 {
				add(100*from(c, 30, 2), fmt.Sprintf(`a,ms,2026-01-%02d,"Change, number %d",p%d,%d`, 1+c/3, c, c%4, process))
			}
		}), "", "a c30 0.5", report.Pass},
		"sorted by name": {strings.Join(late, "\n"), "", "old c20 0.8", report.Pass},
		"a secondary metric": {madeTable("name,metric,unit", func(c int, add add) {
			add(100*from(c, 30, 2), "a,memory,B")
			add(100, "a,time,ms")
		}), "", "", report.Pass},
		"a chosen metric": {madeTable("name,metric,unit", func(c int, add add) {
			add(100*from(c, 55, 2), "a,memory,B")
			add(100, "a,time,ms")
		}), "memory", "a c55 0.5", report.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := analyse(t, c.table, Selection{Metric: c.metric})
			if err != nil {
				t.Fatal(err)
			}
			changes := strings.Join(lists.Map(got.Changes, func(c timeline.Change) string {
				return fmt.Sprintf("%s %s %.1f", measure.ID{Name: c.Name, Params: c.Params}, c.Commit, c.Speedup)
			}), "; ")
			if changes != c.changes || *got.Verdict != c.verdict {
				t.Errorf("got %q and %s (%s), want %q and %s", changes, *got.Verdict, got.Finding, c.changes, c.verdict)
			}
		})
	}
}

func TestBadTables(t *testing.T) {
	for want, text := range map[string]string{
		`no "commit" column`:   "name,value\na,1\n",
		"has no commit":        "commit,name,value\nc1,a,1\n,a,2\n",
		"use one kind of unit": "commit,name,value,unit\nc1,a,1,ms\nc2,a,1,ops/s\n",
		"line 3":               "commit,name,value\nc1,a,1\nc2,a,fast\n",
		"negative":             "commit,name,value\nc1,a,1\nc2,a,-1\n",
	} {
		if _, err := analyse(t, text, Selection{}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "table.csv") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestALargePlainTableIsStreamed(t *testing.T) {
	text := madeTable("name,unit,size", func(_ int, add func(float64, string)) {
		for row := range 300 {
			add(100, fmt.Sprintf("a%d,ns,%d", row/2, row%2))
		}
	})
	if got := readLarge(write(t, "large.csv", text)); got == nil || len(got.columns) != 300 {
		t.Error("it was left to the slow reader")
	}
}
