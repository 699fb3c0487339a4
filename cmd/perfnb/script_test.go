package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/perfnb/perfnb/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"perfnb": main}) }

// TestCommands runs the transcripts in testdata/script. There, `status N ARGS`
// runs perfnb and expects that exit status, and [missing:TOOL] is never true in CI.
func TestCommands(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PERFNB_LOCK", env.WorkDir+"/.lock")
			env.Setenv("PERFNB_BUILD_CACHE", env.WorkDir+"/.builds")
			env.Setenv("TESTDATA", filepath.Join(testenv.Root(), "cmd", "perfnb", "testdata"))
			env.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
			home, err := os.UserHomeDir()
			for name, usual := range map[string]string{"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"} {
				env.Setenv(name, cmp.Or(os.Getenv(name), filepath.Join(home, usual)))
			}
			return err
		},
		Condition: func(condition string) (bool, error) {
			tool, known := strings.CutPrefix(condition, "missing:")
			if !known {
				return false, errors.New("unknown condition " + condition)
			}
			_, noProgram := exec.LookPath(tool)
			_, noFile := os.Stat(tool)
			return noProgram != nil && noFile != nil && os.Getenv("CI") == "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				err := ts.Exec("perfnb", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					status, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}
