package gobench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/gowork"
	"github.com/perfnb/perfnb/runners/gobench/internal/layout"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
)

// builtArm is an arm with its packages.
type builtArm struct {
	Arm
	environment
	goTool toolchain
	timed  *timedBuilder
	test   testFlags
	// root is the top of the arm's worktree, if it has one.
	root     string
	packages []*testPackage
	// linked holds the folders of the packages in the arm's binaries.
	linked map[string]bool
	// embedded holds the files that they embed, each with the folder of the package
	// whose tests alone do so, or else with "".
	embedded map[string]string
}

// testPackage is a package that has benchmarks, on one arm.
type testPackage struct {
	arm *builtArm
	// key is the package's folder relative to the arm's, which unlike its import
	// path survives a new major version.
	key    string
	binary testbin.Binary
	// functions lists the benchmark functions to start, and excluded the functions
	// and sub-benchmarks that are not to be.
	functions, excluded []string
	// sources holds the paths of the test files.
	sources []string

	// hash identifies the binary as -trimpath builds it, and code what it executes.
	// They are empty if it was not built.
	hash, code string
	// linker is nil unless its layout varies.
	linker *layout.Linker
	// beforeTraps holds the files of its folder before a trapped copy first ran.
	beforeTraps map[string]bool
	// broken is set if it does not compile.
	broken error
	// wantsPaths says that it needs the true paths of its source files, and
	// untrimmed that it has been rebuilt with them.
	wantsPaths, untrimmed bool

	findings
}

func (a *builtArm) find(key string) *testPackage {
	if at := slices.IndexFunc(a.packages, func(p *testPackage) bool { return p.key == key }); at >= 0 {
		return a.packages[at]
	}
	return nil
}

// procs returns the value of -test.cpu for a benchmark, or "" for none.
func (a *builtArm) procs(b benchmark) string { return cmp.Or(b.procs, strings.Join(a.test.procs, "")) }

func (a *builtArm) run(ctx context.Context, b benchmark, benchtime string, flags ...string) (pace.Sample, error) {
	return a.find(b.key).binary.Run(ctx, b.name, a.procs(b), benchtime, flags...)
}

// openArm finds the packages whose benchmarks are chosen. Their binaries' paths
// will start with prefix.
func (b *builder) openArm(ctx context.Context, arm Arm, root, prefix string) (*builtArm, error) {
	dir, err := filepath.Abs(arm.Dir)
	if err != nil {
		return nil, err
	}
	a := &builtArm{Arm: arm, root: root, goTool: toolchain{dir, arm.Env}}
	if root != "" && paths.Contains(root, dir) {
		work, err := gowork.Tree{Root: root, Checkout: b.workspace.Trees.Checkout}.Prepare(ctx, dir, a.goTool.getenv("GOWORK"))
		if err != nil {
			return nil, fmt.Errorf("giving the worktree your Go workspace: %w", err)
		}
		a.goTool.env = append(slices.Clip(arm.Env), "GOWORK="+work)
	}
	if a.environment, err = a.goTool.environment(ctx); err != nil {
		return nil, err
	}
	flags := slices.Concat(lists.Map(b.Arms, func(arm Arm) []string { return slices.Concat(arm.Flags, arm.Env) })...)
	if a.timed, err = newTimedBuilder(a.goTool, a.environment, a.Flags, b.workspace, keepsLayout(b.workspace, append(flags, a.goflags)...)); err != nil {
		return nil, err
	}
	if a.test, err = readTestFlags(a.goflags, b.Bench, b.Args); err != nil {
		return nil, err
	}
	listed, err := a.goList(ctx, b.Patterns, "-find")
	if err != nil {
		return nil, err
	}
	for _, pkg := range listed {
		if pkg.ImportPath == "command-line-arguments" {
			return nil, errors.New("name a package, such as . or ./..., rather than its files")
		}
		tests := slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles)
		if pkg.Error != nil && len(pkg.GoFiles)+len(pkg.InvalidGoFiles)+len(tests) == 0 {
			return nil, fmt.Errorf("go list %s: %s", strings.Join(b.Patterns, " "), pkg.Error.Err)
		}
		p := &testPackage{arm: a, binary: testbin.Binary{
			Path: fmt.Sprintf("%s-%d.test", prefix, len(a.packages)), ImportPath: pkg.ImportPath, Dir: pkg.Dir,
			Args: a.test.args, Env: a.goTool.env, Bench: a.test.bench, Skip: a.test.skip, Timeout: b.Timeout,
		}}
		relative, _ := paths.Within(dir, pkg.Dir)
		p.key = cmp.Or(relative, pkg.ImportPath)
		for _, file := range slices.Concat(tests, pkg.InvalidGoFiles) {
			p.sources = append(p.sources, filepath.Join(pkg.Dir, file))
			for _, function := range benchmarkFunctions(filepath.Join(pkg.Dir, file)) {
				if p.binary.Selects(function) {
					p.functions = lists.AddNew(p.functions, function)
				}
			}
		}
		if len(p.functions) > 0 {
			a.packages = append(a.packages, p)
		}
	}
	return a, nil
}

// listedPackage holds the fields of `go list` that are asked for.
type listedPackage struct {
	ImportPath, Dir, BuildID, DefaultGODEBUG                     string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, InvalidGoFiles []string
	SFiles, SysoFiles, SwigFiles, SwigCXXFiles                   []string
	Deps, EmbedFiles                                             []string
	Module                                                       *listedModule
	Error                                                        *struct{ Err string }
}

type listedModule struct {
	Version string
	Replace *listedModule
}

// goList describes packages, with their errors among the fields.
func (a *builtArm) goList(ctx context.Context, patterns []string, flags ...string) (packages []listedPackage, err error) {
	const fields = "-json=ImportPath,Dir,BuildID,Export,DefaultGODEBUG,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,InvalidGoFiles," +
		"SFiles,SysoFiles,SwigFiles,SwigCXXFiles,Deps,EmbedFiles,Module,Error"
	listing, err := a.goTool.run(ctx, slices.Concat([]string{"list", "-e", fields}, a.Flags, flags, patterns)...)
	if err != nil {
		return nil, script.Blame("go list "+strings.Join(patterns, " "), err)
	}
	for decoder := json.NewDecoder(strings.NewReader(listing)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

var (
	benchmarkName        = regexp.MustCompile(`^Benchmark($|\P{Ll})`)
	benchmarkDeclaration = regexp.MustCompile(`(?m)^func (Benchmark(?:[^\p{Ll}\s(][^\s(]*)?)\(`)
)

// benchmarkFunctions reads the source, so that benchmarks can be named even where
// they cannot be built or started.
func benchmarkFunctions(path string) (names []string) {
	source, _ := os.ReadFile(path) // compiling it reports the error
	if !strings.HasSuffix(path, "_test.go") || !bytes.Contains(source, []byte("Benchmark")) {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return lists.Map(benchmarkDeclaration.FindAllSubmatch(source, -1), func(match [][]byte) string { return string(match[1]) })
	}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && benchmarkName.MatchString(f.Name.Name) {
			names = append(names, f.Name.Name)
		}
	}
	return names
}
