package jmh

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
)

const (
	// importLine marks the source of JMH benchmarks and of their states.
	importLine = `import +org\.openjdk\.jmh\.annotations\.`
	pom        = "pom.xml"
)

var gradleFiles = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}

// usualBuild returns the script that builds a folder's JMH jar, and where the
// usual set-up puts that jar. Both are empty if it knows no build file there.
func usualBuild(dir string) (script, jar string) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	tool := func(wrapper, installed string) string {
		if has(wrapper) {
			return "./" + wrapper
		}
		return installed
	}
	switch {
	case has(pom):
		return tool("mvnw", "mvn") + " -B -q -DskipTests package", "target/benchmarks.jar"
	case slices.ContainsFunc(gradleFiles, has):
		// A daemon would go on compiling and collecting while we measure.
		return tool("gradlew", "gradle") + " --no-daemon -q jmhJar", "build/libs/*-jmh.jar"
	}
	return "", ""
}

func detect(ctx context.Context, dir string) string {
	_, jar := usualBuild(dir)
	if jar == "" || gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", importLine, "--", ".") == "" {
		return ""
	}
	// In a Maven build of several modules, the benchmarks have one of their own.
	if module := gitcmd.Query(ctx, dir, "grep", "--no-full-name", "-l", "jmh-generator", "--", "*/"+pom); module != "" && !strings.Contains(module, "\n") {
		return filepath.Join(filepath.Dir(module), jar)
	}
	return jar
}

func draft(dir string, jars []string) kind.Draft {
	script, _ := usualBuild(dir)
	return kind.Draft{Subject: "the JMH benchmarks in " + kind.Against(jars), Build: script}
}
