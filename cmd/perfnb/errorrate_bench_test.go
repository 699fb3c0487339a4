//go:build bench

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/internal/testenv"
)

const (
	trials = 80
	// commandTime is how long the measured command takes on an idle host.
	commandTime = 15 * time.Millisecond
	// An identical-code trial has no deadline to meet. Its shorter budget keeps
	// this benchmark's length down, and still allows some 80 looks.
	identicalBudget, effectBudget = 5 * time.Second, 10 * time.Second
)

// rig is a folder with the measured command and the three tools.
type rig struct {
	*testing.T
	dir string
	// base and longer are step counts: the second makes the command take 10% more time.
	base, longer int
}

func newRig(t *testing.T) *rig {
	testenv.Need(t, "hyperfine")
	r := &rig{T: t, dir: t.TempDir()}
	for _, args := range [][]string{
		{"build", "-o", r.path("perfnb"), "."},
		{"build", "-o", r.path("work"), "./testdata/work"},
		{"test", "-c", "-o", r.path("work.test"), "./testdata/work"},
		{"build", "-o", r.path("benchstat"), "golang.org/x/perf/cmd/benchstat"},
	} {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	const many = 20_000_000
	times := r.hyperfine(1, many)
	startup := slices.Min(times[0])
	perStep := (slices.Min(times[1]) - startup) / many
	r.base, r.longer = int((commandTime.Seconds()-startup)/perStep), int((1.1*commandTime.Seconds()-startup)/perStep)
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) run(args ...string) []byte {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = r.dir
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%v: %v", args, err)
	}
	return out
}

func (r *rig) decode(data []byte, into any) {
	if err := json.Unmarshal(data, into); err != nil {
		r.Fatal(err)
	}
}

func command(steps int) string { return fmt.Sprint("./work ", steps) }

func (r *rig) hyperfine(base, head int) [2][]float64 {
	r.run("hyperfine", "-N", "--warmup", "1", "--runs", "20", "--export-json", "times.json", command(base), command(head))
	data, _ := os.ReadFile(r.path("times.json"))
	var file struct{ Results []struct{ Times []float64 } }
	r.decode(data, &file)
	return [2][]float64{file.Results[0].Times, file.Results[1].Times}
}

// Each tool answers 1 if it finds head slower at the 5% level, -1 if faster, and 0 otherwise.

// beyondMargin gives a peer perfnb's margin: a difference that it finds counts only if it is over 5%.
func beyondMargin(ratio float64) int {
	if math.Abs(math.Log(ratio)) <= math.Log(1.05) {
		return 0
	}
	return int(math.Copysign(1, ratio-1))
}

func (r *rig) byHyperfine(head int) int {
	times := r.hyperfine(r.base, head)
	n := float64(len(times[0]))
	meanA, varA := stat.MeanVariance(times[0], nil)
	meanB, varB := stat.MeanVariance(times[1], nil)
	df := (n - 1) * (varA + varB) * (varA + varB) / (varA*varA + varB*varB)
	t := (meanB - meanA) / math.Sqrt((varA+varB)/n)
	if math.Abs(t) < (distuv.StudentsT{Sigma: 1, Nu: df}).Quantile(0.975) {
		return 0
	}
	return beyondMargin(meanB / meanA)
}

func (r *rig) byBenchstat(head int) int {
	for i, steps := range []int{r.base, head} {
		out := r.run("./work.test", "-test.bench=.", "-test.count=10", "-test.benchtime=2x", fmt.Sprint("-steps=", steps))
		if err := os.WriteFile(r.path(fmt.Sprint(i)), out, 0o600); err != nil {
			r.Fatal(err)
		}
	}
	for line := range strings.Lines(string(r.run("./benchstat", "-format", "csv", "0", "1"))) {
		if fields := strings.Split(line, ","); strings.HasPrefix(line, "Work") {
			change, _ := strconv.ParseFloat(strings.TrimSuffix(fields[5], "%"), 64) // "~" is none
			return beyondMargin(1 + change/100)
		}
	}
	r.Fatal("benchstat printed no row")
	return 0
}

func (r *rig) byPerfnb(head int, budget time.Duration) int {
	var out struct{ Rows []struct{ Finding string } }
	r.decode(r.run("./perfnb", "ab", command(r.base), command(head), "--budget", budget.String(), "--json"), &out)
	return map[string]int{"slower": 1, "faster": -1}[out.Rows[0].Finding]
}

// race runs the trials, the tools taking turns, and returns how many of
// perfnb's answers count. One that comes later than the deadline is no answer.
func (r *rig) race(head int, budget, deadline time.Duration, counts func(answer int) bool) int {
	tools := []struct {
		name    string
		answer  func(head int) int
		counted int
		seconds []float64
	}{
		{name: "perfnb", answer: func(head int) int { return r.byPerfnb(head, budget) }},
		{name: "benchstat", answer: r.byBenchstat}, {name: "t-test on hyperfine", answer: r.byHyperfine},
	}
	for range trials {
		for i := range tools {
			tool, start := &tools[i], time.Now()
			if counts(tool.answer(head)) && time.Since(start) <= deadline {
				tool.counted++
			}
			tool.seconds = append(tool.seconds, time.Since(start).Seconds())
		}
	}
	for _, tool := range tools {
		r.Logf("%s: %d of %d trials, in a median of %.1f s", tool.name, tool.counted, trials, median(tool.seconds))
	}
	return tools[0].counted
}

func (r *rig) expectFewFalseDifferences() {
	if n := r.race(r.base, identicalBudget, time.Hour, func(answer int) bool { return answer != 0 }); n > 8 {
		r.Errorf("%d false differences; the target is at most 8", n)
	}
}

func TestTargetIdenticalCommandsAreSeldomCalledDifferent(t *testing.T) {
	onBothHosts(t, (*rig).expectFewFalseDifferences)
}

func TestTargetARealTenPercentIsFound(t *testing.T) {
	r := newRig(t)
	if n := r.race(r.longer, effectBudget, effectBudget, func(answer int) bool { return answer == 1 }); n < 66 {
		t.Errorf("%d effects found; the target is at least 66", n)
	}
}

// burst keeps every CPU busy for 0.3 s on average, then rests for 0.7 s on
// average, until the context ends.
func burst(ctx context.Context) {
	random := rand.New(rand.NewPCG(1, 1))
	spell := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }
	for ctx.Err() == nil {
		end := time.Now().Add(spell(300 * time.Millisecond))
		var busy sync.WaitGroup
		for range runtime.NumCPU() {
			busy.Go(func() {
				for from, to := make([]byte, 4<<20), make([]byte, 4<<20); time.Now().Before(end); {
					copy(to, from)
				}
			})
		}
		busy.Wait()
		time.Sleep(spell(700 * time.Millisecond))
	}
}
