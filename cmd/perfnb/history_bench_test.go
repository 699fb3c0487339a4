//go:build bench

package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
)

// madeSeries has 3% noise, and is 5% slower from the point step on, if that is not 0.
type madeSeries struct {
	values []float64
	step   int
}

func makeSeries(random *rand.Rand, points int, rho float64, stepped bool) (s madeSeries) {
	if stepped {
		s.step = points/10 + random.IntN(points*8/10+1)
	}
	noise := random.NormFloat64()
	for i := range points {
		noise = rho*noise + math.Sqrt(1-rho*rho)*random.NormFloat64()
		if s.values = append(s.values, 100*(1+0.03*noise)); stepped && i >= s.step {
			s.values[i] *= 1.05
		}
	}
	return s
}

// writeSeries writes a table in which the commits have hashes of full length, and the rows are called r0, r1 and so on.
func (r *rig) writeSeries(name string, all []madeSeries) {
	file, err := os.Create(r.path(name))
	if err != nil {
		r.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "commit,name,value,unit")
	for commit := range all[0].values {
		for row, s := range all {
			fmt.Fprintf(w, "c%039d,r%d,%.4f,ns\n", commit, row, s.values[commit])
		}
	}
	if err := w.Flush(); err != nil {
		r.Fatal(err)
	}
}

// foundSteps holds each row's steps, and the time that finding them took.
type foundSteps struct {
	Seconds float64
	Steps   map[string][]int
}

// historySteps times the whole command, reading included. Drifts count as steps at no commit.
func (r *rig) historySteps(file string) foundSteps {
	start := time.Now()
	data := r.run("./perfnb", "history", "show", file, "--json")
	found := foundSteps{time.Since(start).Seconds(), map[string][]int{}}
	var out struct {
		Changes, Drifts []struct{ Name, Commit string }
	}
	r.decode(data, &out)
	for _, c := range out.Changes {
		at, _ := strconv.Atoi(c.Commit[1:])
		found.Steps[c.Name] = append(found.Steps[c.Name], at)
	}
	for _, c := range out.Drifts {
		found.Steps[c.Name] = append(found.Steps[c.Name], -100)
	}
	return found
}

// peerSteps times only the peer's detection.
func (r *rig) peerSteps(peer, file string) (found foundSteps) {
	python := filepath.Join(testenv.Root(), ".tools", "peers", "bin", "python")
	if _, err := os.Stat(python); err != nil {
		r.Fatal("asv and Otava are missing; `make bench` installs them")
	}
	r.decode(r.run(python, filepath.Join(testenv.Root(), "cmd", "perfnb", "testdata", "peer_steps.py"), peer, file), &found)
	return found
}

// share is that of flat series with any step, or of stepped ones with a step within 5 commits of theirs.
func (f foundSteps) share(all []madeSeries) float64 {
	count := 0
	for i, s := range all {
		if slices.ContainsFunc(f.Steps[fmt.Sprint("r", i)], func(at int) bool { return s.step == 0 || max(at-s.step, s.step-at) <= 5 }) {
			count++
		}
	}
	return float64(count) / float64(len(all))
}

// perfnb's threshold rises with the number of rows. So it must meet each target both for a
// series alone, where false steps are likeliest, and among a thousand, where real ones are hardest to find.
func TestTargetHistoryFindsRealStepsAndFewOthers(t *testing.T) {
	r, seed := newRig(t), rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	for _, c := range []struct {
		name     string
		rho      float64
		stepped  bool
		from, to float64
	}{
		{"false steps", 0, false, 0, 0.02},
		{"false steps at an autocorrelation of 0.7", 0.7, false, 0, 0.05},
		{"a 5% step found", 0, true, 0.95, 1},
		{"a 5% step found at an autocorrelation of 0.7 (no target)", 0.7, true, 0, 1},
	} {
		all, alone := make([]madeSeries, 1000), foundSteps{Steps: map[string][]int{}}
		for i := range all {
			all[i] = makeSeries(random, 200, c.rho, c.stepped)
			r.writeSeries("one.csv", all[i:i+1])
			alone.Steps[fmt.Sprint("r", i)] = r.historySteps("one.csv").Steps["r0"]
		}
		r.writeSeries("all.csv", all)
		ours := []float64{alone.share(all), r.historySteps("all.csv").share(all)}
		t.Logf("%s: perfnb %.1f%% alone and %.1f%% in one table, asv %.1f%%, Otava %.1f%%", c.name, 100*ours[0], 100*ours[1],
			100*r.peerSteps("asv", "all.csv").share(all), 100*r.peerSteps("otava", "all.csv").share(all))
		if slices.Min(ours) < c.from || slices.Max(ours) > c.to {
			t.Errorf("%s: the target is %.0f%% to %.0f%%", c.name, 100*c.from, 100*c.to)
		}
	}
}

// Half the rows have a step, and half have noise that wanders.
func (r *rig) raceOnHistory(rows, commits int) {
	random, all := rand.New(rand.NewPCG(1, 0)), make([]madeSeries, 10*rows)
	for i := range all {
		all[i] = makeSeries(random, commits, 0.7*float64(i/2%2), i%2 == 1)
	}
	r.writeSeries("small.csv", all[:rows])
	r.writeSeries("large.csv", all)
	best := func(file string) float64 {
		return min(r.historySteps(file).Seconds, r.historySteps(file).Seconds, r.historySteps(file).Seconds)
	}
	small, large := best("small.csv"), best("large.csv")
	asv, otava := r.peerSteps("asv", "small.csv").Seconds, r.peerSteps("otava", "small.csv").Seconds
	r.Logf("%d rows of %d commits: perfnb %.2f s, asv %.1f s, Otava %.1f s, so %.0f times as fast as the quicker; ten times the rows take %.1f s, %.1f times as long",
		rows, commits, small, asv, otava, min(asv, otava)/small, large, large/small)
	if min(asv, otava) < 10*small || large > 12*small {
		r.Error("the targets are 10 times as fast, and ten times the rows in at most 12 times as long")
	}
}

func TestTargetHistoryShowIsFastAndLinear(t *testing.T) { newRig(t).raceOnHistory(1000, 1000) }
