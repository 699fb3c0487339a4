package clojure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/profile"
)

// The names that hypotheses about [Program.Compare] use.
const (
	// Call names the one row.
	Call = "call"
	// Bytes is the metric of bytes allocated by a call.
	Bytes = jmhresult.Allocation
	// SameResult is the check that all the arms' functions return equal values.
	SameResult = "same-result"
)

// Arm is a function, and how it is watched while it is timed.
type Arm struct {
	// Name is by default the function's.
	Name     string
	Function string
	// Sampled, if not 0, is the period at which JFR samples the stack.
	Sampled time.Duration
	// Timed lists what JFR instruments, which needs JDK 25: classes such as
	// "clojure.lang.RT", and methods such as "user$f::invokeStatic". Such an arm
	// is sampled too, by default every 10 ms.
	Timed []string
}

// Compare returns a harness that times a call on each arm with JMH, and counts
// its [Bytes]. The first arm is the base. A process in which JFR was to sample
// or to time, and did not, is an error.
func (p Program) Compare(arms ...Arm) runners.Harness { return comparison{p, arms} }

type comparison struct {
	program Program
	arms    []Arm
}

func (c comparison) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	functions := lists.Map(c.arms, func(a Arm) string { return a.Function })
	b, err := c.program.build(ctx, workspace.Say, workspace.Dir, functions...)
	if err != nil {
		return nil, err
	}
	recordings := func(arm int) string { return filepath.Join(workspace.Dir, "jfr"+strconv.Itoa(arm)) }
	var arms []jmh.Arm
	for i, a := range c.arms {
		flags, err := a.watch(b, recordings(i))
		if err != nil {
			return nil, err
		}
		arms = append(arms, jmh.Arm{
			Name: cmp.Or(a.Name, a.Function), Classpath: b.classpath, JDK: b.jdk.Home,
			Flags: slices.Concat(heap, flags, []string{"-Dworkload.function=" + a.Function}),
		})
	}
	suite, err := study.Build(ctx, workspace, jmh.Harness{Arms: arms, Options: []string{"-i", "12"}, Warmup: time.Second, Allocation: true}, nil)
	if err != nil {
		return nil, err
	}
	suite.Rows[0], suite.Probes.Rows[0] = measure.ID{Name: Call}, measure.ID{Name: Call}
	suite.Environment = append(suite.Environment, clojureFact)
	suite.Subject = append(suite.Subject, measure.Fact{Name: "JVM flags", Value: strings.Join(heap, " ")})
	for i, a := range c.arms {
		suite.Arms[i].Detail = a.detail()
		suite.Artifacts[suite.Arms[i].Name+" function"] = a.detail()
	}
	suite.Checks = map[string]func(context.Context) error{SameResult: func(ctx context.Context) error {
		return b.run(ctx, nil, 0, append([]string{"same"}, functions...)...)
	}}
	fork := suite.Measure
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		readings, err := fork(ctx, row, arm)
		if err == nil {
			err = c.arms[arm].wasWatched(ctx, recordings(arm))
		}
		return readings, err
	}
	return suite, nil
}

func (a Arm) watched() bool { return a.Sampled != 0 || len(a.Timed) > 0 }

func (a Arm) detail() string {
	detail := "(" + a.Function + ")"
	if a.Sampled != 0 {
		detail += ", sampled every " + a.Sampled.String()
	}
	if len(a.Timed) > 0 {
		detail += ", timing " + strings.Join(a.Timed, ", ")
	}
	return detail
}

// watch returns the flags that make JFR record the arm into a folder.
func (a Arm) watch(b *built, dir string) ([]string, error) {
	if !a.watched() {
		return nil, nil
	}
	if len(a.Timed) > 0 && b.jdk.Major < 25 {
		return nil, fmt.Errorf("JFR times methods only from JDK 25, and this is %s; name a newer JDK", b.jdk)
	}
	return profile.Options{Period: a.Sampled, Timed: a.Timed}.JVMFlags(dir)
}

// wasWatched reads and removes what the last process recorded. Without it, a
// filter that matches nothing would show that instrumenting is free.
func (a Arm) wasWatched(ctx context.Context, dir string) error {
	if !a.watched() {
		return nil
	}
	recording, err := profile.Read(ctx, dir)
	if err != nil {
		return err
	}
	if len(a.Timed) > 0 && !slices.ContainsFunc(recording.Timings, func(t hotspots.MethodTiming) bool { return t.Calls > 0 }) {
		return fmt.Errorf("JFR timed no call of %s; name classes as the JVM does, such as user$my_function", strings.Join(a.Timed, " or "))
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.jfr"))
	for _, file := range files {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}
