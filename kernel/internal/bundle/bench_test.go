//go:build bench

package bundle

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners/echarts"
)

// The target is a time rather than a ratio: it is how long a person will wait.
func TestTargetExportOf2000Rows(t *testing.T) {
	const limit = 5 * time.Second
	if _, err := echarts.Library(t.Context()); err != nil {
		t.Log(err)
	}
	c := contents(analyse(t, simulate("large", inRounds(0), manyEffects(2000, 10)), 0.05))
	dir := filepath.Join(t.TempDir(), "report")
	best := time.Hour
	for range 3 {
		start := time.Now()
		write(t, dir, c)
		best = min(best, time.Since(start))
	}
	for _, name := range []string{htmlFile, workbookFile, summaryFile, "notebook.ipynb", "raw/large.json"} {
		t.Logf("%s: %.1f MB", name, float64(len(read(t, dir, name)))/1e6)
	}
	start := time.Now()
	audit := mustVerify(t, dir)
	t.Logf("2,000 rows, 3 metrics, 10 rounds: exported in %.2f s (best of 3); %d comparisons verified in %.2f s",
		best.Seconds(), audit.Comparisons, time.Since(start).Seconds())
	if best > limit {
		t.Errorf("the export took %v, and the target is %v", best, limit)
	}
}

func TestTargetPageOf2000RowsIsSoonInteractive(t *testing.T) {
	const limit = 2.0
	needCharts(t)
	gate, _ := verdict.Gate("slower")
	dir := fresh(t, contents(analyse(t, simulate("large", inRounds(0), manyEffects(2000, 10)), 0.05, gate...)))
	var seconds []float64
	for range 5 {
		s, err := strconv.ParseFloat(strings.TrimSpace(browse(t, "interactive.js", "chromium", dir)), 64)
		if err != nil {
			t.Fatal(err)
		}
		seconds = append(seconds, s)
	}
	slices.Sort(seconds)
	if t.Logf("2,000 rows, 3 metrics, 10 rounds, %.1f MB: interactive after %.2f s", float64(len(read(t, dir, htmlFile)))/1e6, seconds); seconds[2] > limit {
		t.Errorf("the target for the median is %v s", limit)
	}
}
