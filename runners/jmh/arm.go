package jmh

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/jvm"
)

// arm is an Arm with all that it names found.
type arm struct {
	Arm
	jdk *jvm.JDK
	// classpath is absolute, has no wildcards, and includes the libraries.
	classpath []string
	// jars holds the state of the user's jars when they were found.
	jars    map[string]fs.FileInfo
	hash    string
	listing listing
	// movesCode is nil until it has been tried.
	movesCode *bool
}

// entries splits each of the classpath's lists.
func (a Arm) entries() []string { return slices.Concat(lists.Map(a.Classpath, filepath.SplitList)...) }

func openArm(ctx context.Context, given Arm, say func(string)) (*arm, error) {
	a := &arm{Arm: given, jars: map[string]fs.FileInfo{}}
	for _, flag := range a.Flags {
		if !strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "@") && !slices.ContainsFunc(a.Flags, isLongOption) {
			return nil, fmt.Errorf("%q is not a JVM flag: those start with a dash, such as -Xmx1g", flag)
		}
	}
	for _, pattern := range a.entries() {
		entries, err := jvmtool.Expand(a.Dir, pattern)
		if err != nil {
			return nil, err
		}
		if whole := lists.Filter(entries, isBenchmarkJar); len(whole) > 1 {
			return nil, fmt.Errorf("%s matches both %s and %s, and only the first would be measured: delete the older, or name one",
				pattern, filepath.Base(whole[0]), filepath.Base(whole[1]))
		}
		a.classpath = append(a.classpath, entries...)
	}
	for _, entry := range a.classpath {
		if info, err := os.Stat(entry); err == nil && !info.IsDir() {
			a.jars[entry] = info
		}
	}
	var err error
	if a.jdk, err = jvm.Find(ctx, a.JDK); err != nil {
		return nil, err
	}
	libraries, err := jvmtool.Resolve(ctx, say, a.Libraries...)
	a.classpath = append(a.classpath, libraries...)
	return a, err
}

const (
	runnerClass   = "org/openjdk/jmh/runner/Runner.class"
	benchmarkList = "META-INF/BenchmarkList"
)

// isBenchmarkJar reports whether a file holds both benchmarks and JMH.
func isBenchmarkJar(path string) bool {
	jar, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer jar.Close()
	_, noRunner := fs.Stat(jar, runnerClass)
	_, noList := fs.Stat(jar, benchmarkList)
	return noRunner == nil && noList == nil
}

// isLongOption reports whether a flag's value may be the next word, as in
// --add-opens java.base/java.lang=ALL-UNNAMED.
func isLongOption(flag string) bool { return strings.HasPrefix(flag, "--") }

// provides reports whether a file is on the arm's classpath, or may be because
// a manifest adds more jars.
func (a *arm) provides(name string) bool {
	return slices.ContainsFunc(a.classpath, func(entry string) bool {
		files := os.DirFS(entry)
		if jar, err := zip.OpenReader(entry); err == nil {
			defer jar.Close()
			files = jar
			if manifest, _ := fs.ReadFile(jar, "META-INF/MANIFEST.MF"); strings.Contains(string(manifest), "\nClass-Path:") {
				return true
			}
		}
		_, err := fs.Stat(files, name)
		return err == nil
	})
}

// inspect hashes the classpath, and refuses one that JMH could not run.
func (a *arm) inspect() error {
	var err error
	if a.hash, err = jvmtool.Hash(a.classpath...); err != nil {
		return err
	}
	const remedy = "name the jar that holds the benchmarks and JMH itself " +
		"(Maven: target/benchmarks.jar; Gradle: build/libs/*-jmh.jar, made by jmhJar)"
	given := strings.Join(a.Classpath, ", ")
	switch {
	case len(a.classpath) == 0:
		return fmt.Errorf("the classpath is empty: %s", remedy)
	case !a.provides(runnerClass):
		return fmt.Errorf("JMH is not in %s: %s", given, remedy)
	case !a.provides(benchmarkList):
		return fmt.Errorf("there is no META-INF/BenchmarkList in %s, so JMH's annotation processor did not run. "+
			"From JDK 23 the build must ask for it, with -proc:full or Maven's annotationProcessorPaths", given)
	}
	return nil
}

// unchanged refuses to go on if a jar was rebuilt, since the rounds before and
// after would measure different code under one name.
func (a *arm) unchanged() error {
	for path, before := range a.jars {
		if now, err := os.Stat(path); err != nil || now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime()) {
			return fmt.Errorf("%s %w: measure a copy, or build afterwards", path, presence.ErrChanged)
		}
	}
	return nil
}
