package cli

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// jmhImport marks the source of JMH benchmarks and of their states.
const jmhImport = `import +org\.openjdk\.jmh\.annotations\.`

func (a *abFlags) betweenRevisions(subject abSubject) (runners.Harness, error) {
	r := git.Revisions{
		Range: a.revisions, BuildScript: a.build, Benchmarks: a.findBenchmarkFiles(), CopyBenchmarks: a.copyBenchmarks,
		MustDiffer: len(a.failOn) > 0 && !a.armsDifferByFlags(),
		Harness: func(base, head string) runners.Harness {
			return subject.harness([]string{base, head})
		},
	}
	if len(a.jars) > 0 && !a.cmd.Flags().Changed("build") {
		if r.BuildScript, _ = javaBuild("."); r.BuildScript == "" {
			return nil, fmt.Errorf("this folder has no pom.xml or build.gradle; say how to build %s with --build", a.jars[0])
		}
	}
	return r, nil
}

// armsDifferByFlags reports whether some flag gives each arm a value of its own.
func (a *abFlags) armsDifferByFlags() bool {
	return slices.ContainsFunc([][]string{a.commands, a.hooks.prepare, a.goFlags, a.jars, a.jdks, a.jvmFlags}, func(values []string) bool {
		return len(slices.Compact(slices.Clone(values))) > 1
	})
}

// findBenchmarkFiles picks out the files that define what is measured.
func (a *abFlags) findBenchmarkFiles() git.Files {
	switch {
	case len(a.benchmarkFiles) > 0:
		return git.Files{Patterns: a.benchmarkFiles}
	case len(a.jars) > 0:
		return git.Files{
			Patterns:   []string{"**/*.java", "**/*.kt", "**/*.scala", "**/*.groovy"},
			Containing: jmhImport,
		}
	}
	files := git.Files{Containing: "^func Benchmark"}
	for _, pkg := range a.packages {
		dir := "**" // only the go command can place an import path
		if below, recursive := strings.CutSuffix(pkg, "/..."); strings.HasPrefix(pkg, ".") && !strings.Contains(below, "...") {
			if dir = below; recursive {
				dir += "/**"
			}
		}
		files.Patterns = append(files.Patterns, path.Join(dir, "*_test.go"))
	}
	return files
}

// javaBuild returns the script that builds a folder's JMH jar, and where the
// usual set-up puts that jar. Both are empty if it knows no build file there.
func javaBuild(dir string) (script, jar string) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, name))
			return err == nil
		})
	}
	tool := func(wrapper, installed string) string {
		if has(wrapper) {
			return "./" + wrapper
		}
		return installed
	}
	switch {
	case has("pom.xml"):
		return tool("mvnw", "mvn") + " -B -q -DskipTests package", "target/benchmarks.jar"
	case has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		// A daemon would go on compiling and collecting while we measure.
		return tool("gradlew", "gradle") + " --no-daemon -q jmhJar", "build/libs/*-jmh.jar"
	}
	return "", ""
}
