package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/edits"
	"github.com/perfnb/perfnb/runners/process"
)

// fileReport says whether both sides run the same benchmarks.
type fileReport struct {
	copied []string
	// replaced is set if base had a version of its own of some copied file.
	replaced bool
	// edited, if not nil, accepts the rows whose benchmark differs between the sides.
	edited   func(measure.ID) bool
	facts    []measure.Fact
	warnings []measure.Warning
}

// list returns the matching files, relative to a folder.
func (f Files) list(ctx context.Context, dir string) ([]string, error) {
	args := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	if f.Containing != "" {
		args = []string{"grep", "-z", "-l", "--no-color", "--no-full-name", "--untracked", "-E", "-e", f.Containing, "--"}
	}
	for _, pattern := range f.Patterns {
		args = append(args, ":(glob)"+pattern)
	}
	paths, err := repository(dir).entries(ctx, args...)
	if failed, ok := errors.AsType[*process.Error](err); ok && failed.ExitCode == 1 {
		err = nil // nothing matches
	}
	return paths, err
}

// compareFiles compares the benchmark files of base and head, after making
// base's the same as head's if asked to.
func compareFiles(ctx context.Context, files Files, dirs [2]string, copyHead bool) (outcome fileReport, err error) {
	var paths, differing []string
	for _, dir := range dirs {
		if len(files.Patterns) > 0 {
			found, err := files.list(ctx, dir)
			if err != nil {
				return outcome, err
			}
			paths = append(paths, found...)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) == 0 {
		if copyHead {
			return outcome, fmt.Errorf("there are no benchmark files to copy among %q; name them with --benchmark-files", files.Patterns)
		}
		return outcome, nil
	}
	for _, path := range paths {
		base, head := filepath.Join(dirs[0], path), filepath.Join(dirs[1], path)
		if copyHead && digest.Path(base) != digest.Path(head) {
			outcome.replaced = outcome.replaced || digest.Path(base) != ""
			if err := mirror(head, base); err != nil {
				return outcome, err
			}
			outcome.copied = append(outcome.copied, path)
		}
		if digest.Path(base) != digest.Path(head) {
			differing = append(differing, path)
		}
	}
	outcome.edited = edits.Find(dirs, paths, differing)
	value := "byte-identical on both sides: " + report.List(paths, namesShown)
	if len(differing) > 0 {
		value = "not byte-identical: " + report.List(differing, namesShown)
		outcome.warnings = []measure.Warning{{
			Code:    "benchmarks-differ",
			Message: "The benchmarks' files differ between base and head: " + report.List(differing, namesShown) + ".",
			Remedy:  "Use --copy-benchmarks to run head's benchmarks on both.",
		}}
	}
	outcome.facts = []measure.Fact{{Name: "Benchmark files", Value: value}}
	if len(outcome.copied) > 0 {
		outcome.facts = append(outcome.facts, measure.Fact{Name: "Copied from head onto base", Value: strings.Join(outcome.copied, ", ")})
	}
	return outcome, nil
}

// lendBenchmarks gives both sides the benchmark files of a third commit, and returns the paths that it changed.
func (r Revisions) lendBenchmarks(ctx context.Context, repo repository, trees *worktrees, prefix string, dirs [2]string) (copied []string, err error) {
	from, err := repo.side(ctx, r.BenchmarksFrom)
	if err != nil {
		return nil, err
	}
	root := filepath.Join(trees.parent, originalName)
	if err := trees.add(ctx, repo, from.commit, false, root); err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		files, err := compareFiles(ctx, r.Benchmarks, [2]string{dir, filepath.Join(root, prefix)}, true)
		if err != nil {
			return nil, err
		}
		for _, name := range files.copied {
			copied = append(copied, filepath.Join(dir, name))
		}
	}
	return copied, nil
}
