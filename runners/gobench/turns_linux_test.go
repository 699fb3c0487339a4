package gobench_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
)

// fourfold returns two arms of a module whose function work takes four times as long in head.
func fourfold(t *testing.T, imports, benchmarks string) gobench.Packages {
	t.Helper()
	testenv.Slow(t)
	dir := folder(t, files{"go.mod": goMod, "m_test.go": `package m

import ("os"; "testing"; ` + imports + `)

var steps = 500 * len(os.Getenv("WORK"))

//go:noinline
func work() (x int) { for i := range steps { x = (x ^ i) * 31 }; return x }
` + benchmarks})
	return gobench.Packages{Time: 30 * time.Millisecond, Arms: []gobench.Arm{{Dir: dir, Env: []string{"WORK=."}}, {Dir: dir, Env: []string{"WORK=...."}}}}
}

func TestBenchmarksTakeTurnsAsTheyAreOrFallBack(t *testing.T) {
	harness := fourfold(t, `"syscall"; "time"`, `
func BenchmarkCounted(b *testing.B) { for range b.N { work() } }
func BenchmarkNested(b *testing.B) { b.Run("loop", func(b *testing.B) { for b.Loop() { work() } }) }
func BenchmarkStopped(b *testing.B) {
	for i := range b.N {
		if i%2000 == 0 { b.StopTimer(); for range 6000/len(os.Getenv("WORK")) { work() }; b.StartTimer() }
		work()
	}
}
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(pb *testing.PB) { for pb.Next() { work() } }) }
func BenchmarkLong(b *testing.B) { for b.Loop() { time.Sleep(time.Duration(steps) * 10 * time.Microsecond) } }
func BenchmarkSleeps(b *testing.B) { for b.Loop() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 800 * int64(steps)}, nil) } }
func BenchmarkClock(b *testing.B) {
	start := time.Now()
	for range b.N { work() }
	b.ReportMetric(float64(time.Since(start))/float64(b.N), "own-ns")
}
func BenchmarkDeadlocks(b *testing.B) { locked(b, 0) }
func BenchmarkRefuses(b *testing.B) { locked(b, syscall.LOCK_NB) }
func locked(b *testing.B, how int) {
	file, _ := os.Open("go.mod")
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|how); err != nil { b.Fatal(err) }
	for b.Loop() { work() }
}`)
	obstacles := map[string]string{
		"Counted": "", "Nested/loop": "", "Stopped": "", "Parallel": "", "Long": "too long for turns", "Sleeps": "waits for something",
		"Clock": "own-ns may come from the clock", "Deadlocks": "that another held", "Refuses": "failed beside another",
	}
	dir := t.TempDir()
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 4, Lockstep: runners.LockstepOn}, runners.Options{Store: dir})
	if err != nil {
		t.Fatal(err)
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	if len(pairs) != len(obstacles) {
		t.Fatalf("%d rows were compared", len(pairs))
	}
	stored, err := store.Open(dir).Load("e")
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range pairs {
		row := set.Rows[pair.Row]
		if want := obstacles[row.Name]; (want == "") != (row.Turns.Seconds > 0) || !strings.Contains(row.Turns.Obstacle, want) {
			t.Errorf("%s has the turns %+v", row.Name, *row.Turns)
		}
		if math.Abs(math.Log(4*pair.Estimate.Speedup)) > math.Ln2 {
			t.Errorf("four times the work gives %s a speedup of %.2f", row.Name, pair.Estimate.Speedup)
		}
		if again := stored.Rows[pair.Row]; *again.Turns != *row.Turns || len(again.Runs) != 8 {
			t.Errorf("%s is stored with %d processes and the turns %+v", row.Name, len(again.Runs), *again.Turns)
		}
	}
}

func TestWorkStaysOnOneThreadUnlessItHandsOver(t *testing.T) {
	harness := fourfold(t, `"iter"; "runtime"`, `
var sink []byte
func BenchmarkCoroutine(b *testing.B) {
	next, _ := iter.Pull(func(yield func(int) bool) { for yield(0) {} })
	for b.Loop() { sink = make([]byte, 1024); next() }
}
func BenchmarkClean(b *testing.B) { for b.Loop() { work() } }
func BenchmarkGarbage(b *testing.B) { for b.Loop() { sink = make([]byte, 1024) } }
func BenchmarkOneSided(b *testing.B) { for b.Loop() { if work(); steps > 500 { sink = make([]byte, 1024) } } }
func BenchmarkYields(b *testing.B) { for range b.N { sink = make([]byte, 1024); runtime.Gosched() } }`)
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 2, Lockstep: runners.LockstepOn}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range set.Rows {
		if !row.Ruler && (row.Turns.Seconds == 0 || row.Turns.OneThread != (row.Name == "Garbage" || row.Name == "Clean")) {
			t.Errorf("%s has the turns %+v", row.Name, *row.Turns)
		}
	}
}

func TestAHypothesisAboutSpeedItselfIsJudgedByWholeProcesses(t *testing.T) {
	harness := fourfold(t, `_ "fmt"`, `
func BenchmarkTime(b *testing.B) { for b.Loop() { work() } }
func BenchmarkRate(b *testing.B) { for b.Loop() { work() }; b.ReportMetric(1, "bytes/s") }
func BenchmarkAllocs(b *testing.B) { for b.Loop() { work() } }
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(pb *testing.PB) { for pb.Next() { work() } }) }`)
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 2, Hypotheses: []verdict.Hypothesis{
		verdict.Claim("H1").All("Time").AtLeast(1).In("s"), verdict.Claim("H2").All("Allocs").Metric("allocs/op").AtLeast(1),
		verdict.Claim("H3").All("Rate").Metric("bytes/s").AtLeast(1), verdict.Claim("H4").All("Parallel").On("head").Faster().ThanRow("Time"),
	}}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range set.Rows {
		// On a noisy host, Allocs and Parallel may get whole processes for another reason.
		if !row.Ruler && (strings.Contains(row.Turns.Obstacle, "bounds a figure") != (row.Name == "Time" || row.Name == "Rate") ||
			row.Name == "Parallel" && row.Turns.Seconds > 0 && runtime.GOMAXPROCS(0) > 1) {
			t.Errorf("%s has the turns %+v", row.Name, *row.Turns)
		}
	}
}

func TestFrozenProcessesEndWithTheRun(t *testing.T) {
	run := func(ctx context.Context, t *testing.T, ids string) error {
		harness := fourfold(t, `"fmt"`, `
func BenchmarkWork(b *testing.B) {
	_ = os.WriteFile(fmt.Sprint(`+"`"+ids+"/`"+`, os.Getpid()), nil, 0o600)
	for b.Loop() { work() }
}`)
		_, err := runners.Run(ctx, runners.Experiment{Name: "e", Harness: harness, Rounds: 500, Lockstep: runners.LockstepOn}, runners.Options{})
		return err
	}
	if ids := os.Getenv("BE_THE_CALLER"); ids != "" {
		t.Fatal(run(t.Context(), t, ids))
	}
	testenv.Slow(t)
	// await waits until the processes' states, such as T for frozen, are as wanted.
	await := func(t *testing.T, ids string, wanted func(states string) bool) {
		for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
			entries, _ := os.ReadDir(ids)
			states := ""
			for _, entry := range entries {
				if stat, err := os.ReadFile(filepath.Join("/proc", entry.Name(), "stat")); err == nil && len(stat) > 0 {
					states += string(stat[bytes.LastIndexByte(stat, ')')+2])
				}
			}
			if wanted(states) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("the states are still %q", states)
			}
		}
	}
	frozen := func(states string) bool { return strings.Contains(states, "T") }
	gone := func(states string) bool { return strings.Trim(states, "Z") == "" }
	t.Run("interrupt", func(t *testing.T) {
		ids, ended := t.TempDir(), make(chan error)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		go func() { ended <- run(ctx, t, ids) }()
		await(t, ids, frozen)
		interrupt()
		expectError(t, <-ended, "cancel")
		await(t, ids, gone)
	})
	t.Run("kill", func(t *testing.T) {
		ids := t.TempDir()
		caller := exec.Command(os.Args[0], "-test.run=^TestFrozenProcessesEndWithTheRun$")
		caller.Env = append(os.Environ(), fmt.Sprint("BE_THE_CALLER=", ids), "TMPDIR="+t.TempDir())
		if err := caller.Start(); err != nil {
			t.Fatal(err)
		}
		await(t, ids, frozen)
		_ = caller.Process.Kill()
		_ = caller.Wait()
		await(t, ids, gone)
	})
}
