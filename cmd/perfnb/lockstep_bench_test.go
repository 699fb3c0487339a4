//go:build bench

package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/internal/lists"
)

var (
	runs = flag.Int("runs", 10, "how many trials a target on lock-step rounds makes")
	// Whole processes mostly use their whole budget.
	peerRuns = flag.Int("peer-runs", 3, "how many of them whole processes and benchstat make too")
)

// onBothHosts runs a target on the host as it is, and then beside the neighbour.
func onBothHosts(t *testing.T, target func(r *rig)) {
	r := newRig(t)
	t.Run("quiet", func(t *testing.T) { r.T = t; target(r) })
	t.Run("neighbour", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		var neighbour sync.WaitGroup
		neighbour.Go(func() { burst(ctx) })
		defer neighbour.Wait()
		defer stop()
		r.T = t
		target(r)
	})
}

type row struct {
	Name, Finding, Design string
	Primary, Confirmed    bool
	Speedup, Low, High    float64
	Rounds                int
}

// spread returns the standard deviation of the log ratios of a fixed number of rounds.
func (r row) spread() float64 {
	n := float64(r.Rounds)
	return math.Log(r.High/r.Low) / 2 / (distuv.StudentsT{Sigma: 1, Nu: n - 1}).Quantile(0.975) * math.Sqrt(n)
}

// outcome is a verdict on a commit. Its time includes the builds.
type outcome struct {
	Verdict string
	Rows    []row
	took    time.Duration
}

// blamed names the rows that are confirmed to be slower.
func (o outcome) blamed() (names []string) {
	for _, r := range o.Rows {
		if r.Finding == "slower" && r.Confirmed {
			names = append(names, r.Name)
		}
	}
	return names
}

// commit makes a module of two commits, by a script before each.
func (r *rig) commit(base, head string) (dir string) {
	const commit = "\ngit add . && git -c user.name=t -c user.email=t@example.com commit -qm change\n"
	here, _ := os.Getwd()
	dir = r.TempDir()
	r.run("sh", "-ec", `cd "$1"; git init -q; printf 'module subject\ngo 1.26\n' >go.mod; `+base+commit+head+commit+`git worktree add -q "$1.base" HEAD~`, "sh", dir, here)
	return dir
}

func (r *rig) ab(dir string, flags ...string) (o outcome) {
	cmd := exec.Command(r.path("perfnb"), slices.Concat([]string{"ab", "--json"}, flags)...)
	cmd.Dir = dir
	start := time.Now()
	data, _ := cmd.Output() // the verdict is the status
	o.took = time.Since(start)
	r.decode(data, &o)
	o.Rows = slices.DeleteFunc(o.Rows, func(r row) bool { return !r.Primary || strings.HasPrefix(r.Name, "ruler/") })
	return o
}

// byBenchstatOn fails a commit if benchstat finds a row slower, and by more than the margin.
func (r *rig) byBenchstatOn(dir string, margin float64) outcome {
	start, o := time.Now(), outcome{Verdict: "PASS"}
	for file, side := range map[string]string{"base.txt": dir + ".base", "head.txt": dir} {
		r.run("sh", "-c", `go test -C "$1" -p 1 -run '^$' -bench . -count 10 -benchtime 100ms ./... >`+file, "sh", side)
	}
	for line := range strings.Lines(string(r.run("./benchstat", "-format", "csv", "-filter", ".unit:ns/op", "base.txt", "head.txt"))) {
		if fields := strings.Split(line, ","); len(fields) > 5 && fields[0] != "geomean" {
			if change, err := strconv.ParseFloat(strings.TrimSuffix(fields[5], "%"), 64); err == nil && change > 100*margin {
				name, _, _ := strings.Cut(fields[0], "-")
				o.Verdict, o.Rows = "FAIL", append(o.Rows, row{Name: name, Finding: "slower", Confirmed: true, Speedup: 1 / (1 + change/100)})
			}
		}
	}
	o.took = time.Since(start)
	return o
}

type outcomes []outcome

func (all outcomes) count(right func(outcome) bool) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(o outcome) bool { return !right(o) }))
}

func (all outcomes) with(verdict string) int {
	return all.count(func(o outcome) bool { return o.Verdict == verdict })
}

func (all outcomes) medianTime() time.Duration {
	return time.Duration(median(lists.Map(all, func(o outcome) float64 { return float64(o.took) }))).Round(100 * time.Millisecond)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// contest gates a commit many times, the three contenders taking turns, and logs how often each was right.
func (r *rig) contest(dir string, margin float64, right func(outcome) bool, flags ...string) (lockstep, processes outcomes) {
	flags = append([]string{"--git", "HEAD~..HEAD", "--go", "./...", "--fail-on", "slower", "--margin", fmt.Sprint(100*margin, "%")}, flags...)
	var peer outcomes
	for i := range *runs {
		o := r.ab(dir, flags...)
		if lockstep = append(lockstep, o); !right(o) {
			r.Logf("%s in %s: %+v", o.Verdict, o.took, slices.DeleteFunc(slices.Clone(o.Rows), func(r row) bool { return r.Finding == "same" }))
		}
		if i < *peerRuns {
			processes, peer = append(processes, r.ab(dir, append(flags, "--lockstep", "off")...)), append(peer, r.byBenchstatOn(dir, margin))
		}
	}
	for i, all := range []outcomes{lockstep, processes, peer} {
		if len(all) > 0 {
			r.Logf("%s: right in %d of %d (PASS %d, FAIL %d), in a median of %s",
				[]string{"lock-step", "whole processes", "benchstat"}[i], all.count(right), len(all), all.with("PASS"), all.with("FAIL"), all.medianTime())
		}
	}
	return lockstep, processes
}

func (r *rig) expectTenths(all outcomes, right func(outcome) bool, tenths int) {
	if 10*all.count(right) < tenths*len(all) {
		r.Errorf("the target is to be right in %d of 10", tenths)
	}
}

func TestTargetMovedCodePasses(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		dir := r.commit(`for p in html encoding/csv; do mkdir ${p#*/}; cp $(go env GOROOT)/src/$p/*.go ${p#*/}; done; chmod -R u+w .; rm -f */example_test.go */fuzz_test.go`,
			`for p in html csv; do echo "package $p
var Moved int
func init() { for i := range 100 { Moved += i * i % (Moved + 7) } }" >$p/a.go; done`)
		passes := func(o outcome) bool { return o.Verdict == "PASS" }
		all, _ := r.contest(dir, 0.05, passes)
		if r.expectTenths(all, passes, 9); all.with("FAIL") > 0 || all.medianTime() > 2*time.Minute {
			r.Error("the targets are no FAIL, and a median of 2 minutes")
		}
	})
}

// moreWork makes a module of so many rows, the first of which does more work in head.
func (r *rig) moreWork(rows, percent int) (dir string) {
	benchmarks := ""
	for i := range rows {
		benchmarks += fmt.Sprintf("func BenchmarkRow%d(b *testing.B) { for b.Loop() { Parse(%[1]d) } }\n", i)
	}
	return r.commit(`cp "$2"/testdata/parse/*.go .; echo 'package parse
import "testing"
`+benchmarks+`' >rows_test.go`, fmt.Sprintf(`sed -i 's/extra = 0/extra = %d/' parse.go`, percent))
}

func blamesTheFirstRow(o outcome) bool {
	return o.Verdict == "FAIL" && slices.Equal(o.blamed(), []string{"Row0"})
}

func TestTargetOneRowOfEightIsNamed(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		all, _ := r.contest(r.moreWork(8, 12), 0.05, blamesTheFirstRow)
		r.expectTenths(all, blamesTheFirstRow, 9)
	})
}

func TestTargetThreePercentIsFound(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		found := func(o outcome) bool { return o.Verdict == "FAIL" && o.took <= 2*time.Minute }
		all, _ := r.contest(r.moreWork(1, 3), 0.01, found, "--budget", "110s")
		r.expectTenths(all, found, 8)
	})
}

func TestTargetTenPercentIsFoundSooner(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		all, processes := r.contest(r.moreWork(1, 10), 0.05, blamesTheFirstRow, "--budget", "5m")
		if r.expectTenths(all, blamesTheFirstRow, 9); 5*all.medianTime() > processes.medianTime() {
			r.Error("the target is 5 times sooner")
		}
	})
}

func TestTargetIdenticalBenchmarksAreSeldomCalledDifferent(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		dir := r.moreWork(1, 1)
		for _, design := range []string{"auto", "off"} {
			var all outcomes
			for range 8 * map[string]int{"auto": *runs, "off": *peerRuns}[design] {
				all = append(all, r.ab(dir, "--go", ".", "--go-flags", "", "--go-flags", "", "--budget", "3s", "--lockstep", design))
			}
			wrong := all.count(func(o outcome) bool { return o.Rows[0].Finding == "faster" || o.Rows[0].Finding == "slower" })
			r.Logf("--lockstep %s: different in %d of %d and the same in %d, in a median of %s",
				design, wrong, len(all), all.count(func(o outcome) bool { return o.Rows[0].Finding == "same" }), all.medianTime())
			if design == "auto" && 20*wrong > len(all) {
				r.Error("the target is at most 4 of 80")
			}
		}
	})
}
