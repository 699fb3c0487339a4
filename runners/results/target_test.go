//go:build bench

package results_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
)

// generate writes what `go test -benchmem -count 20` would print for so many
// benchmarks. On head, every tenth is 20% slower.
func generate(t *testing.T, dir string, benchmarks int, head bool) string {
	path := filepath.Join(dir, fmt.Sprint(benchmarks, "-", head, ".txt"))
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	w, seed := bufio.NewWriter(file), uint64(1)
	if head {
		seed = 2
	}
	random := rand.New(rand.NewPCG(seed, 0))
	fmt.Fprint(w, "goos: linux\ngoarch: amd64\npkg: example.com/m\ncpu: Some CPU\n")
	for i := range benchmarks {
		level := 100 + float64(i%997)*7
		if head && i%10 == 0 {
			level *= 1.2
		}
		for range 20 {
			fmt.Fprintf(w, "BenchmarkCase%d/size=%d-8 \t%8d\t%12.1f ns/op\t%8d B/op\t%8d allocs/op\n",
				i/10, 1<<(i%10), int(1e9/level), level*math.Exp(0.02*random.NormFloat64()), 16*(i%50), i%50)
		}
	}
	fmt.Fprint(w, "PASS\n")
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

// cost is the least wall time and peak memory, in bytes, of several runs.
type cost struct{ seconds, memory float64 }

func costOf(t *testing.T, runs int, last string, args ...string) cost {
	best := cost{math.Inf(1), math.Inf(1)}
	for range runs {
		var out bytes.Buffer
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdout, cmd.Stderr = &out, os.Stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			t.Fatal(err)
		}
		best.seconds = min(best.seconds, time.Since(start).Seconds())
		best.memory = min(best.memory, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024)
		if !bytes.Contains(out.Bytes(), []byte(last)) {
			t.Fatalf("%s did not print %s", args[0], last)
		}
	}
	return best
}

func TestTargetCompareAgainstBenchstat(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-o", dir+"/", "./cmd/perfnb", "golang.org/x/perf/cmd/benchstat")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	base, head := generate(t, dir, 5000, false), generate(t, dir, 5000, true)
	peer := costOf(t, 2, "Case499", dir+"/benchstat", base, head)
	small := costOf(t, 5, "Case499", dir+"/perfnb", "compare", base, head)
	large := costOf(t, 3, "Case4999", dir+"/perfnb", "compare", generate(t, dir, 50000, false), generate(t, dir, 50000, true))

	t.Logf("5,000 × 20: benchstat %.2f s, perfnb %.3f s: %.1f times as fast (target 15)", peer.seconds, small.seconds, peer.seconds/small.seconds)
	t.Logf("50,000 × 20: %.2f s and %.0f MB (target 700): %.1f times the time and %.1f times the memory",
		large.seconds, large.memory/1e6, large.seconds/small.seconds, large.memory/small.memory)
	if peer.seconds < 15*small.seconds {
		t.Error("compare is not 15 times as fast as benchstat")
	}
	if large.memory >= 700e6 {
		t.Error("50,000 rows take 700 MB or more")
	}
	// Ten times the input may cost ten times as much, and a fifth more for caches and noise.
	if large.seconds > 12*small.seconds || large.memory > 12*small.memory {
		t.Error("compare's time or memory grows faster than its input")
	}
}
