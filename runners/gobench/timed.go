package gobench

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/hook"
	"github.com/perfnb/perfnb/runners/gobench/internal/layout"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// timedBuilder builds programs that can take turns and be laid out afresh.
type timedBuilder struct {
	toolchain
	// program, if not empty, stands for the go command. root is GOROOT, and scratch a folder of its own.
	program, root, scratch string
	// overlay holds the user's own and, if hooked, the files of package testing.
	overlay map[string]string
	hooked  bool
	// layouts says whether they are to vary, and warnings why they cannot.
	layouts  bool
	warnings []measure.Warning
	// linker is the path of the hooked one, once that has been built.
	linker     string
	linkerOnce sync.Once
}

// aboutLayout matches the flags of a change that is about layout.
var aboutLayout = regexp.MustCompile(`-(pgo=[^o]|pgo [^o]|randlayout|funcalign)`)

// keepsLayout reports whether the programs that are built with some flags are measured as they were linked.
func keepsLayout(workspace runners.Workspace, flags ...string) bool {
	if workspace.Layouts != nil {
		return *workspace.Layouts == 0
	}
	return aboutLayout.MatchString(strings.Join(flags, " "))
}

func newTimedBuilder(goTool toolchain, env environment, flags []string, workspace runners.Workspace, keepLayout bool) (*timedBuilder, error) {
	scratch, err := os.MkdirTemp(workspace.Dir, "go")
	if err != nil {
		return nil, err
	}
	t := &timedBuilder{toolchain: goTool, root: env.root, layouts: !keepLayout}
	if t.scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	const firstWithLayouts = "go1.23"
	if language := env.language(); t.layouts && language != "" && version.Compare(language, firstWithLayouts) < 0 {
		t.layouts, t.warnings = false, []measure.Warning{{
			Code:    "one-layout",
			Message: fmt.Sprintf("The linker of %s cannot vary where functions are placed, so these results are those of one layout.", env.release),
			Remedy:  "Use " + firstWithLayouts + " or later.",
		}}
	}
	if t.overlay, err = readOverlay(goTool.dir, slices.Concat(splitGOFLAGS(env.goflags), flags)); err != nil {
		return nil, err
	}
	if paths.Contains(env.modules, env.root) { // a downloaded toolchain, whose files the go command will not overlay
		t.root = filepath.Join(t.scratch, "root")
		if err := os.Symlink(env.root, t.root); err != nil {
			return nil, err
		}
		t.program, t.env = filepath.Join(t.root, "bin", "go"), append(slices.Clip(t.env), "GOROOT="+t.root, "GOTOOLCHAIN=local")
	}
	if workspace.Lockstep == runners.LockstepOff || lockstep.Unavailable() != "" {
		return t, nil
	}
	files, err := hook.Testing(t.root, t.scratch)
	maps.Copy(t.overlay, files)
	t.hooked = len(files) > 0
	return t, err
}

// readOverlay returns the files of the last -overlay among some flags.
func readOverlay(dir string, flags []string) (map[string]string, error) {
	path, overlay := "", struct{ Replace map[string]string }{map[string]string{}}
	for i, flag := range flags {
		if name, value, hasValue := cutFlag(flag); name == "overlay" {
			if path = value; !hasValue && i+1 < len(flags) {
				path = flags[i+1]
			}
		}
	}
	if path == "" {
		return overlay.Replace, nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	data, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(data, &overlay)); err != nil {
		return nil, fmt.Errorf("reading the overlay %s: %w", path, err)
	}
	return overlay.Replace, nil
}

func writeOverlay(path string, files map[string]string) error {
	encoded, _ := json.Marshal(map[string]any{"Replace": files})
	return os.WriteFile(path, encoded, 0o600)
}

// build runs the go command, whose arguments end with what it is to build. Files are added to the
// overlay. The linker is nil unless layouts vary.
func (t *timedBuilder) build(ctx context.Context, output string, args, targets []string, files map[string]string) (*layout.Linker, error) {
	replace := maps.Clone(t.overlay)
	maps.Copy(replace, files)
	overlay := t.overlayFile()
	if len(files) > 0 {
		overlay = filepath.Join(t.scratch, "more.json")
	}
	if err := writeOverlay(overlay, replace); err != nil {
		return nil, err
	}
	args = slices.Concat(args, []string{"-overlay", overlay, "-o", output})
	if t.layouts {
		var log strings.Builder
		cmd := t.command(slices.Concat(args, layout.BuildFlags, targets)...)
		cmd.Env, cmd.Stderr = append(slices.Clip(t.env), "GOTMPDIR="+t.scratch), &log
		if _, err := process.Run(ctx, cmd); err == nil {
			return layout.FindLinker(log.String(), output, layout.Tools{Dir: t.dir, Env: t.env, Hooked: t.hookedLinker}), nil
		} // the log would bury the compiler's messages
	}
	_, err := process.Run(ctx, t.command(slices.Concat(args, targets)...))
	return nil, err
}

// overlayFile is the overlay of a build that added no files.
func (t *timedBuilder) overlayFile() string { return filepath.Join(t.scratch, "overlay.json") }

func (t *timedBuilder) command(args ...string) process.Command {
	return process.Command{Args: append([]string{cmp.Or(t.program, "go")}, args...), Dir: t.dir, Env: t.env}
}

// hookedLinker does the work of [layout.Tools].Hooked. The user's GOFLAGS are for their own program.
func (t *timedBuilder) hookedLinker(ctx context.Context) string {
	t.linkerOnce.Do(func() {
		path, overlay := filepath.Join(t.scratch, "link"), filepath.Join(t.scratch, "link.json")
		if files, _ := hook.Linker(t.root, t.scratch); files == nil || writeOverlay(overlay, files) != nil {
			return
		}
		cmd := t.command("build", "-overlay", overlay, "-ldflags=-s -w", "-o", path, "cmd/link")
		cmd.Env = append(slices.Clip(t.env), "GOFLAGS=-buildvcs=false", "CGO_ENABLED=0")
		if _, err := process.Run(process.Pin(ctx, nil), cmd); err == nil {
			t.linker = path
		}
	})
	return t.linker
}

// roundVariables returns what a process's environment gets from its layout and its seat.
func roundVariables(ctx context.Context, layout int64) []string {
	env := lockstep.Padding(layout)
	if seat := lockstep.SeatOf(ctx); seat != nil {
		env = append(env, hook.SeatVariable+"="+seat.Dir)
	}
	return env
}
