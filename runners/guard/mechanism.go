package guard

import (
	"context"
	"embed"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jmh"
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
	var arms []jmh.Arm
	for _, name := range []string{Collector, Specialised} {
		arms = append(arms, jmh.Arm{Name: name, Classpath: classpath, JDK: jdk.Home, Flags: []string{"-Dguard=" + name}})
	}
	suite, err := buildRows(ctx, workspace, jdk, arms, rows, m.Flags, mechanismIterations.Options(workspace.Effort, m.Options))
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

// A call site this small is steady within a third of a second, so forks can be
// short and many.
var mechanismIterations = study.Iterations{runners.Standard: "-wi 5 -w 80ms -i 4 -r 100ms", runners.Thorough: "-wi 5 -w 400ms -i 5 -r 500ms"}
