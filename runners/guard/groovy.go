package guard

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
)

//go:embed groovy java/Layout.java
var groovySources embed.FS

// classic starts the name of a row that is compiled without invokedynamic.
const classic = "classic_"

// Groovy is a harness in which two builds of Groovy each compile and run the same
// benchmark source, with JMH. Its arms are "base" and "head".
type Groovy struct {
	// Base and Head are each a version, which Maven fetches, or a build on disk: a
	// groovy jar, the folder of an installed Groovy, or several joined as in a
	// classpath. The defaults are [DefaultBase] and [DefaultHead].
	Base, Head string
	// JDK is a version or a home folder, as [jvm.Find] takes it.
	JDK string
	// Rows chooses among dynamic_arity1 to 5 and the @CompileStatic rows cs_arity2
	// and cs_arity5, which together are the default. With "classic_" before its
	// name, a row is compiled without invokedynamic: see [Groovy.CheckClassic].
	Rows []string
	// Flags are JVM flags for both arms, such as -XX:-DoEscapeAnalysis.
	Flags []string
	// Options are JMH options. They replace the iterations that the effort sets.
	Options []string
}

// CheckClassic returns nil if both builds can run the classic rows, and otherwise
// the reason why not.
func (g Groovy) CheckClassic(ctx context.Context) error {
	_, err := g.builds(ctx, nil, true)
	return err
}

// builds finds the base and the head.
func (g Groovy) builds(ctx context.Context, say func(string), withClassic bool) ([]build, error) {
	var builds []build
	for _, spec := range []string{cmp.Or(g.Base, DefaultBase), cmp.Or(g.Head, DefaultHead)} {
		b, err := findBuild(ctx, say, spec)
		if err == nil && withClassic {
			b, err = b.withClassic(ctx, say)
		}
		if err != nil {
			return nil, err
		}
		builds = append(builds, b)
	}
	return builds, nil
}

// Build implements [runners.Harness].
func (g Groovy) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	methods := slices.Concat(everyArity("dynamic"), Rows("cs", "2", "5"))
	known := slices.Concat(methods, everyArity(classic+"dynamic"), Rows(classic+"cs", "2", "5"))
	rows, err := chooseRows(g.Rows, methods, known)
	if err != nil {
		return nil, err
	}
	jdk, err := study.FindJDK(ctx, g.JDK)
	if err != nil {
		return nil, err
	}
	var all *runners.Suite
	for _, prefix := range []string{"", classic} {
		chosen := lists.Filter(methods, func(method string) bool { return slices.Contains(rows, prefix+method) })
		if len(chosen) == 0 {
			continue
		}
		suite, err := g.buildMode(ctx, workspace, jdk, prefix, chosen)
		if err != nil {
			return nil, err
		}
		all = join(all, suite, "classic")
	}
	return all, nil
}

// buildMode builds the rows with a prefix: those with invokedynamic, or those without.
func (g Groovy) buildMode(ctx context.Context, workspace runners.Workspace, jdk *jvm.JDK, prefix string, methods []string) (*runners.Suite, error) {
	builds, err := g.builds(ctx, workspace.Say, prefix == classic)
	if err != nil {
		return nil, err
	}
	workspace.Dir = filepath.Join(workspace.Dir, prefix+"groovy")
	arms := []jmh.Arm{{Name: "base", JDK: jdk.Home}, {Name: "head", JDK: jdk.Home}}
	annotations, err := jvmtool.Resolve(ctx, workspace.Say, jvmtool.JMH)
	if err != nil {
		return nil, err
	}
	workspace.Say(fmt.Sprintf("compiling the benchmarks with %s and %s", builds[0], builds[1]))
	var compilers sync.WaitGroup
	failures := make([]error, len(builds))
	for i, b := range builds {
		compilers.Go(func() {
			arms[i].Classpath, failures[i] = b.compile(ctx, jdk, annotations, filepath.Join(workspace.Dir, arms[i].Name), prefix != classic)
		})
	}
	compilers.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, fmt.Errorf("%s, %s: %w", arms[i].Name, builds[i], failures[i])
	}
	suite, err := buildRows(ctx, workspace, jdk, arms, methods, g.Flags, g.Options, groovyWarmup)
	if err != nil {
		return nil, err
	}
	relabel(suite, func(id *measure.ID) { id.Name = prefix + id.Name })
	for i, b := range builds {
		suite.Arms[i].Detail = b.String() + ", whose jars lack the specialised guards"
		if b.specialised() {
			suite.Arms[i].Detail = b.String() + ", whose jars have the specialised guards"
		}
	}
	suite.Checks = map[string]func(context.Context) error{
		Changed: func(context.Context) error {
			if builds[0].specialised() || !builds[1].specialised() {
				return fmt.Errorf("only the head should have the change, but the base is %s, and the head is %s", suite.Arms[0].Detail, suite.Arms[1].Detail)
			}
			return nil
		},
		Correctness: func(ctx context.Context) error {
			for i, arm := range arms {
				if _, err := java(ctx, jdk, g.Flags, arm.Classpath, "guard.GroovyCorrectness"); err != nil {
					return fmt.Errorf("%s, %s: %w", arm.Name, builds[i], err)
				}
			}
			return nil
		},
	}
	return suite, nil
}

// compile has the build compile the Groovy sources in a new folder, and returns
// the classpath that runs them under JMH.
func (b build) compile(ctx context.Context, jdk *jvm.JDK, annotations []string, dir string, indy bool) ([]string, error) {
	if err := os.CopyFS(dir, groovySources); err != nil {
		return nil, err
	}
	classes := filepath.Join(dir, "groovy-classes")
	_, err := java(ctx, jdk, []string{fmt.Sprint("-Dgroovy.target.indy=", indy)}, slices.Concat(b.jars, annotations),
		"org.codehaus.groovy.tools.FileSystemCompiler", "--encoding", "UTF-8", "-d", classes,
		filepath.Join(dir, "groovy", "GroovyCalls.groovy"), filepath.Join(dir, "groovy", "GroovyCorrectness.groovy"))
	if err != nil {
		return nil, err
	}
	return jvmtool.CompileJMH(ctx, nil, jdk, jvmtool.Compilation{
		Sources: groovySources, Classpath: slices.Concat([]string{classes}, b.jars), Out: filepath.Join(dir, "classes"),
	})
}

// Groovy links a site for good only after thousands of calls, so it warms up for
// longer than [Mechanism].
const groovyWarmup = 800 * time.Millisecond
