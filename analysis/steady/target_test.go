//go:build bench

package steady

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
)

// rscript returns an Rscript that has changepoint, installing one if need be.
func rscript(t *testing.T) string {
	prefix := filepath.Join(testenv.Root(), ".tools", "r")
	own := filepath.Join(prefix, "bin", "Rscript")
	for _, path := range []string{"Rscript", own} {
		if exec.Command(path, "-e", "library(changepoint)").Run() == nil {
			return path
		}
	}
	install := exec.Command(testenv.Need(t, "micromamba"), "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "r-changepoint")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("installing r-changepoint: %v\n%s", err, out)
	}
	return own
}

// targetSeries has two series of each class, and two with many spikes, on which
// PELT prunes well.
func targetSeries() [][]float64 {
	var all [][]float64
	for seed := range uint64(2) {
		spiky := made(seed, stretch{80, 8, 0.05}, stretch{29920, 1, 0.01})
		random := rand.New(rand.NewPCG(seed, 2))
		for range 100 {
			spiky[random.IntN(len(spiky))] *= 2 + 20*random.Float64()
		}
		all = append(all, spiky,
			made(seed+10, stretch{30000, 1, 0.02}),
			made(seed+20, stretch{75, 4, 0.02}, stretch{925, 1.8, 0.02}, stretch{29000, 1, 0.02}),
			made(seed+30, stretch{7000, 0.8, 0.02}, stretch{23000, 1, 0.02}),
			made(seed+40, stretch{1000, 2, 0.02}, stretch{12000, 1, 0.02}, stretch{14000, 1.2, 0.02}, stretch{3000, 1, 0.02}))
	}
	return all
}

func TestTargetSegmentingAgainstR(t *testing.T) {
	all := targetSeries()
	var text strings.Builder
	for _, values := range all {
		fmt.Fprintln(&text, strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ","))
	}
	path := filepath.Join(t.TempDir(), "series.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(rscript(t), filepath.Join("testdata", "segment.R"), path).CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != len(all) {
		t.Fatalf("R: %v\n%s", err, out)
	}
	var ours, theirs float64
	identical := 0
	for i, values := range all {
		fields := strings.Fields(lines[i])
		seconds, _ := strconv.ParseFloat(fields[0], 64)
		var want []int
		for _, field := range fields[1:] {
			end, _ := strconv.ParseFloat(field, 64)
			want = append(want, int(end))
		}
		start := time.Now()
		got := segmentEnds(values)
		ours, theirs = ours+time.Since(start).Seconds(), theirs+seconds
		// R prunes one step too soon for segments of two, and can miss the optimum.
		if slices.Equal(got, want) {
			identical++
		} else if price(values, got) > price(values, want) {
			t.Errorf("series %d: ends %v cost more than R's %v", i, got, want)
		}
	}
	t.Logf("ten series of 30,000 points: perfnb %.3f s, R's changepoint %.1f s, %.0f times as fast; %d with identical ends, none worse",
		ours, theirs, theirs/ours, identical)
	if theirs < 5*ours {
		t.Error("the target is 5 times as fast")
	}
}
