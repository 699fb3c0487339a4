package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/mod/modfile"

	"github.com/perfnb/perfnb"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	// GonbModule is the module of the kernel that runs Go cells.
	GonbModule  = "github.com/janpfeifer/gonb"
	toolsModule = "golang.org/x/tools"
	// gopls is not in go.mod: its many dependencies would weigh on every cell.
	goplsModule  = "golang.org/x/tools/gopls"
	goplsVersion = "v0.23.0"
)

// ErrNoGo says that there is no Go toolchain.
var ErrNoGo = errors.New("a Go cell needs the `go` command, which is not on the PATH; " +
	"install Go (https://go.dev/dl), and in Jupyter run `perfnb install` again")

// Version returns the version of a module that perfnb depends on.
func Version(module string) string {
	data, _ := perfnb.Source.ReadFile("go.mod") // The embed directive names it.
	if file, err := modfile.ParseLax("go.mod", data, nil); err == nil {
		for _, required := range file.Require {
			if required.Mod.Path == module {
				return required.Mod.Version
			}
		}
	}
	return "unknown"
}

// Tools returns a folder that holds gonb and goimports. On first use it builds
// them from the tool lines of the unpacked source, and says so.
func Tools(ctx context.Context, source string, say func(string)) (string, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", ErrNoGo
	}
	dir, err := toolDir("gonb-" + Version(GonbModule) + "-tools-" + Version(toolsModule))
	if err != nil {
		return "", err
	}
	for _, tool := range []string{GonbModule, toolsModule + "/cmd/goimports"} {
		name := path.Base(tool)
		err := provide(ctx, filepath.Join(dir, name), func(output string) error {
			say("building " + name + " for Go cells (first use only)")
			return goCommand(ctx, source, "build", "-o", output, tool)
		})
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}

// Warm builds the tools, and downloads and compiles all that a cell can import
// from perfnb, so that cells run with no network.
func Warm(ctx context.Context, say func(string)) error {
	source, err := Source()
	if err != nil {
		return err
	}
	if _, err := Tools(ctx, source, say); err != nil {
		return err
	}
	say("compiling perfnb's packages for Go cells")
	return goCommand(ctx, source, "build", "./...", GonbModule+"/gonbui")
}

// FindGopls returns the user's gopls or the one that BuildGopls made, or "".
func FindGopls() string {
	if path, err := exec.LookPath("gopls"); err == nil {
		return path
	}
	dir, _ := toolDir("gopls-" + goplsVersion)
	path, _ := exec.LookPath(filepath.Join(dir, "gopls"))
	return path
}

// BuildGopls builds the language server that completes Go code.
func BuildGopls(ctx context.Context) error {
	dir, err := toolDir("gopls-" + goplsVersion)
	if err != nil {
		return err
	}
	return provide(ctx, filepath.Join(dir, "gopls"), func(output string) error {
		module := fmt.Sprintf("module tools\n\ngo 1.26.0\n\nrequire %s %s\n", goplsModule, goplsVersion)
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o644); err != nil {
			return err
		}
		return goCommand(ctx, dir, "build", "-mod=mod", "-o", output, goplsModule)
	})
}

func toolDir(name string) (string, error) {
	return CacheDir(filepath.Join("tools", name+"-"+runtime.GOOS+"-"+runtime.GOARCH))
}

// provide builds a program unless it is there. Kernels that start together
// build it once between them.
func provide(ctx context.Context, program string, build func(output string) error) error {
	if _, err := os.Stat(program); err == nil {
		return nil
	}
	lock := flock.New(program + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(program); err == nil {
		return nil
	}
	partial := program + ".partial"
	_ = os.Remove(partial) // go build refuses to replace what is not a program.
	if err := build(partial); err != nil {
		return fmt.Errorf("cannot build %s, which on first use needs Go's module proxy: %w", filepath.Base(program), err)
	}
	return os.Rename(partial, program)
}

// goCommand runs go for this host, whatever the user's project is set up for.
func goCommand(ctx context.Context, dir string, args ...string) error {
	_, err := process.Run(ctx, process.Command{
		Args: append([]string{"go"}, args...), Dir: dir,
		Env: []string{"GOWORK=off", "GOFLAGS=-buildvcs=false", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH},
	})
	return err
}
