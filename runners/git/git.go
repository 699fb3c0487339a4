// Package git measures two revisions of a repository with any other harness.
package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/snapshot"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
)

// Revisions is a harness that checks out two revisions, each into a temporary
// worktree, and hands their folders to another harness. The user's own files,
// index and branches are never changed.
type Revisions struct {
	// Dir is a folder in the repository, by default the current one.
	Dir string `json:"dir,omitempty"`
	// Range is read as by `git diff`: BASE..HEAD compares two commits, BASE...HEAD
	// starts from their merge base, and BASE alone is compared with the working
	// tree, untracked files included. As a HEAD, "WORKTREE" names that too.
	Range string `json:"range,omitempty"`
	// BuildScript, if not empty, is run by a shell once on each side, unless what it
	// made of that commit is cached and nothing that it used has changed.
	BuildScript string `json:"build_script,omitempty"`
	// Benchmarks picks out the files that define the benchmarks. The report says
	// whether they are identical on both sides.
	Benchmarks Files `json:"benchmarks,omitzero"`
	// CopyBenchmarks replaces base's benchmark files with head's.
	CopyBenchmarks bool `json:"copy_benchmarks,omitempty"`
	// BenchmarksFrom, if not empty, is a commit whose benchmark files replace those of both sides.
	BenchmarksFrom string `json:"benchmarks_from,omitempty"`
	// AllowChanged lets a verdict rest on a benchmark that the change has edited, or on
	// sides that lack a submodule.
	AllowChanged bool `json:"allow_changed,omitempty"`
	// Harness returns the harness for the folders that correspond to Dir. It must
	// have two arms, in this order.
	Harness func(base, head string) runners.Harness `json:"-"`
}

// Files picks out files that git does not ignore.
type Files struct {
	// Patterns are relative to the harness's folder. In them, * stays within a
	// folder and ** does not, and a folder stands for all that it holds.
	Patterns []string `json:"patterns,omitempty"`
	// Containing, if not empty, is an extended regular expression that some line
	// of the file must match.
	Containing string `json:"containing,omitempty"`
}

// usualBenchmarks picks out those of Go and JMH.
var usualBenchmarks = Files{
	Patterns:   []string{"**/*_test.go", "**/*.java", "**/*.kt", "**/*.scala", "**/*.groovy"},
	Containing: `^func Benchmark|^import org\.openjdk\.jmh\.annotations`,
}

// Build implements [runners.Harness].
func (r Revisions) Build(ctx context.Context, workspace runners.Workspace) (suite *runners.Suite, err error) {
	if r.Harness == nil {
		return nil, errors.New("revisions need a Harness to measure them with")
	}
	own, prefix, err := open(ctx, r.Dir)
	if err != nil {
		return nil, err
	}
	repo := repository(snapshot.Find(string(own)))
	span, err := repo.resolve(ctx, repo.pinned(ctx, r.Range, workspace.Commits))
	if err != nil {
		return nil, err
	}
	trees, err := newWorktrees(own, workspace.Dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, trees.remove())
		}
	}()
	if trees.frozen = repo != own; trees.frozen {
		// A worktree is entered in its repository, where another node would take it for abandoned.
		if repo, err = repo.copyTo(ctx, filepath.Join(trees.parent, "snapshot")); err != nil {
			return nil, err
		}
	}
	var dirs [2]string
	var checkouts []checkout
	workspace.Trees = &runners.Trees{Checkout: string(own), Folder: filepath.Join(string(own), prefix), Changed: span.changed, Built: r.BuildScript != ""}
	for i, side := range span.sides {
		workspace.Say("checking out " + side.name)
		root := filepath.Join(trees.parent, sideNames[i])
		workspace.Trees.Roots = append(workspace.Trees.Roots, root)
		if err := trees.add(ctx, repo, side.commit, side.uncommitted, root); err != nil {
			return nil, err
		}
		if err := relink(ctx, string(own), root); err != nil {
			return nil, err
		}
		dirs[i] = filepath.Join(root, prefix)
		checkouts = append(checkouts, checkout{side, root, dirs[i]})
		if _, err := os.Stat(dirs[i]); err != nil {
			return nil, fmt.Errorf("%s has no folder %s; start from a folder that both revisions have", side.name, prefix)
		}
	}
	// A gate would pass without having seen the change.
	if len(span.changed) == 0 && len(workspace.Gates) > 0 && !spec.ArmsDiffer(spec.Harness{Value: r.Harness(dirs[0], dirs[0])}) {
		return nil, fmt.Errorf("%s and %s hold the same files, so there is no change to judge; %s", span.sides[0].name, span.sides[1].name, span.identicalRemedy)
	}
	if r.BenchmarksFrom != "" {
		if workspace.Trees.Copied, err = r.lendBenchmarks(ctx, repo, trees, prefix, dirs); err != nil {
			return nil, err
		}
	}
	files, err := compareFiles(ctx, r.Benchmarks, dirs, r.CopyBenchmarks && r.BenchmarksFrom == "")
	if err != nil {
		return nil, err
	}
	for _, name := range files.copied {
		workspace.Trees.Copied = append(workspace.Trees.Copied, filepath.Join(dirs[0], name))
		checkouts[0].uncommitted = span.sides[1].uncommitted // base now has some of head's files
	}
	if files.replaced {
		workspace.Trees.Original = func(ctx context.Context) (root, dir string, err error) {
			root, dir = filepath.Join(trees.parent, originalName), filepath.Join(trees.parent, originalName, prefix)
			if err := trees.add(ctx, repo, span.sides[0].commit, false, root); err != nil {
				return "", "", err
			}
			original := checkout{span.sides[0], root, dir}
			original.name += " with its own benchmarks"
			_, _, err = r.runBuilds(ctx, workspace.Say, trees, original)
			return root, dir, err
		}
	}
	reused, last, err := r.runBuilds(ctx, workspace.Say, trees, checkouts...)
	if workspace.Trees.LastBuild = last; err == nil {
		suite, err = r.buildHarness(ctx, workspace, span, dirs)
	}
	if err != nil {
		if len(workspace.Trees.Copied) > 0 && r.BenchmarksFrom != "" && ctx.Err() == nil {
			err = fmt.Errorf("%w\nBoth sides have the benchmark files of %.10s, which must build there", err, r.BenchmarksFrom)
		} else if len(files.copied) > 0 && ctx.Err() == nil {
			err = fmt.Errorf("%w\nBase has head's %s, which must build on both", err, report.List(files.copied, namesShown))
		}
		return nil, err
	}
	closeInner := suite.Close
	suite.Close = func() (err error) {
		if closeInner != nil {
			err = closeInner()
		}
		return errors.Join(err, trees.remove())
	}
	if len(suite.Arms) != len(dirs) {
		return nil, errors.Join(fmt.Errorf("two revisions need two arms, and the harness has %d", len(suite.Arms)), suite.Close())
	}
	r.describe(suite, span, files, trees)
	if suite.Discovered && len(r.Benchmarks.Patterns) == 0 {
		if files, err = compareFiles(ctx, usualBenchmarks, dirs, false); err != nil {
			return nil, errors.Join(err, suite.Close())
		}
	}
	r.markUnlike(suite, files, trees)
	if len(reused) > 0 { // the subject would differ between runs of one experiment
		suite.Environment = append(suite.Environment, measure.Fact{Name: "Builds reused", Value: strings.Join(reused, ", ")})
	}
	suite.Revisions.Remote = repo.remote(ctx)
	suite.Dir = dirs[1] // the user's checkout may hold another revision
	return suite, nil
}

// sideNames are equally long, so that the two sides' paths are too.
var sideNames = [2]string{"base", "head"}

// originalName is the worktree of [runners.Trees.Original], or of [Revisions.BenchmarksFrom].
const originalName = "orig"

func (r Revisions) buildHarness(ctx context.Context, workspace runners.Workspace, span *span, dirs [2]string) (*runners.Suite, error) {
	workspace.Dir = filepath.Join(workspace.Dir, "harness")
	if err := os.Mkdir(workspace.Dir, 0o700); err != nil {
		return nil, err
	}
	harness := r.Harness(dirs[0], dirs[1])
	suite, err := harness.Build(ctx, workspace)
	if err == nil {
		suite.Resolved = r.resolved(span, suite.Resolve(harness), dirs)
	}
	return suite, err
}

func (r Revisions) describe(suite *runners.Suite, span *span, files fileReport, trees *worktrees) {
	base, head := span.sides[0], span.sides[1]
	suite.Revisions = measure.Revisions{
		Range: r.Range, Labels: []string{base.label(), head.label()}, Base: base.commit, Head: head.commit, Uncommitted: head.uncommitted,
		Hash: digest.Strings(base.commit, head.commit, digest.Strings(trees.changes...), r.BuildScript, digest.Strings(files.copied...)+r.BenchmarksFrom),
	}
	artifacts := map[string]string{"revisions": suite.Revisions.Hash}
	maps.Copy(artifacts, suite.Artifacts)
	suite.Artifacts, suite.BaseReplaced = artifacts, files.replaced
	for i, label := range suite.Revisions.Labels {
		suite.Arms[i].Detail = strings.TrimSuffix(label+", "+suite.Arms[i].Detail, ", ")
	}
	facts := span.facts()
	if r.BuildScript != "" {
		facts = append(facts, measure.Fact{Name: "Build", Value: r.BuildScript})
	}
	if r.BenchmarksFrom != "" {
		facts = append(facts, measure.Fact{Name: "Benchmark files taken from", Value: r.BenchmarksFrom})
	}
	suite.Subject = slices.Concat(facts, files.facts, suite.Subject)
	suite.Warnings = slices.Concat(span.warnings, trees.warnings, files.warnings, suite.Warnings)
}

// markUnlike notes the rows on which the sides may not do the same work.
func (r Revisions) markUnlike(suite *runners.Suite, files fileReport, trees *worktrees) {
	if r.AllowChanged {
		return
	}
	suite.Unlike = map[int]string{}
	lacking := trees.lacking()
	for i, id := range suite.Rows {
		switch _, alias := suite.Aliases[i]; {
		case alias:
		case len(lacking) > 0:
			suite.Unlike[i] = measure.LacksSubmodule + report.List(lacking, namesShown)
		case !slices.Contains(suite.Identical, i) && files.edited != nil && files.edited(id):
			suite.Unlike[i] = measure.Edited
		}
	}
}

// namesShown is how many files a message lists.
const namesShown = 5
