package warmup

import (
	"context"
	_ "embed" // The driver is a source file.
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed internal/gomix/driver.go
var goDriver string

// goBatch is added to a workload that defines only run.
const goBatch = `
func batch(calls int, seed uint64) uint64 {
	state := seed
	for call := 0; call < calls; call++ {
		state += run(state + uint64(call))
	}
	return state
}
`

var goPackage = regexp.MustCompile(`(?m)^package \w+`)

func buildGo(ctx context.Context, a Arm, j job) (*program, error) {
	source := "package main; " + goPackage.ReplaceAllString(a.Go, "")
	if !strings.Contains(source, "func batch(") {
		if !strings.Contains(source, "func run(") {
			return nil, errors.New("the Go workload must define `func run(x uint64) uint64` or `func batch(calls int, seed uint64) uint64`")
		}
		source += goBatch
	}
	for name, text := range map[string]string{"workload.go": source, "driver.go": goDriver} {
		if err := os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o666); err != nil {
			return nil, err
		}
	}
	tool := func(args ...string) ([]byte, error) {
		return process.Output(ctx, process.Command{Args: append([]string{"go"}, args...), Dir: j.dir, Env: []string{"GOWORK=off"}})
	}
	version, err := tool("env", "GOVERSION")
	if err != nil {
		return nil, err
	}
	binary := filepath.Join(j.dir, "workload")
	if _, err := tool(slices.Concat([]string{"build", "-o", binary}, a.Flags, []string{"workload.go", "driver.go"})...); err != nil {
		return nil, err
	}
	release := strings.TrimSpace(string(version))
	return &program{
		detail: describe(release, a.Flags), identity: goDriver, environment: []measure.Fact{{Name: "Go", Value: release}},
		// Go has no JIT compiler, so it is known to have had no events.
		run: j.driver(append([]string{binary}, j.args()...), func(int64) ([]measure.Event, bool, error) { return nil, true, nil }),
	}, nil
}
