// Package strequal is the study of String.equals with and without compact
// strings. It repeats the report that Aleksey Shipilëv wrote in 2015 on the
// prototype of JDK-8054307, with a JVM flag in place of that report's two builds.
package strequal

import (
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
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
	// "all" or PAIRING[/SIZE][/LENGTHS], such as "latin1/4096/equal"
	// or "utf16-latin1/64". The default, also called "auto", is the story at
	// quick effort and otherwise all.
	Rows string
	// Flags are JVM flags for both arms, such as -XX:UseAVX=0.
	Flags []string
	// Options are JMH options. They replace the iterations that the effort sets.
	Options []string
	// Identical gives base compact strings too, so that a run shows only noise.
	Identical bool
	// OneCopy runs a single copy of the comparison, whose code is easier to read.
	// Its time depends on where the JIT happens to put the loop, so the default is
	// the average of four copies at different places in a cache line.
	OneCopy bool
}

func (e Equals) automatic() bool { return e.Rows == "" || e.Rows == "auto" }

// Build implements [runners.Harness].
func (e Equals) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if e.automatic() {
		if e.Rows = "all"; workspace.Effort == runners.Quick {
			e.Rows = "story"
		}
	}
	chosen, err := selectRows(e.Rows)
	if err != nil {
		return nil, err
	}
	jdk, err := jvm.Find(ctx, e.JDK)
	if err != nil {
		return nil, err
	}
	if jdk.Major < 17 {
		return nil, fmt.Errorf("the string-equality study needs JDK 17 or later, and this is %s; install one, or name another JDK", jdk)
	}
	classpath, err := jvmtool.CompileJMH(ctx, workspace.Say, jdk, jvmtool.Compilation{Sources: sources, Out: filepath.Join(workspace.Dir, "strequal")})
	if err != nil {
		return nil, err
	}
	harness := jmh.Harness{Options: e.options(workspace.Effort, chosen)}
	for _, name := range []string{baseArm, Head} {
		harness.Arms = append(harness.Arms, jmh.Arm{Name: name, Classpath: classpath, JDK: jdk.Home, Flags: []string{e.flag(name)}})
	}
	suite, err := jmhresult.BuildStudy(ctx, harness, workspace)
	if err != nil {
		return nil, err
	}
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

// options returns the JMH options: a fork's length, the flags that the arms
// share, which a report then shows once, and the rows.
func (e Equals) options(effort runners.Effort, chosen []row) []string {
	options := slices.Clone(e.Options)
	switch {
	case options != nil:
	case effort == runners.Thorough:
		options = strings.Fields("-wi 6 -w 80ms -i 5 -r 100ms")
	default:
		// A method this small is compiled within the first iterations, and forks
		// differ more than iterations do. So forks are short and many.
		options = strings.Fields("-wi 6 -w 50ms -i 4 -r 60ms")
	}
	benchmark := "Equals.spread"
	if e.OneCopy {
		benchmark = "Equals.compare"
	}
	return append(options, benchmark, "-jvmArgsAppend="+strings.Join(slices.Concat(steadyFlags, e.Flags), " "), "-p", "row="+strings.Join(names(chosen), ","))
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
