package jmh

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/process"
)

func init() {
	spec.Register[Harness]("jmh")
	spec.Register[Snippets]("java-snippets")
	kind.Register(kind.Kind{
		Flag: "jmh", Usage: "measure the JMH benchmarks of this `jar` or classpath [arm]", Shares: []string{"bench", "param", "asm", "counters"},
		Flags: abFlags, Detect: detect, Draft: draft,
		Cell: kind.Cell{Use: "java [-- JMH_OPTION...]", Language: "Java", TakesOptions: true, Flags: cellFlags, Markers: append([]string{pom}, gradleFiles...),
			Example: "int number = 123456;\n-- base --\nreturn String.format(\"%d\", number);\n-- head --\nreturn Integer.toString(number);"},
		Tools: []kind.Tool{
			{Name: "JDK", Use: "JMH and the JVM studies", Remedy: "install a JDK, 17 to 25", VersionCommand: []string{"javac", "-version"}},
			{Name: "Maven", Use: "fetching JMH and Java libraries", Remedy: "install Maven", VersionCommand: []string{"mvn", "--batch-mode", "--version"}},
			{Name: "objdump", Use: "disassembling compiled code", Remedy: "install binutils", VersionCommand: []string{"objdump", "--version"}},
			{Name: "perf", Use: "finding hot machine code, on Linux", Remedy: "install linux-perf", VersionCommand: []string{"perf", "--version"}},
		},
	})
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	jdks := flags.StringArray("jdk", nil, "run JMH on this `JDK`: a version or a folder [arm]")
	jvmFlags := flags.StringArray("jvm-flags", nil, "run JMH with these JVM `flags` [arm]")
	return func(r kind.Request) (kind.Subject, error) {
		arms, err := r.CountArms("add --git main..HEAD, or give --jmh, --jdk or --jvm-flags once for each arm",
			kind.PerArm{Flag: "--jmh", Values: r.Values}, kind.PerArm{Flag: "--jdk", Values: *jdks}, kind.PerArm{Flag: "--jvm-flags", Values: *jvmFlags})
		words, invalid := kind.SplitEach(*jvmFlags)
		var options []string
		if r.Bench != "" {
			options = append(options, r.Bench) // first, or an option would take it as a value
		}
		options = append(options, r.Passed...)
		for _, name := range slices.Sorted(maps.Keys(r.Params)) {
			options = append(options, "-p", name+"="+strings.Join(r.Params[name], ","))
		}
		script, _ := usualBuild(".")
		return kind.Subject{
			Title: "JMH benchmarks in " + kind.Against(r.Values) + r.Variation(*jdks, *jvmFlags), Arms: arms,
			Benchmarks: git.Files{Patterns: []string{"**/*.java", "**/*.kt", "**/*.scala", "**/*.groovy"}, Containing: importLine},
			Build:      script, NeedsBuild: fmt.Errorf("this folder has no pom.xml or build.gradle; say how to build %s with --build", r.Values[0]),
			Harness: func(dirs []string) runners.Harness {
				h := Harness{Options: options, Timeout: r.Timeout}
				for i, dir := range dirs {
					h.Arms = append(h.Arms, Arm{
						Name: kind.ForArm(r.Arms, i), Classpath: []string{kind.ForArm(r.Values, i)},
						JDK: kind.ForArm(*jdks, i), Flags: kind.ForArm(words, i), Dir: dir, Env: r.Env,
					})
				}
				return h
			},
		}, cmp.Or(err, invalid)
	}
}

func cellFlags(flags *pflag.FlagSet) func(kind.Request) (runners.Harness, error) {
	s := Snippets{FirstLine: kind.BodyLine}
	flags.StringArrayVar(&s.Classpath, "classpath", nil, "let the code use these jars and `folders`")
	flags.StringArrayVar(&s.Libraries, "library", nil, "let the code use this Maven `artifact`, written group:name:version")
	flags.StringVar(&s.JDK, "jdk", "", "use this `JDK`: a version or a folder")
	jvmFlags := flags.String("jvm-flags", "", "run with these JVM `flags`")
	return func(r kind.Request) (_ runners.Harness, err error) {
		s.Name, s.Source, s.Params, s.Env, s.Options, s.Timeout = r.Name, r.Body, r.Params, r.Env, r.Passed, r.Timeout
		s.Flags, err = process.Split(*jvmFlags)
		return s, err
	}
}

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
