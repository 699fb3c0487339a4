// Package guard is the study of a same-class guard on a dynamic call site: built
// with MethodHandle.asCollector, or specialised for the call's arity. It repeats
// the verification of the change that Apache Groovy made in GROOVY-12284, in plain
// Java ([Mechanism], [Matrix]) and on two builds of Groovy ([Groovy]).
//
// A row is named for its kind and its arity, which counts the receiver, as in
// site_arity4. Its metrics are calls a microsecond and [Bytes].
package guard

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// The names that hypotheses use.
const (
	// Bytes is the metric of bytes allocated by a call.
	Bytes = jmhresult.Allocation
	// Correctness is the check that both guards accept exactly the linked
	// classes and never null, and that a site links again when it must.
	Correctness = "guard-correctness"
	// Changed is [Groovy]'s check that the head's jars have the specialised
	// guards and the base's do not.
	Changed = "guard-changed"
)

// controlArity is the first arity at which both arms use the collector.
const controlArity = 5

// heap is the size in the benchmarks' @Fork. The layout of objects depends on it.
const heap = "-Xmx128m"

// sizesFact names the fact in which a set keeps its JVM's array sizes.
const sizesFact = "Bytes in an Object[1] to Object[5]"

// Rows returns the names of a kind of row, such as "site", at some arities.
func Rows(kind string, arities ...string) []string {
	return lists.Map(arities, func(arity string) string { return kind + "_arity" + strings.TrimSpace(arity) })
}

// everyArity returns the five rows of a kind.
func everyArity(kind string) []string { return Rows(kind, "1", "2", "3", "4", "5") }

// splitRow is the reverse of [Rows]. The arity is 0 for a name of another form.
func splitRow(name string) (kind string, arity int) {
	kind, digit, _ := strings.Cut(name, "_arity")
	if arity, _ = strconv.Atoi(digit); arity < 1 || arity > controlArity {
		return name, 0
	}
	return kind, arity
}

// chooseRows returns the rows asked for, or the defaults if there are none. It
// refuses a row that is not known.
func chooseRows(rows, defaults, known []string) ([]string, error) {
	for _, row := range rows {
		if !slices.Contains(known, row) {
			return nil, fmt.Errorf("the guard study has no row %q; choose among %s", row, strings.Join(known, ", "))
		}
	}
	if len(rows) == 0 {
		return defaults, nil
	}
	return rows, nil
}

// java runs a class outside JMH, in a JVM that lays objects out as the forks do.
func java(ctx context.Context, jdk *jvm.JDK, flags, classpath []string, args ...string) ([]byte, error) {
	// These programs end before an optimising compiler could repay its time.
	start := []string{jdk.Tool("java"), heap, "-XX:TieredStopAtLevel=1"}
	return process.Output(ctx, process.Command{
		Args: slices.Concat(start, flags, []string{"-cp", jvmtool.Classpath(classpath...)}, args), Timeout: 5 * time.Minute,
	})
}

// arraySizeLine matches what Layout.java prints for each array that the collector makes.
var arraySizeLine = regexp.MustCompile(`(?m)^\s*size (.*\S)`)

// buildRows builds some benchmark methods. It names each row for its method alone,
// keeps the two metrics that the study is about, and records the JVM's array sizes.
func buildRows(ctx context.Context, workspace runners.Workspace, jdk *jvm.JDK, arms []jmh.Arm, methods, flags, own []string, warmup time.Duration) (*runners.Suite, error) {
	options := []string{`\.(` + strings.Join(methods, "|") + ")$"}
	// As JMH options, the flags that both arms share are shown once in the report.
	options = append(options, lists.Map(flags, func(flag string) string { return "-jvmArgsAppend=" + flag })...)
	layout, err := java(ctx, jdk, flags, arms[0].Classpath, "guard.Layout")
	if err != nil {
		return nil, fmt.Errorf("measuring the size of arrays: %w", err)
	}
	sizes := lists.Map(arraySizeLine.FindAllSubmatch(layout, -1), func(match [][]byte) string { return string(match[1]) })
	suite, err := study.Build(ctx, workspace, jmh.Harness{Arms: arms, Options: options, Warmup: warmup, Allocation: true}, own)
	if err != nil {
		return nil, err
	}
	suite.Observe = nil // the benchmarks read only their classpath
	suite.Environment = append(suite.Environment, measure.Fact{Name: sizesFact, Value: strings.Join(sizes, ", ")})
	relabel(suite, func(id *measure.ID) { *id = measure.ID{Name: id.Name[strings.LastIndex(id.Name, ".")+1:]} })
	return suite, nil
}

// relabel changes each row's identity, for measuring and probing alike.
func relabel(suite *runners.Suite, change func(*measure.ID)) {
	for i := range suite.Rows {
		change(&suite.Rows[i])
	}
	suite.Probes.Rows = slices.Clone(suite.Rows)
}

// join adds to a suite, which may be nil, the rows of another with the same arms,
// and returns it. The label tells the other's artifacts and facts apart.
func join(suite, other *runners.Suite, label string) *runners.Suite {
	if suite == nil {
		return other
	}
	first, count := *suite, len(suite.Rows)
	owner := func(row int) (*runners.Suite, int) {
		if row < count {
			return &first, row
		}
		return other, row - count
	}
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		own, row := owner(row)
		return own.Measure(ctx, row, arm)
	}
	suite.Expected = func(row int) time.Duration {
		own, row := owner(row)
		return own.Expected(row)
	}
	suite.Calibrate = func(ctx context.Context, row int, stored map[string]string) (map[string]string, error) {
		own, row := owner(row)
		return own.Calibrate(ctx, row, stored)
	}
	suite.Postpone = nil
	suite.BeginRound = func(ctx context.Context, row int, layout int64) error {
		own, row := owner(row)
		return own.BeginRound(ctx, row, layout)
	}
	suite.Turns = func(ctx context.Context, row int) lockstep.Fit {
		own, row := owner(row)
		return own.Turns(ctx, row)
	}
	suite.Close = func() error { return errors.Join(first.Close(), other.Close()) }
	for name, check := range suite.Checks {
		suite.Checks[name] = func(ctx context.Context) error { return errors.Join(check(ctx), other.Checks[name](ctx)) }
	}
	either := func(first, second runners.Probe) runners.Probe {
		return func(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
			if row < count {
				return first(ctx, row, arm, dir)
			}
			return second(ctx, row-count, arm, dir)
		}
	}
	suite.Rows = append(suite.Rows, other.Rows...)
	own, more := suite.Probes, other.Probes
	suite.Probes = runners.Probes{
		Rows: slices.Clone(suite.Rows), Profile: either(own.Profile, more.Profile), Code: either(own.Code, more.Code), Count: either(own.Count, more.Count),
	}
	for name, value := range other.Artifacts {
		suite.Artifacts[name+", "+label] = value
	}
	merge := func(facts, more []measure.Fact) []measure.Fact {
		for _, fact := range more {
			if !slices.Contains(facts, fact) {
				facts = append(facts, measure.Fact{Name: fact.Name + ", " + label, Value: fact.Value})
			}
		}
		return facts
	}
	suite.Subject, suite.Environment = merge(suite.Subject, other.Subject), merge(suite.Environment, other.Environment)
	suite.Warnings = lists.AddNew(suite.Warnings, other.Warnings...)
	return suite
}
