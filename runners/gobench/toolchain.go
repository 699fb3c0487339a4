// Package gobench measures Go code: the benchmarks of packages ([Packages]) and
// variants typed in a cell ([Snippets]). Both need a Go toolchain.
package gobench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/process"
)

// defaultTimeout ends a process that hangs, as `go test` does.
const defaultTimeout = 10 * time.Minute

// toolchain is the go command as it behaves in one folder.
type toolchain struct {
	dir string
	env []string
}

func (t toolchain) run(ctx context.Context, args ...string) (string, error) {
	out, err := process.Output(ctx, process.Command{Args: append([]string{"go"}, args...), Dir: t.dir, Env: t.env})
	if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%w; measuring Go code needs a Go toolchain on the PATH", err)
	}
	return strings.TrimSpace(string(out)), err
}

// environment is the toolchain's release, and the variables that bear on results.
type environment struct {
	release, goflags string
	// root and modules are GOROOT and GOMODCACHE.
	root, modules string
	// facts names the release and its platform, and then each variable that is set.
	facts []measure.Fact
}

var (
	buildVariables   = strings.Fields("GOFLAGS GOEXPERIMENT GOFIPS140 CGO_ENABLED GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64")
	runtimeVariables = strings.Fields("GOGC GOMAXPROCS GOMEMLIMIT GODEBUG")
)

func (t toolchain) environment(ctx context.Context) (environment, error) {
	var all, changed map[string]string
	out, err := t.run(ctx, "env", "-json", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOROOT", "GOMODCACHE")
	if err != nil {
		return environment{}, err
	}
	if err := json.Unmarshal([]byte(out), &all); err != nil {
		return environment{}, fmt.Errorf("reading the output of go env: %w", err)
	}
	// This adds what `go env -w` has set, from Go 1.23 on.
	out, _ = t.run(ctx, slices.Concat([]string{"env", "-json", "-changed"}, buildVariables)...)
	_ = json.Unmarshal([]byte(out), &changed)
	e := environment{release: all["GOVERSION"], goflags: all["GOFLAGS"], root: all["GOROOT"], modules: all["GOMODCACHE"]}
	e.facts = []measure.Fact{{Name: "Go", Value: e.release + " " + all["GOOS"] + "/" + all["GOARCH"]}}
	for _, name := range slices.Concat(buildVariables, runtimeVariables) {
		if value := cmp.Or(all[name], changed[name], t.getenv(name)); value != "" {
			e.facts = append(e.facts, measure.Fact{Name: name, Value: value})
		}
	}
	return e, nil
}

// language returns the release's version of Go, or "" for one in development.
func (e environment) language() string { return version.Lang(strings.Fields(e.release + " ?")[0]) }

// getenv returns a variable as a process will see it.
func (t toolchain) getenv(name string) string {
	for _, entry := range slices.Backward(t.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// fingerprint identifies the environment together with further settings.
func (e environment) fingerprint(settings []string) string {
	return digest.Strings(append([]string{fmt.Sprint(e.facts)}, settings...)...)
}
