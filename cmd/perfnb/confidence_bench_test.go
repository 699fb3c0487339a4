//go:build bench

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"
)

var verdictTrials = flag.Int("trials", 40, "how many trials a target on verdicts makes")

// The exit statuses of verdicts.
const (
	passed = iota
	failed
	_
	inconclusive
)

// tally counts trials by their exit status.
type tally [inconclusive + 1]int

func (y tally) String() string {
	return fmt.Sprintf("PASS %d, FAIL %d, INCONCLUSIVE %d", y[passed], y[failed], y[inconclusive])
}

// gate runs perfnb with --fail-on slower, and returns its exit status.
func (r *rig) gate(args ...string) int {
	cmd := exec.Command("./perfnb", append(args, "--fail-on", "slower")...)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || (cmd.ProcessState.ExitCode() != failed && cmd.ProcessState.ExitCode() != inconclusive)) {
		r.Fatalf("%v: %v\n%s", args, err, out)
	}
	return cmd.ProcessState.ExitCode()
}

func TestTargetARareSlowModeDoesNotPass(t *testing.T) {
	r := newRig(t)
	// The usual run sleeps, so that the host's noise cannot be what keeps it from passing.
	for name, odds := range map[string]int{"steady": 0, "rare": 10} {
		script := fmt.Sprintf("if ((SRANDOM %% 100 < %d)); then exec sleep 0.047; else exec sleep 0.01; fi\n", odds)
		if err := os.WriteFile(r.path(name), []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var rare, identical tally
	start := time.Now()
	for range *verdictTrials {
		// The budget only ends the trials that would take the whole minute.
		rare[r.gate("ab", "bash steady", "bash rare", "--budget", "8s")]++
		identical[r.gate("ab", "bash steady", "bash ./steady", "--budget", "8s")]++
	}
	t.Logf("one run in ten takes four times as long: %s; identical code: %s; %s in all", rare, identical, time.Since(start).Round(time.Second))
	if rare[passed] > 1 || 2*rare[failed] < *verdictTrials || identical[passed] < *verdictTrials-2 {
		t.Error("the targets are at most 1 PASS and at least half FAIL for the slow mode, and all but 2 PASS for identical code")
	}
}

var goTime = regexp.MustCompile(`[\d.]+ ns/op`)

// doubled returns benchmark output with every time twice as long.
func doubled(output []byte) []byte {
	return goTime.ReplaceAllFunc(output, func(field []byte) []byte {
		ns, _ := strconv.ParseFloat(string(field[:len(field)-len(" ns/op")]), 64) // the pattern matched a number
		return fmt.Appendf(nil, "%g ns/op", 2*ns)
	})
}

func TestTargetFilesOfIdenticalCodeDoNotFail(t *testing.T) {
	r := newRig(t)
	r.run("go", "test", "-c", "-o", "csv.test", "encoding/csv")
	measure := func() []byte {
		return r.run("./csv.test", "-test.run=^$", "-test.bench=.", "-test.count=10", "-test.benchtime=50ms")
	}
	var identical, twice tally
	// Each run is the head of one trial and the base of the next, which halves the time.
	base := measure()
	for range *verdictTrials {
		head := measure()
		for name, output := range map[string][]byte{"base.txt": base, "head.txt": head, "twice.txt": doubled(head)} {
			if err := os.WriteFile(r.path(name), output, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		identical[r.gate("compare", "base.txt", "head.txt")]++
		twice[r.gate("compare", "base.txt", "twice.txt")]++
		base = head
	}
	t.Logf("identical code: %s; head's times doubled: %s", identical, twice)
	if identical[failed] > 2 || twice[failed] < *verdictTrials-2 {
		t.Error("the targets are at most 2 FAIL for identical code, and all but 2 for twice the time")
	}
}
