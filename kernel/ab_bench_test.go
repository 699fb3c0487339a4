//go:build bench

package kernel_test

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
)

// TestTargetCommandAgainstHyperfine takes turns with hyperfine on one command of
// about 5 ms. The cost of a run is the whole program's time over its runs, so
// ours includes starting up, the scheduler, the store and the analysis.
func TestTargetCommandAgainstHyperfine(t *testing.T) {
	const command, runs, turns = "sleep 0.004", 600, 6
	hyperfine, dir := testenv.Need(t, "hyperfine"), t.TempDir()
	timed := func(args ...string) (ran, float64) {
		start := time.Now()
		return runIn(t, dir, args...).expect(t, 0), time.Since(start).Seconds() / runs
	}
	theirs := func() (reading, cost float64) {
		_, cost = timed(hyperfine, "-N", "--style", "none", "--runs", strconv.Itoa(runs), "--export-json", "h.json", command)
		var file struct{ Results []struct{ Mean float64 } }
		if err := json.Unmarshal([]byte(read(t, dir+"/h.json")), &file); err != nil {
			t.Fatal(err)
		}
		return file.Results[0].Mean, cost
	}
	ours := func() (reading, cost float64) {
		_, cost = timed(perfnb, "ab", command, command, "--name", "target", "--warmup", "0", "--rounds", strconv.Itoa(runs/2))
		var shown struct {
			Rows []struct {
				Name    string
				Primary bool
				Mean    float64
			}
		}
		if err := json.Unmarshal([]byte(runIn(t, dir, perfnb, "show", "target", "--json").expect(t, 0).stdout), &shown); err != nil {
			t.Fatal(err)
		}
		for _, row := range shown.Rows {
			if row.Name == "target" && row.Primary {
				reading += row.Mean / 2
			}
		}
		return reading, cost
	}
	var readings, costs []float64
	for turn := range turns {
		var reading, cost [2]float64
		for i := range 2 {
			side := (turn + i) % 2
			reading[side], cost[side] = []func() (float64, float64){ours, theirs}[side]()
		}
		t.Logf("perfnb read %.3f ms at %.3f ms a run; hyperfine read %.3f ms at %.3f ms a run", reading[0]*1e3, cost[0]*1e3, reading[1]*1e3, cost[1]*1e3)
		readings, costs = append(readings, reading[0]/reading[1]), append(costs, cost[0]/cost[1])
	}
	middle := func(ratios []float64) float64 {
		slices.Sort(ratios)
		return (ratios[turns/2-1] + ratios[turns/2]) / 2
	}
	reading, cost := middle(readings), middle(costs)
	t.Logf("our reading is %.3f times hyperfine's (target 0.95 to 1.05), at %.3f times its cost (target at most 1.2)", reading, cost)
	if math.Abs(reading-1) > 0.05 || cost > 1.2 {
		t.Error("the target is missed")
	}
}
