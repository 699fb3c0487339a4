//go:build bench

package main

import (
	"maps"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/strequal"
)

// standardSpreads measures ten benchmarks of Go's standard library against themselves.
func (r *rig) standardSpreads(design runners.Lockstep) []float64 {
	flags := []string{
		"--bench", "^Benchmark(Escape|EscapeNone|UnescapeSparse|Read|Write|Literal|Find|SortInt1K|SortString1K|EncodeToString)$",
		"--go-flags", "", "--go-flags", "", "--rounds", "20", "--lockstep", string(design),
	}
	for _, pkg := range []string{"html", "encoding/csv", "regexp", "sort", "encoding/base64"} {
		flags = append(flags, "--go", pkg)
	}
	return lists.Map(r.ab(r.dir, flags...).Rows, row.spread)
}

// studySpreads does the same for five JMH rows of the string study.
func (r *rig) studySpreads(design runners.Lockstep) []float64 {
	harness := strequal.Equals{Identical: true, Rows: "latin1/64/equal latin1/4096/equal utf16/64/equal utf16/4096/equal utf16-latin1/64/equal"}
	set, err := runners.Run(r.Context(), runners.Experiment{Name: "spread", Harness: harness, Rounds: 12, Lockstep: design}, runners.Options{})
	if err != nil {
		r.Fatal(err)
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	return lists.Map(pairs, func(p compare.Pair) float64 {
		base, head := p.Estimate.Base.Values, p.Estimate.Head.Values
		return stat.StdDev(lists.Map(lists.Indexes(len(base)), func(i int) float64 { return math.Log(base[i] / head[i]) }), nil)
	})
}

func TestTargetTurnsCutTheNoiseOfARound(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		var ratios []float64
		for _, spreads := range []func(runners.Lockstep) []float64{r.standardSpreads, r.studySpreads} {
			turns, whole := spreads(runners.LockstepAuto), spreads(runners.LockstepOff)
			r.Logf("in turns: %.3f\nwhole:    %.3f", turns, whole)
			for i := range turns {
				ratios = append(ratios, turns[i]/whole[i])
			}
			r.Logf("medians: %.1f%% and %.1f%%", 100*median(turns), 100*median(whole))
		}
		if r.Logf("median ratio of %d rows: %.2f", len(ratios), median(ratios)); median(ratios) > 1.0/3 {
			r.Error("the target is a third")
		}
	})
}

// The host's other tenants change a cache's true ratio from minute to minute, so the two designs
// alternate. A row that chooses whole processes has nothing to be compared with.
func TestTargetTurnsDoNotDistortTheHazards(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		dir := r.commit(`cp "$2"/testdata/hazards/*.go .`, `sed -i s/false/true/ side.go`)
		flags := []string{"--git", "HEAD~..HEAD", "--go", "."}
		turns, whole := map[string][]float64{}, map[string][]float64{}
		for range (*runs + 1) / 2 {
			reference := slices.Concat(flags, []string{"--lockstep", "off", "--rounds", "16"})
			for _, row := range r.ab(dir, append(flags, "--rounds", "6")...).Rows {
				if row.Design == "lockstep" {
					turns[row.Name] = append(turns[row.Name], 1/row.Speedup)
				} else {
					reference = append(reference, "--exclude", "^"+row.Name+"$")
				}
			}
			for _, row := range r.ab(dir, reference...).Rows {
				whole[row.Name] = append(whole[row.Name], 1/row.Speedup)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(turns)) {
			ours, theirs := stat.GeometricMean(turns[name], nil), stat.GeometricMean(whole[name], nil)
			r.Logf("%-12s %6.2f times as long in turns %.2f, and %6.2f in whole processes %.2f", name, ours, turns[name], theirs, whole[name])
			if !(math.Abs(ours/theirs-1) <= 0.1) {
				r.Errorf("%s is not within 10%%", name)
			}
		}
	})
}

func TestTargetTheQuickstartPasses(t *testing.T) {
	onBothHosts(t, func(r *rig) {
		var all outcomes
		for range *runs {
			cmd, start := exec.Command(r.path("perfnb"), "run", "quickstart"), time.Now()
			cmd.Dir = r.TempDir()
			output, err := cmd.CombinedOutput()
			if all = append(all, outcome{Verdict: map[bool]string{true: "PASS"}[err == nil], took: time.Since(start)}); err != nil {
				r.Logf("%v: %s", err, output[max(0, len(output)-1000):])
			}
		}
		r.Logf("PASS in %d of %d, in a median of %s", all.with("PASS"), len(all), all.medianTime())
		r.expectTenths(all, func(o outcome) bool { return o.Verdict == "PASS" }, map[bool]int{true: 10, false: 9}[strings.HasSuffix(r.Name(), "quiet")])
	})
}
