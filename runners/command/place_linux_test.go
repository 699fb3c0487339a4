package command_test

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
)

func TestOnlyCommandsOfOneThreadShareACPU(t *testing.T) {
	if runtime.NumCPU() == 1 {
		t.Skip("there is one CPU")
	}
	const note = "grep Cpus_allowed_list /proc/self/status >>log; "
	for _, c := range []struct {
		name, head string
		lockstep   runners.Lockstep
		shares     bool
	}{
		{"one after another", "sleep 0.01; sleep 0.01", "", true},
		{"turned off", "true", runners.LockstepOff, false},
		{"a pipeline", "sleep 0.1 | cat", "", false},
		{"a job", "sleep 0.2 & sleep 0.1; wait", "", false},
		{"threads", os.Args[0] + " -test.run=none", "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			harness := command.Harness{Commands: lines(note+":", note+c.head), Shell: true, Warmup: 1}
			set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 2, Lockstep: c.lockstep}, runners.Options{})
			if err != nil {
				t.Fatal(err)
			}
			log, _ := os.ReadFile("log")
			timed := strings.Split(strings.TrimSpace(string(log)), "\n")[2:]
			confined := !slices.ContainsFunc(timed, func(cpus string) bool { return strings.ContainsAny(cpus, "-,") })
			if confined != c.shares || (set.Rows[0].Settings != nil) != c.shares || timed[0] != timed[1] || timed[2] != timed[3] {
				t.Errorf("the CPUs were %q, and the settings are %v", timed, set.Rows[0].Settings)
			}
		})
	}
}
