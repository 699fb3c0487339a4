package guard

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
)

//go:embed java
var javaSources embed.FS

// The arms of [Mechanism] and [Matrix]. The collector is the base.
const (
	Collector   = "collector"
	Specialised = "specialised"
)

// Mechanism is a harness that compares the two guards in plain Java, with JMH.
type Mechanism struct {
	// JDK is a version or a home folder, as [jvm.Find] takes it.
	JDK string
	// Rows chooses among site_arity1 to 5, which call through a SwitchPoint and the
	// guard, and alone_arity1 to 5, which call only the guard. The default is all
	// ten. At arity 5 both arms use the collector, which makes it a control.
	Rows []string
	// Flags are JVM flags for both arms, such as -XX:-DoEscapeAnalysis.
	Flags []string
	// Options are JMH options. They replace the iterations that the effort sets.
	Options []string
}

// Build implements [runners.Harness].
func (m Mechanism) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	known := slices.Concat(everyArity("site"), everyArity("alone"))
	rows, err := chooseRows(m.Rows, known, known)
	if err != nil {
		return nil, err
	}
	jdk, err := study.FindJDK(ctx, m.JDK)
	if err != nil {
		return nil, err
	}
	classpath, err := jvmtool.CompileJMH(ctx, workspace.Say, jdk, jvmtool.Compilation{Sources: javaSources, Out: filepath.Join(workspace.Dir, "guard")})
	if err != nil {
		return nil, err
	}
	arms := lists.Map([]string{Collector, Specialised}, func(name string) jmh.Arm {
		return jmh.Arm{Name: name, Classpath: classpath, JDK: jdk.Home, Flags: []string{"-Dguard=" + name}}
	})
	suite, err := buildRows(ctx, workspace, jdk, arms, rows, m.Flags, m.Options, mechanismWarmup)
	if err != nil {
		return nil, err
	}
	suite.Arms[0].Detail = "asCollector and a loop over the array"
	suite.Arms[1].Detail = "one bound class for each argument, up to arity 4"
	suite.Checks = map[string]func(context.Context) error{Correctness: func(ctx context.Context) error {
		_, err := java(ctx, jdk, m.Flags, classpath, "guard.Correctness")
		return err
	}}
	return suite, nil
}

// A call site this small is usually steady within a third of a second.
const mechanismWarmup = 350 * time.Millisecond

// Matrix is a harness that measures a [Mechanism] on several JDKs. Each row has
// the parameter "jdk", a feature release such as 25.
type Matrix struct {
	// JDKs lists versions or home folders, at most one for each feature release.
	JDKs []string
	// Mechanism is what runs on each. Its own JDK is not used.
	Mechanism Mechanism
}

// OtherJDKs returns the home folder of one installed JDK for each feature release
// from 17, newest first, leaving out the release of the JDK given.
func OtherJDKs(ctx context.Context, jdk string) []string {
	var others []*jvm.JDK
	own, err := jvm.Find(ctx, jdk)
	for _, found := range jvm.All(ctx) {
		_, noCompiler := os.Stat(found.Tool("javac"))
		same := func(j *jvm.JDK) bool { return j.Major == found.Major }
		if found.Major >= study.MinJDK && noCompiler == nil && (err != nil || !same(own)) && !slices.ContainsFunc(others, same) {
			others = append(others, found)
		}
	}
	slices.SortFunc(others, func(a, b *jvm.JDK) int { return b.Major - a.Major })
	return lists.Map(others, func(j *jvm.JDK) string { return j.Home })
}

// Build implements [runners.Harness].
func (m Matrix) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if len(m.JDKs) == 0 {
		return nil, errors.New("a matrix needs at least one JDK")
	}
	var jdks []*jvm.JDK
	for _, spec := range m.JDKs {
		jdk, err := study.FindJDK(ctx, spec)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(jdks, func(j *jvm.JDK) bool { return j.Major == jdk.Major }) {
			return nil, fmt.Errorf("the matrix has JDK %d twice; name one JDK for each feature release", jdk.Major)
		}
		jdks = append(jdks, jdk)
	}
	var all *runners.Suite
	var checks []func(context.Context) error
	for _, jdk := range jdks {
		release, own := strconv.Itoa(jdk.Major), workspace
		own.Dir, m.Mechanism.JDK = filepath.Join(workspace.Dir, release), jdk.Home
		suite, err := m.Mechanism.Build(ctx, own)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", jdk, err)
		}
		relabel(suite, func(id *measure.ID) { id.Params = map[string]string{"jdk": release} })
		checks = append(checks, suite.Checks[Correctness])
		all = join(all, suite, "JDK "+release)
	}
	all.Checks[Correctness] = func(ctx context.Context) error {
		for i, check := range checks {
			if err := check(ctx); err != nil {
				return fmt.Errorf("%s: %w", jdks[i], err)
			}
		}
		return nil
	}
	return all, nil
}
