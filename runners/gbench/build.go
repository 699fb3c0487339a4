package gbench

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/external"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// builder builds the arms that are CMake projects.
type builder struct {
	workspace runners.Workspace
	env       []string
	// align says whether to align their functions.
	align bool
}

func (a Arm) path() string {
	if filepath.IsAbs(a.Path) {
		return a.Path
	}
	path, _ := filepath.Abs(filepath.Join(a.Dir, a.Path)) // Stat reports a folder that is gone.
	return path
}

func (a Arm) isProject() bool {
	_, err := os.Stat(filepath.Join(a.path(), "CMakeLists.txt"))
	return err == nil
}

// programs returns an arm's, after building them if need be.
func (b *builder) programs(ctx context.Context, a Arm, name string) ([]string, error) {
	workspace, path := b.workspace, a.path()
	info, err := os.Stat(path)
	switch builds := a.isProject() && (workspace.Trees == nil || !workspace.Trees.Built); {
	case err != nil:
		return nil, fmt.Errorf("%s has no %s; give --gbench the folder of a CMake project, or a program that --build makes", name, a.Path)
	case !builds && a.Flags != nil:
		return nil, fmt.Errorf("--cmake-flags does not apply, since perfnb does not build %s", a.Path)
	case !info.IsDir():
		return []string{path}, nil
	case !builds:
		return findPrograms(path)
	}
	out := filepath.Join(path, "perfnb-build") // The guard takes a program in the tree for the revision's own.
	if workspace.Trees == nil {
		if out, err = os.MkdirTemp(workspace.Dir, "build"); err != nil {
			return nil, err
		}
	}
	workspace.Say("building " + name)
	if err := b.build(ctx, path, out, a.Flags); err != nil {
		return nil, fmt.Errorf("building %s: %w", name, err)
	}
	return findPrograms(out)
}

// benchmarkOption matches a project's switch for its benchmarks, in CMake's cache, if that is off.
var benchmarkOption = regexp.MustCompile(`(?im)^((?:\w+_)?(?:bench|benchmarks?|benchmarking)):BOOL=(?:OFF|FALSE|NO|0)$`)

// alignScript adds to a project's flags, where a variable would replace them.
const alignScript = "add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-falign-functions=64>)\n"

// build configures a release, with the project's benchmarks turned on.
func (b *builder) build(ctx context.Context, source, out string, flags []string) error {
	if _, err := external.Version(ctx, source, "Install CMake, or build the benchmarks with --build", "cmake", "--version"); err != nil {
		return err
	}
	cmake := func(args ...string) error {
		_, err := process.Run(ctx, process.Command{Args: append([]string{"cmake"}, args...), Dir: source, Env: b.env})
		return err
	}
	configure := []string{"-S", source, "-B", out, "-DCMAKE_BUILD_TYPE=Release"}
	if b.align {
		script := filepath.Join(b.workspace.Dir, "align.cmake")
		if err := os.WriteFile(script, []byte(alignScript), 0o600); err != nil {
			return err
		}
		configure = append(configure, "-DCMAKE_PROJECT_INCLUDE="+script)
	}
	if err := cmake(slices.Concat(configure, flags)...); err != nil {
		return err
	}
	cache, err := os.ReadFile(filepath.Join(out, "CMakeCache.txt"))
	if err != nil {
		return err
	}
	if options := benchmarkOption.FindAllSubmatch(cache, -1); options != nil {
		for _, option := range options {
			configure = append(configure, "-D"+string(option[1])+"=ON")
		}
		if err := cmake(slices.Concat(configure, flags)...); err != nil {
			return err
		}
	}
	return cmake("--build", out, "--config", "Release", "--parallel", strconv.Itoa(runtime.NumCPU()))
}

// signs are in a program that has the library in it, or calls it.
var signs = []string{"benchmark_list_tests", "_ZN9benchmark8internal25RegisterBenchmarkInternal"}

// findPrograms leaves out the library's own tests, which a project builds if it fetches the library.
func findPrograms(dir string) (programs []string, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != dir && (slices.Contains([]string{".git", "_deps", "CMakeFiles"}, entry.Name()) || isLibrary(path)):
			return filepath.SkipDir
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 || strings.Contains(entry.Name(), ".so") || !paths.IsBinary(path) {
			return err
		}
		data, err := os.ReadFile(path)
		if slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(data, []byte(sign)) }) {
			programs = append(programs, path)
		}
		return err
	})
	return programs, err
}

// isLibrary reports whether a folder is where the library itself was built.
func isLibrary(dir string) bool {
	built, _ := filepath.Glob(filepath.Join(dir, "src", "libbenchmark_main.*")) // A folder that is no pattern has no such file.
	return built != nil
}
