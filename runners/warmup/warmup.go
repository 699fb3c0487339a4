// Package warmup records how code speeds up within a process. Each fresh process
// times batches of calls from the very first, and where the runtime has a JIT
// compiler its events are put on the same clock. Package steady draws and
// classifies the result.
//
// Each process gives these metrics, of which hypotheses may speak:
//
//	time            the mean of the last quarter of the batches (primary)
//	median          their median
//	first           the first batch
//	steady          1 if the process reached a steady state, else 0
//	steady-level    the speed of that state
//	warmup-batches  the batches before it
//	warmup-time     the time before it
//
// In a process with no steady state the last three are censored, which leaves
// any hypothesis on them inconclusive.
package warmup

import (
	"cmp"
	"context"
	_ "embed" // The workloads and their drivers are source files.
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/series"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

// The bundled workload, a chain of integer operations, in each language.
var (
	//go:embed java/Workload.java
	MixJava string
	//go:embed js/mix.js
	MixJavaScript string
	//go:embed internal/gomix/mix.go
	MixGo string
)

const (
	source         = "warm-up runner"
	defaultBatches = 3000
	defaultCalls   = 1000
	// minBatches leaves two batches in the last quarter, which gives the primary metric.
	minBatches = 8
	maxCalls   = 1<<31 - 1
	callsFact  = "calls in a batch"
)

// Harness measures one workload on each of its arms.
type Harness struct {
	// Name is the name of the one row. The default is "workload".
	Name string `json:"name,omitempty"`
	// Arms lists what is compared, the base first.
	Arms []Arm `json:"arms,omitempty"`
	// Batches is how many batches a process times, and Calls how many calls each
	// makes. The defaults are 3000 and 1000. A command decides both for itself.
	Batches int `json:"batches,omitempty"`
	Calls   int `json:"calls,omitempty"`
	// Steady adjusts how the metrics judge a steady state.
	Steady steady.Options `json:"steady,omitzero"`
	// Timeout limits each process. The default is ten minutes.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Arm is a workload and how to run it. Exactly one of Java, JavaScript, Go and
// Command must be set.
//
// Source code defines either run(x), which is called with a different integer
// each time and returns one that depends on its work, or batch(calls, seed),
// which makes the calls itself. The integers are long in Java, where the methods
// are static, and uint64 in Go; calls is an int.
type Arm struct {
	// Name defaults to "base" for the first arm, and "head" for the second of two.
	Name string `json:"name,omitempty"`
	// Java is imports followed by the members of a class, or else a whole class.
	Java string `json:"java,omitempty"`
	// JavaScript is a CommonJS script for Node.
	JavaScript string `json:"javascript,omitempty"`
	// Go is imports from the standard library, followed by declarations.
	Go string `json:"go,omitempty"`
	// Command is a program and its arguments. It prints one time a line, in Unit
	// unless the line has its own. The default unit is seconds.
	Command []string `json:"command,omitempty"`
	Unit    string   `json:"unit,omitempty"`

	// Flags go to java, node or go build.
	Flags []string `json:"flags,omitempty"`
	// JDK is a version or a home folder, as jvm.Find takes it.
	JDK string `json:"jdk,omitempty"`
	// Classpath lists the jars and folders that Java uses.
	Classpath []string `json:"classpath,omitempty"`
}

func init() {
	spec.Register[Harness]("warmup")
	spec.Register[JMH]("warmup-jmh")
}

// program is an arm that has been built.
type program struct {
	// detail tells a reader what runs, and identity what else affects the results.
	detail, identity string
	environment      []measure.Fact
	run              func(context.Context) (recording, error)
}

// job is what an arm is built for.
type job struct {
	// dir is the arm's own folder.
	dir            string
	batches, calls int
	timeout        time.Duration
}

// clockFile is where a driver writes the clock's readings.
func (j job) clockFile() string { return filepath.Join(j.dir, "clock") }

// args returns the arguments that every driver takes.
func (j job) args() []string {
	return []string{j.clockFile(), strconv.Itoa(j.batches), strconv.Itoa(j.calls)}
}

// Build compiles each arm's workload with its driver.
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	j := job{batches: cmp.Or(h.Batches, defaultBatches), calls: cmp.Or(h.Calls, defaultCalls), timeout: cmp.Or(h.Timeout, 10*time.Minute)}
	switch {
	case len(h.Arms) == 0:
		return nil, errors.New("the warm-up harness has no arms; give it one with a workload")
	case j.batches < minBatches || j.batches > series.MaxIterations:
		return nil, fmt.Errorf("batches must be from %d to %d, not %d", minBatches, series.MaxIterations, j.batches)
	case j.calls < 1 || j.calls > maxCalls:
		return nil, fmt.Errorf("calls must be from 1 to %d, not %d", maxCalls, j.calls)
	}
	root, err := filepath.Abs(workspace.Dir)
	if err != nil {
		return nil, err
	}
	suite := &runners.Suite{
		Timeout: j.timeout, Source: source, Rows: []measure.ID{{Name: cmp.Or(h.Name, "workload")}},
		Artifacts: map[string]string{"settings": fmt.Sprint(j.batches, j.calls, h.Steady)},
	}
	if slices.ContainsFunc(h.Arms, func(a Arm) bool { return a.Command == nil }) {
		suite.Subject = []measure.Fact{{Name: "batches", Value: strconv.Itoa(j.batches)}, {Name: callsFact, Value: strconv.Itoa(j.calls)}}
	}
	programs := make([]*program, len(h.Arms))
	for i, arm := range h.Arms {
		name := cmp.Or(arm.Name, snippet.ArmName(i, len(h.Arms)))
		workspace.Say("building " + name)
		j.dir = filepath.Join(root, strconv.Itoa(i))
		if err := os.MkdirAll(j.dir, 0o777); err != nil {
			return nil, err
		}
		p, err := arm.build(ctx, j)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		programs[i] = p
		suite.Arms = append(suite.Arms, measure.Arm{Name: name, Detail: p.detail})
		suite.Artifacts["arm "+name] = digest.Strings(fmt.Sprintf("%q %q", arm, p.environment), p.identity)
		for _, fact := range p.environment {
			if !slices.Contains(suite.Environment, fact) {
				if slices.ContainsFunc(suite.Environment, func(f measure.Fact) bool { return f.Name == fact.Name }) {
					fact.Name += " (" + name + ")"
				}
				suite.Environment = append(suite.Environment, fact)
			}
		}
	}
	suite.Measure = func(ctx context.Context, _, arm int) ([]runners.Reading, error) {
		r, err := programs[arm].run(ctx)
		if err != nil {
			return nil, err
		}
		return r.readings(h.Steady), nil
	}
	here, err := os.Getwd()
	suite.Observe = observe.Trial([]string{here}, nil, func(ctx context.Context, _ int) {
		for _, p := range programs {
			_, _ = p.run(ctx)
		}
	})
	return suite, err
}

func (a Arm) build(ctx context.Context, j job) (*program, error) {
	if a.Java == "" && (a.JDK != "" || a.Classpath != nil) {
		return nil, errors.New("a JDK and a classpath apply only to Java")
	}
	switch given := lists.Filter([]int{len(a.Java), len(a.JavaScript), len(a.Go), len(a.Command)}, func(n int) bool { return n > 0 }); {
	case len(given) != 1:
		return nil, fmt.Errorf("an arm needs one workload (Java, JavaScript, Go or a command), but has %d", len(given))
	case a.Java != "":
		return buildJava(ctx, a, j)
	case a.JavaScript != "":
		return buildNode(ctx, a, j)
	case a.Go != "":
		return buildGo(ctx, a, j)
	}
	return buildCommand(a, j)
}

// describe joins a runtime and its flags for a reader.
func describe(runtime string, flags []string) string {
	return strings.Join(append([]string{runtime}, flags...), " ")
}
