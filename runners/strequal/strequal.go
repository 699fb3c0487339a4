// Package strequal is the study of String.equals with and without compact
// strings. It repeats the report that Aleksey Shipilëv wrote in 2015 on the
// prototype of JDK-8054307, with a JVM flag in place of that report's two builds.
package strequal

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed java
var sources embed.FS

// The names that hypotheses about [Equals] use, beside those of its rows.
const (
	// Head is the arm with -XX:+CompactStrings, and "base" that with -XX:-CompactStrings.
	Head    = "head"
	baseArm = "base"
	// Encodings is the check that each row's strings share no array, have the
	// row's encodings on head and UTF-16 on base, and agree up to the last character.
	Encodings = "string-encodings"
)

// steadyFlags keep the arms alike in all but the flag under test.
var steadyFlags = []string{
	// The speed of a vector loop depends on where its arrays lie in a cache line.
	// That follows from all earlier allocation, which compact strings change.
	"-XX:ObjectAlignmentInBytes=64",
	// The JDK's class archive holds compact strings, so only head could use it.
	"-Xshare:off",
	"-Xmx64m",
}

// Equals is a harness that times String.equals with JMH, in nanoseconds a call.
type Equals struct {
	// JDK is a version or a home folder, as [jvm.Find] takes it.
	JDK string
	// Rows lists the rows, with commas or spaces between. Each entry is "story",
	// "published", "all" or PAIRING[/SIZE][/LENGTHS], such as "latin1/4096/equal"
	// or "utf16-latin1/64". The default, also called "auto", is the first of
	// these at quick effort, the second at standard and the third at thorough.
	Rows string
	// Flags are JVM flags for both arms, such as -XX:UseAVX=0.
	Flags []string
	// Options are JMH options. They replace the iterations that the effort sets.
	Options []string
	// Identical gives base compact strings too, so that a run shows only noise.
	Identical bool
	// OneCopy runs a single copy of the comparison, whose code is easier to read.
	// Its time depends on where the JIT happens to put the loop, so the default is
	// the average of four copies, at other places in a cache line in each round.
	OneCopy bool
}

func (e Equals) automatic() bool { return e.Rows == "" || e.Rows == "auto" }

// Build implements [runners.Harness].
func (e Equals) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if e.automatic() {
		e.Rows = cmp.Or(map[runners.Effort]string{runners.Quick: "story", runners.Thorough: "all"}[workspace.Effort], "published")
	}
	chosen, err := selectRows(e.Rows)
	if err != nil {
		return nil, err
	}
	jdk, err := study.FindJDK(ctx, e.JDK)
	if err != nil {
		return nil, err
	}
	classpath, err := jvmtool.CompileJMH(ctx, workspace.Say, jdk, jvmtool.Compilation{Sources: sources, Out: filepath.Join(workspace.Dir, "strequal")})
	if err != nil {
		return nil, err
	}
	arms := lists.Map([]string{baseArm, Head}, func(name string) jmh.Arm {
		return jmh.Arm{Name: name, Classpath: classpath, JDK: jdk.Home, Flags: []string{e.flag(name)}}
	})
	suite, err := study.Build(ctx, workspace, jmh.Harness{Arms: arms, Options: e.options(chosen), Warmup: warmup}, e.Options)
	if err != nil {
		return nil, err
	}
	suite.Observe = nil // the benchmarks read only their classpath
	if err := e.relabel(suite, chosen); err != nil {
		return nil, err
	}
	suite.Checks = map[string]func(context.Context) error{Encodings: func(ctx context.Context) error {
		for _, arm := range []string{baseArm, Head} {
			if err := checkEncodings(ctx, jdk, classpath, append(slices.Clone(e.Flags), e.flag(arm)), e.compact(arm), chosen); err != nil {
				return fmt.Errorf("on %s: %w", arm, err)
			}
		}
		return nil
	}}
	return suite, nil
}

func (e Equals) compact(arm string) bool { return arm == Head || e.Identical }

func (e Equals) flag(arm string) string {
	if e.compact(arm) {
		return "-XX:+CompactStrings"
	}
	return "-XX:-CompactStrings"
}

// A method this small is compiled within the first iterations.
const warmup = 250 * time.Millisecond

// options returns the JMH options: the flags that the arms share, which a report
// then shows once, and the rows.
func (e Equals) options(chosen []row) []string {
	benchmark := "Equals.spread"
	if e.OneCopy {
		benchmark = "Equals.compare"
	}
	return []string{benchmark, "-jvmArgsAppend=" + strings.Join(slices.Concat(steadyFlags, e.Flags), " "), "-p", "row=" + strings.Join(names(chosen), ",")}
}

// relabel names rows and arms in the study's terms.
func (e Equals) relabel(suite *runners.Suite, chosen []row) error {
	if !slices.EqualFunc(suite.Rows, chosen, func(id measure.ID, r row) bool { return id.Params["row"] == r.String() }) {
		return fmt.Errorf("the JMH options %q change the study's rows; choose those with Rows", strings.Join(e.Options, " "))
	}
	for i, r := range chosen {
		suite.Rows[i], suite.Probes.Rows[i] = r.id(), r.id()
	}
	for i, fact := range suite.Subject {
		// The results list the rows, in a form that is easier to read.
		suite.Subject[i].Value, _, _ = strings.Cut(fact.Value, " -p row=")
	}
	for i, arm := range suite.Arms {
		suite.Arms[i].Detail = e.flag(arm.Name)
	}
	return nil
}

// checkEncodings runs Encodings.java on a JVM that is expected to have compact
// strings, or not to.
func checkEncodings(ctx context.Context, jdk *jvm.JDK, classpath, flags []string, compact bool, chosen []row) error {
	expected := "wide"
	if compact {
		expected = "compact"
	}
	args := slices.Concat([]string{jdk.Tool("java"), "--add-opens=java.base/java.lang=ALL-UNNAMED"}, steadyFlags, flags,
		[]string{"-cp", jvmtool.Classpath(classpath...), "strequal.Encodings", expected}, names(chosen))
	_, err := process.Output(ctx, process.Command{Args: args, Timeout: 5 * time.Minute})
	return err
}

// Testable returns those of the hypotheses that the chosen rows can test, and a
// warning that names the others. With the default rows it keeps them all.
func (e Equals) Testable(hypotheses ...verdict.Hypothesis) (kept []verdict.Hypothesis, warnings []report.Block) {
	chosen, err := selectRows(e.Rows)
	if e.automatic() || err != nil {
		return hypotheses, nil // Build reports the error.
	}
	all, _ := selectRows(e.Rows + " all") // Both parts are well formed.
	var untested []string
	for _, h := range hypotheses {
		// A hypothesis that no rows could test is a mistake, and is kept to stop the experiment.
		if fits(h, chosen) || !fits(h, all) {
			kept = append(kept, h)
		} else {
			untested = append(untested, h.ID())
		}
	}
	if len(untested) == 0 {
		return kept, nil
	}
	return kept, []report.Block{{Title: "Hypotheses left out", Warnings: &report.Warnings{Items: []measure.Warning{{
		Code:    "not-tested",
		Message: "The verdict leaves out " + report.List(untested, len(untested)) + ", which the chosen rows cannot test.",
		Remedy:  "Add story, or all, to the rows.",
	}}}}}
}

// fits reports whether the rows include all that a hypothesis speaks of.
func fits(h verdict.Hypothesis, rows []row) bool {
	set := &measure.Set{Arms: []measure.Arm{{Name: baseArm}, {Name: Head}}, Design: &measure.Design{}}
	set.Rows = lists.Map(rows, func(r row) measure.Row { return measure.Row{ID: r.id()} })
	_, err := decide.NewJudge(set, []verdict.Hypothesis{h}, 0, 0)
	return err == nil
}
