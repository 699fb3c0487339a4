package gobench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/process"
)

// compile builds every package that has a benchmark to start. It uses -trimpath,
// so that the arms share the build cache and no hash depends on a worktree's path.
func (b *builder) compile(ctx context.Context) (err error) {
	for _, key := range b.keys() {
		for _, p := range versions(b.all(), key) {
			if len(p.functions) == 0 {
				continue
			}
			p.broken = b.build(ctx, p, p.binary.Path, nil, "-trimpath")
			if _, ok := errors.AsType[*process.Error](p.broken); ok {
				continue
			} else if p.broken != nil {
				return p.broken
			}
			if p.hash, err = digest.File(p.binary.Path); err != nil {
				return err
			}
			p.code = codeHash(p.binary.Path, p.hash)
		}
		if err := b.compileError(key); err != nil {
			return err
		}
	}
	for _, a := range b.all() {
		if err := a.readSources(ctx); err != nil && a != b.original {
			return fmt.Errorf("%s: %w", a.Name, err)
		}
	}
	for _, key := range b.keys() {
		b.ignoreDocumentEdits(ctx, key)
	}
	return ctx.Err()
}

var compileArgs = []string{"test", "-c", "-json=false", "-buildvcs=false", "-vet=off"}

func (b *builder) build(ctx context.Context, p *testPackage, output string, overlay map[string]string, flags ...string) error {
	b.workspace.Say(fmt.Sprintf("compiling %s for %s", p.binary.ImportPath, p.arm.Name))
	args := slices.Concat(compileArgs, p.arm.Flags, flags)
	linker, err := p.arm.timed.build(ctx, output, args, []string{p.binary.ImportPath}, overlay)
	if output == p.binary.Path {
		p.linker = linker
	}
	return script.Blame("go test -c "+p.binary.ImportPath, err)
}

// compileError returns a package's failure to compile. There is none if it fails on
// every arm, the base's own version included: its benchmarks are then listed as broken.
func (b *builder) compileError(key string) error {
	all := versions(b.arms, key)
	at := slices.IndexFunc(all, func(p *testPackage) bool { return p.broken != nil })
	if at < 0 {
		return nil
	}
	if all[0].arm == b.arms[0] && !slices.ContainsFunc(all, func(p *testPackage) bool { return p.hash != "" }) && !b.mayBeBrokenByCopy(all[0]) {
		return nil
	}
	return fmt.Errorf("%s: %w", all[at].arm.Name, all[at].broken)
}

// mayBeBrokenByCopy reports whether the base has head's version of one of a package's
// test files, and is not known to be broken without it.
func (b *builder) mayBeBrokenByCopy(base *testPackage) bool {
	trees := b.workspace.Trees
	if trees == nil {
		return false
	}
	if b.original != nil {
		if own := b.original.find(base.key); own != nil && own.broken != nil {
			return false
		}
	}
	return slices.ContainsFunc(trees.Copied, func(path string) bool {
		return filepath.Dir(path) == base.binary.Dir && strings.HasSuffix(path, "_test.go") && digest.Path(path) != ""
	})
}

// pathLookup matches the ways to ask for a path that -trimpath removes.
var pathLookup = regexp.MustCompile(`\bruntime\.(Callers?|FuncForPC|GOROOT)\(|\bbuild\.Default\b`)

// readSources learns which packages the binaries link, and whether the user's own
// code among them asks for paths. Libraries mostly do so only to log them.
func (a *builtArm) readSources(ctx context.Context) error {
	var paths []string
	for _, p := range a.packages {
		if len(p.functions) > 0 {
			paths = append(paths, p.binary.ImportPath)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	listed, err := a.goList(ctx, paths, "-deps", "-test")
	if err != nil {
		return err
	}
	a.linked, a.embedded = map[string]bool{}, map[string]string{}
	asks := map[string]bool{}
	for _, pkg := range listed { // a package comes after those that it imports
		a.linked[pkg.Dir] = true
		a.noteEmbedded(pkg)
		if m := pkg.Module; m != nil && (m.Version == "" || m.Replace != nil && m.Replace.Version == "") {
			asks[pkg.ImportPath] = slices.ContainsFunc(slices.Concat(pkg.GoFiles, pkg.CgoFiles), func(file string) bool {
				source, _ := os.ReadFile(filepath.Join(pkg.Dir, file))
				return pathLookup.Match(source)
			})
		}
		for _, p := range a.packages {
			if pkg.ImportPath == p.binary.ImportPath+".test" {
				p.wantsPaths = slices.ContainsFunc(pkg.Deps, func(path string) bool { return asks[path] })
			}
		}
	}
	return nil
}

// trims reports whether the arm's flags or GOFLAGS turn -trimpath on or off.
func (a *builtArm) trims() (on, off bool) {
	for _, word := range slices.Concat(splitGOFLAGS(a.goflags), a.Flags) {
		if name, value, hasValue := cutFlag(word); name == "trimpath" {
			on, _ = strconv.ParseBool(value)
			on = on || !hasValue
			off = !on
		}
	}
	return on, off
}

// restorePaths rebuilds a package as `go test` builds it, on every arm if any of
// them needs that. It reports whether it built anything.
func (b *builder) restorePaths(ctx context.Context, all []*testPackage) (rebuilt bool, err error) {
	wanted := slices.ContainsFunc(all, func(p *testPackage) bool { return p.wantsPaths })
	for _, p := range all {
		if on, off := p.arm.trims(); p.hash != "" && !p.untrimmed && (off || wanted && !on) {
			if err := b.build(ctx, p, p.binary.Path, nil, "-trimpath=false"); err != nil {
				return false, fmt.Errorf("%s: %w", p.arm.Name, err)
			}
			p.untrimmed, rebuilt = true, true
		}
	}
	return rebuilt, nil
}
