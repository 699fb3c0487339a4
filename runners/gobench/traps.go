package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/symbols"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// maxMoreGlobals bounds the change in the bytes that every collection scans.
const maxMoreGlobals = 16 << 10

// testTables are what a test binary's generated main knows of its tests. Another test changes no benchmark.
var testTables = []string{"main.tests", "main.benchmarks", "main.fuzzTargets", "main.examples", "main..inittask"}

// trapped returns the copy of the test binary that crashes in a changed function.
func (p *testPackage) trapped() testbin.Binary {
	binary := p.binary
	binary.Path += ".trapped"
	return binary
}

// tidily runs the trapped copy. A crash skips a benchmark's own cleaning up, so the copy has a temporary
// folder to itself, and after a failure whatever is new in the package's folder is removed.
func (p *testPackage) tidily(run func(testbin.Binary) (passed bool)) bool {
	temporary, err := os.MkdirTemp("", "perfnb-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(temporary)
	binary := p.trapped()
	binary.Env = append(slices.Clip(binary.Env), "TMPDIR="+temporary)
	if run(binary) {
		return true
	}
	for path := range p.files() {
		if !p.beforeTraps[path] {
			_ = os.RemoveAll(path)
		}
	}
	return false
}

// files returns what the package's folder holds, or nothing if that is not in a worktree of perfnb's.
func (p *testPackage) files() map[string]bool {
	all := map[string]bool{}
	if paths.Contains(p.arm.root, p.binary.Dir) {
		_ = filepath.WalkDir(p.binary.Dir, func(path string, _ fs.DirEntry, _ error) error { all[path] = true; return nil })
	}
	return all
}

// setTraps makes the trapped copies of a package's test binaries.
func setTraps(ctx context.Context, base, head *testPackage) error {
	pair := [2]*testPackage{base, head}
	var linked [2][]listedPackage
	var tables [2]*symbols.Table
	if err := onBoth(func(i int) (err error) {
		linked[i], err = pair[i].arm.goList(ctx, []string{pair[i].binary.ImportPath}, "-deps", "-test", "-export", "-trimpath", "-buildvcs=false", "-overlay", pair[i].arm.timed.overlayFile())
		linked[i] = linkedInto(linked[i], pair[i].binary.ImportPath+".test")
		return err
	}); err != nil {
		return errors.New("their packages cannot be listed")
	}
	if err := onBoth(func(i int) error {
		changed, err := recompiled(linked[i], linked[1-i])
		if err == nil {
			tables[i], err = pair[i].readSymbols(ctx, changed)
		}
		return err
	}); err != nil {
		return err
	}
	functions, ok := symbols.Changed(tables[0], tables[1])
	if !ok {
		return errors.New("the change affects how packages start")
	}
	var programs [2]*symbols.Program
	if err := onBoth(func(i int) (err error) {
		programs[i], err = symbols.Open(pair[i].binary.Path)
		return err
	}); err != nil {
		return err
	}
	if more := programs[1].Globals - programs[0].Globals; max(more, -more) > maxMoreGlobals {
		return errors.New("the change affects what every collection scans")
	}
	base.beforeTraps, head.beforeTraps = base.files(), head.files()
	return onBoth(func(i int) error { return programs[i].Trap(pair[i].trapped().Path, functions, programs[1-i]) })
}

// onBoth does some work for the base and the head at once, and returns the first's error, or else the second's.
func onBoth(work func(arm int) error) error {
	second := make(chan error)
	go func() { second <- work(1) }()
	first := work(0)
	return cmp.Or(first, <-second)
}

// linkedInto returns the packages of a test binary, its generated main last.
func linkedInto(listed []listedPackage, main string) []listedPackage {
	at := slices.IndexFunc(listed, func(p listedPackage) bool { return p.ImportPath == main })
	if at < 0 {
		return nil
	}
	return append(lists.Filter(listed, func(p listedPackage) bool { return slices.Contains(listed[at].Deps, p.ImportPath) }), listed[at])
}

// recompiled returns the packages of a binary that another does not share, and those that depend
// on them. Such a one may be compiled as before, and yet refer to their data through what it has inlined.
func recompiled(own, others []listedPackage) (names []string, err error) {
	if len(own) == 0 || len(others) == 0 || own[len(own)-1].DefaultGODEBUG != others[len(others)-1].DefaultGODEBUG {
		return nil, errors.New("the change affects Go's runtime")
	}
	shared := map[string]string{}
	for _, p := range others {
		shared[p.ImportPath] = p.BuildID
	}
	differs := map[string]bool{}
	for _, p := range own {
		differs[p.ImportPath] = p.ImportPath != "unsafe" && (p.BuildID == "" || shared[p.ImportPath] != p.BuildID)
	}
	for _, p := range own {
		switch {
		case !differs[p.ImportPath] && !slices.ContainsFunc(p.Deps, func(path string) bool { return differs[path] }):
		case len(slices.Concat(p.CgoFiles, p.SFiles, p.SysoFiles, p.SwigFiles, p.SwigCXXFiles)) > 0:
			return nil, fmt.Errorf("%s is not all Go", strings.Fields(p.ImportPath)[0])
		default:
			names = append(names, p.ImportPath)
		}
	}
	return names, nil
}

// readSymbols compiles some of a binary's packages again, for their listing.
func (p *testPackage) readSymbols(ctx context.Context, packages []string) (*symbols.Table, error) {
	args := slices.Concat(compileArgs, p.arm.Flags, []string{"-trimpath", "-ldflags=-s -w", "-overlay", p.arm.timed.overlayFile(), "-o", p.trapped().Path})
	flags := map[string]bool{}
	for _, name := range packages {
		path, _, _ := strings.Cut(name, " ")
		if path == p.binary.ImportPath+"_test" || path == p.binary.ImportPath+".test" { // it takes the flags of the package that it tests
			path = p.binary.ImportPath
		}
		flags["-gcflags="+path+"=-S"] = true
	}
	listing, writer := io.Pipe()
	go func() {
		cmd := p.arm.timed.command(slices.Concat(args, slices.Sorted(maps.Keys(flags)), []string{p.binary.ImportPath})...)
		cmd.Stderr = writer
		_, err := process.Run(ctx, cmd)
		writer.CloseWithError(err)
	}()
	table, err := symbols.Read(listing, testTables...)
	_, _ = io.Copy(io.Discard, listing) // which waits for the go command
	if err != nil || slices.ContainsFunc(packages, func(name string) bool { return !table.Lists(name) }) {
		return nil, errors.New("the compiler's listing cannot be read")
	}
	return table, nil
}
