package jmh

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/process"
)

// namesShown is how many files or threads a message lists.
const namesShown = 5

// A JVM opens its working folder when it makes its statistics file, which would
// count as reading that folder. So a watched fork makes none, and its host does
// not start the JVM with which JMH looks for compiler blackholes.
const (
	noStatistics = "-XX:+PerfDisableSharedMem"
	noDetection  = "-Djmh.blackhole.autoDetect=false"
)

var (
	jvmSource  = regexp.MustCompile(`\.(java|kt|scala|groovy|clj|cljc)$`)
	testSource = regexp.MustCompile(`(^|/)src/(test|it|\w+Test)/`)
)

// sameProgram reports whether two arms start the same code in the same way.
func sameProgram(a, b *arm) bool {
	return a.hash == b.hash && a.jdk.Home == b.jdk.Home && slices.Equal(a.Flags, b.Flags) && slices.Equal(a.Env, b.Env)
}

// findIdentical fills Suite.Identical with the rows that a change cannot have
// reached, and moves those that fail on every arm to Suite.Omitted. It warns
// where identical jars suggest a mistake.
func (r *runner) findIdentical(ctx context.Context, workspace runners.Workspace) error {
	trees, base := workspace.Trees, r.arms[0]
	if trees == nil {
		for _, a := range r.arms[1:] {
			if sameProgram(base, a) && base.Dir == a.Dir {
				r.warnIdentical(a, nil)
			}
		}
		return nil
	}
	if !r.alike(trees) {
		return nil
	}
	sources := changedSources(trees)
	watcher, unwatched := opened.Watch(trees.Roots)
	if len(sources) > 0 || unwatched != nil {
		r.warnIdentical(r.arms[1], sources)
	}
	if unwatched != nil {
		return nil
	}
	defer watcher.Close()
	r.host.properties = []string{noDetection}
	defer func() {
		r.host.properties = nil
		_ = r.host.close() // these hosts must run no timed fork
	}()
	r.say("the jars are identical: checking which files each benchmark reads")
	inFull := slices.ContainsFunc(trees.Changed, opened.MayBeData) || base.namesAny(trees.Changed)
	var kept []row
	for i := range r.rows {
		id := r.rows[i].id
		if !slices.ContainsFunc(workspace.Exclude, id.Matches) {
			states, err := r.tryRow(ctx, i, false)
			if err != nil {
				return err
			}
			reach := opened.Reach{Changed: trees.Changed, Deep: true, Ignore: r.isJar}
			same := watcher.SameData(reach)
			if same && inFull && presence.Omission(states) == nil { // a short fork may not get as far as opening its data
				if states, err = r.tryRow(ctx, i, true); err != nil {
					return err
				}
				same = watcher.SameData(reach)
			}
			// A row that fails on only some arms may just be flaky, which the rounds find out.
			omission := presence.Omission(states)
			if !slices.ContainsFunc(states, func(on presence.On) bool { return on.State == presence.Runs }) {
				r.suite.Omitted = append(r.suite.Omitted, measure.Row{ID: id, Omission: omission})
				continue
			}
			if same && omission == nil && len(distinct(r.rows[i].on, func(b benchmark) string { return b.Settings })) == 1 {
				r.suite.Identical = append(r.suite.Identical, len(kept))
			}
		}
		kept = append(kept, r.rows[i])
	}
	r.rows = kept
	return nil
}

// alike reports whether the arms run the same program, each in the same folder of
// its own tree.
func (r *runner) alike(trees *runners.Trees) bool {
	if len(r.arms) < 2 || len(r.arms) != len(trees.Roots) {
		return false
	}
	first, _ := paths.Within(trees.Roots[0], r.arms[0].Dir)
	for i, a := range r.arms {
		if dir, inside := paths.Within(trees.Roots[i], a.Dir); !inside || dir != first || !sameProgram(r.arms[0], a) {
			return false
		}
	}
	return true
}

// namesAny reports whether a class on the arm's classpath holds the name of one of some
// files, other than the sources that classes are made from.
func (a *arm) namesAny(files []string) bool {
	files = slices.DeleteFunc(slices.Clone(files), jvmSource.MatchString)
	return len(files) > 0 && slices.ContainsFunc(a.classpath, func(entry string) bool {
		classes := os.DirFS(entry)
		if jar, err := zip.OpenReader(entry); err == nil {
			defer jar.Close()
			classes = jar
		}
		return fs.WalkDir(classes, ".", func(path string, _ fs.DirEntry, err error) error {
			if err == nil && filepath.Ext(path) == ".class" {
				class, _ := fs.ReadFile(classes, path) // one that cannot be read is not loaded
				if slices.ContainsFunc(files, func(name string) bool { return bytes.Contains(class, []byte(filepath.Base(name))) }) {
					return fs.ErrExist
				}
			}
			return err
		}) != nil
	})
}

// tryRow runs a fork on each arm, which is short unless inFull is set, and says on which it fails.
func (r *runner) tryRow(ctx context.Context, row int, inFull bool) ([]presence.On, error) {
	states := make([]presence.On, len(r.arms))
	for arm, a := range r.arms {
		states[arm] = presence.On{Arm: a.Name, State: presence.Runs}
		var err error
		if short := r.trial(row, arm); !inFull {
			short.flags = append(slices.Clip(short.flags), noStatistics)
			err = r.host.fork(ctx, a, short)
		}
		// A benchmark or a profiler may fail only for want of time.
		if _, failed := errors.AsType[*process.Error](err); failed || inFull {
			full := r.request(row, arm)
			full.flags = append(slices.Clip(full.flags), noStatistics)
			err = r.host.fork(ctx, a, full)
		}
		if _, failed := errors.AsType[*process.Error](err); failed {
			states[arm].State, states[arm].Output = presence.Fails, err.Error()
		} else if err != nil {
			return nil, err
		}
	}
	return states, nil
}

// isJar reports whether a file is a jar on some arm's classpath. Its bytes include
// times, and the hash of its contents has been compared already.
func (r *runner) isJar(path string) bool {
	file, _ := os.Stat(path) // a missing file is the same as none
	for _, a := range r.arms {
		for _, jar := range a.jars {
			if os.SameFile(file, jar) {
				return true
			}
		}
	}
	return false
}

// changedSources lists the sources, other than tests, that differ between the
// trees. A benchmark that was copied from head no longer does.
func changedSources(trees *runners.Trees) []string {
	return slices.DeleteFunc(slices.Clone(trees.Changed), func(name string) bool {
		return !jvmSource.MatchString(name) || testSource.MatchString(name) || len(distinct(trees.Roots, func(root string) string {
			hash, _ := digest.File(filepath.Join(root, name)) // an absent file has none
			return hash
		})) == 1
	})
}

func (r *runner) warnIdentical(other *arm, sources []string) {
	message := fmt.Sprintf("The jars of %s and %s hold identical files, so the change is not in the code that was measured.", r.arms[0].Name, other.Name)
	if len(sources) > 0 {
		message = fmt.Sprintf("The jars of %s and %s hold identical files although %s changed, so the benchmarks do not reach that change.",
			r.arms[0].Name, other.Name, report.List(sources, namesShown))
	}
	r.warn(measure.Warning{
		Code: jmhresult.IdenticalJars, Message: message,
		Remedy: "To measure it, add a benchmark that uses it.",
	})
}
