//go:build bench

package reassess_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
)

// mergeCost goes from the raw data of shards of 100 rows to the blocks of their joint report.
// It returns the seconds, the bytes allocated, and the bytes in use at the end.
func mergeCost(t *testing.T, shards int) [3]float64 {
	s := simulate(100*shards, measure.Shard{Count: shards}, "A claim: all * faster\nB claim: geomean * faster")
	var raws []*report.Raw
	for index := 1; index <= shards; index++ {
		raws = append(raws, rawOf(s.measure(index, func(string) float64 { return 1.2 })))
	}
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	var parts []*assess.Assessment
	for _, raw := range raws {
		parts = append(parts, must(reassess.FromRaw(raw)))
	}
	whole := merge(parts...)
	blocks := whole.Blocks()
	took := time.Since(start)
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive([]any{s, raws, parts, blocks})
	if len(whole.Results.Rows) != 100*shards || whole.Scorecard.Verdict != report.Pass {
		t.Fatalf("%d rows: %s", len(whole.Results.Rows), whole.Scorecard.Finding)
	}
	cost := [3]float64{took.Seconds(), float64(after.TotalAlloc - before.TotalAlloc), float64(after.HeapAlloc - before.HeapAlloc)}
	t.Logf("%d shards, %d rows: %.1f s, %.0f MB allocated, %.0f MB in use", shards, 100*shards, cost[0], cost[1]/1e6, cost[2]/1e6)
	return cost
}

// Rows and shards both grow tenfold, so any cost that is their product would grow a hundredfold.
func TestTargetMergingAThousandShardsIsLinearInTheRows(t *testing.T) {
	small, large := mergeCost(t, 100), mergeCost(t, 1000)
	for i, what := range []string{"time", "allocation", "memory"} {
		ratio := large[i] / small[i] / 10
		if t.Logf("the %s for a row is %.2f times as much", what, ratio); ratio > 1.5 {
			t.Error("the target is at most 1.5")
		}
	}
}
