// Package jmh measures JMH benchmarks, one fork to a process: those of a jar or
// a classpath, those compiled from sources, and snippets of Java.
package jmh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/jvm"
)

// Harness compares JMH benchmarks across arms. Each benchmark, in each of its
// modes and with each combination of its parameters, is a row.
type Harness struct {
	// Arms lists what is compared, the base first.
	Arms []Arm `json:"arms,omitempty"`
	// Sources, if not nil, holds benchmarks as .java files. They are compiled for
	// each arm's classpath, by the oldest of the arms' JDKs.
	Sources fs.FS `json:"-"`
	// Options are JMH's own, as on its command line: patterns that select
	// benchmarks, -p, -prof, -bm, -wi, -r and so on. They override annotations.
	// Iteration counts and times that neither gives are set by the effort, and
	// then fitted to each row by pilot forks.
	Options []string `json:"options,omitempty"`
	// Warmup, if not 0, replaces the effort's warm-up with this much in iterations of 50 ms,
	// which are also what is measured. A row that is not steady by then gets more.
	Warmup time.Duration `json:"warmup,omitempty"`
	// Timeout, if not 0, limits each process. Otherwise the limit is ten minutes
	// more than ten times what its iterations should take.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Allocation adds the bytes that an operation allocates. Unlike the other metrics
	// of -prof gc, they can be measured in turns.
	Allocation bool `json:"allocation,omitempty"`

	// profiled says that the given options name a profiler, and allocationOnly that gc was added to them.
	profiled, allocationOnly bool
	// blame, if not nil, rewords the failure of an arm's fork.
	blame func(arm int, err error) error
}

// Arm is one way to run the benchmarks.
type Arm struct {
	// Name defaults to "base" for the first arm, and "head" for the second of two.
	Name string `json:"name,omitempty"`
	// Classpath lists jars and folders, which hold the benchmarks and JMH unless
	// the harness has Sources. An entry may have wildcards, such as lib/*.
	Classpath []string `json:"classpath,omitempty"`
	// Libraries lists Maven artifacts to add, as group:artifact:version.
	Libraries []string `json:"libraries,omitempty"`
	// JDK is a version or a home folder, as [jvm.Find] takes it.
	JDK string `json:"jdk,omitempty"`
	// Flags are JVM flags. They follow those of the benchmark's @Fork.
	Flags []string `json:"flags,omitempty"`
	// Dir is the working folder, to which Classpath is relative.
	Dir string `json:"dir,omitempty"`
	// Env holds NAME=VALUE entries to add to the environment.
	Env []string `json:"env,omitempty"`
}

// Build finds the JDKs, compiles what needs it, and lists each arm's rows.
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if len(h.Arms) == 0 {
		return nil, errors.New("a JMH harness needs at least one arm")
	}
	h.profiled = len(withoutProfilers(h.Options)) < len(h.Options)
	if (h.Allocation || slices.Contains(workspace.Gates, "allocs") || slices.Contains(workspace.Gates, "memory")) && !profilesGC(h.Options) {
		h.Options, h.allocationOnly = append(slices.Clip(h.Options), "-prof", "gc"), true
	}
	arms := make([]*arm, len(h.Arms))
	for i, given := range h.Arms {
		if given.Name == "" {
			given.Name = snippet.ArmName(i, len(arms))
		}
		err := shared.RefuseCheckout(workspace.Trees, given.entries()...)
		if err != nil {
			return nil, err
		}
		if arms[i], err = openArm(ctx, given, workspace.Say); err != nil {
			return nil, fmt.Errorf("%s: %w", given.Name, err)
		}
	}
	// Arms that differ in their JDK still run the same bytecode.
	oldest := slices.MinFunc(arms, func(a, b *arm) int { return a.jdk.Major - b.jdk.Major }).jdk
	if err := h.compileSources(ctx, workspace, oldest, arms); err != nil {
		return nil, err
	}
	workspace.Say("listing the JMH benchmarks")
	for _, a := range arms {
		if err := a.inspect(); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Name, err)
		}
	}
	if err := refuseStaleClasses(workspace.Trees, arms); err != nil {
		return nil, err
	}
	host, err := newHost(ctx, h, workspace, oldest, arms[0].classpath)
	if err != nil {
		return nil, err
	}
	for _, a := range arms {
		if a.listing, err = host.list(ctx, a); err != nil {
			return nil, err
		}
	}
	original, err := listOriginal(ctx, h, host, workspace)
	if err != nil {
		return nil, err
	}
	rows, omitted, err := matchRows(arms, original, h.Options)
	if err != nil {
		return nil, err
	}
	suite := describe(arms, rows, h.Options, workspace.Dir)
	suite.Omitted, suite.Discovered, suite.Warnings, suite.Close = omitted, true, confounders(arms, rows), host.close
	r := &runner{harness: h, host: host, arms: arms, rows: rows, suite: suite, say: workspace.Say, thorough: workspace.Effort == runners.Thorough}
	if err := r.findIdentical(ctx, workspace); err != nil {
		return nil, errors.Join(err, host.close())
	}
	for _, row := range r.rows {
		suite.Rows = append(suite.Rows, row.id)
	}
	suite.Measure, suite.Calibrate, suite.Expected = r.measure, r.calibrate, r.expected
	suite.BeginRound, suite.Turns, suite.Postpone, suite.Timed = r.beginRound, r.fit, r.canWait, true
	suite.Observe, suite.Timeout = r.observer(workspace.Trees), cmp.Or(h.Timeout, defaultTimeout)
	suite.Probes = (&prober{runner: r, jdk: oldest}).probes(suite.Rows)
	return suite, nil
}

func profilesGC(options []string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return option == "gc" || strings.HasPrefix(option, "gc:") })
}

// compileSources puts the harness's own benchmarks on each arm's classpath.
func (h Harness) compileSources(ctx context.Context, workspace runners.Workspace, jdk *jvm.JDK, arms []*arm) error {
	if h.Sources == nil {
		return nil
	}
	compiled := map[string][]string{}
	for i, a := range arms {
		key := jvmtool.Classpath(a.classpath...)
		if compiled[key] == nil {
			out := filepath.Join(workspace.Dir, "classes"+strconv.Itoa(i))
			classpath, err := jvmtool.CompileJMH(ctx, workspace.Say, jdk, jvmtool.Compilation{Sources: h.Sources, Classpath: a.classpath, Out: out})
			if err != nil {
				return err
			}
			compiled[key] = classpath
		}
		a.classpath = compiled[key]
	}
	return nil
}

// Fetch downloads JMH, so that benchmarks compile with no network. It tells say
// (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	_, err := jvmtool.Resolve(ctx, say, jvmtool.JMH)
	return err
}
