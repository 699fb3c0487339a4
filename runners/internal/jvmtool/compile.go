// Package jvmtool runs javac and Maven, and joins and hashes classpaths.
package jvmtool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// Compilation is one run of javac.
type Compilation struct {
	// Sources holds the .java files, in any folders. Other files are ignored.
	Sources fs.FS
	// Classpath lists the jars and folders that the sources use.
	Classpath []string
	// Out is the folder for the classes. It is created if need be.
	Out string
	// Flags are added to javac's command line, such as "-Xlint:all".
	Flags []string
}

// CompileError is javac's refusal of the sources.
type CompileError struct {
	// Output holds javac's messages in English, with paths as in the sources.
	Output string
}

func (e *CompileError) Error() string { return "the Java sources do not compile:\n" + e.Output }

// Compile compiles Java sources, which must be UTF-8. Annotation processors run
// only if Flags name them with -processor, so every JDK behaves alike.
func Compile(ctx context.Context, jdk *jvm.JDK, c Compilation) error {
	javac, err := exec.LookPath(jdk.Tool("javac"))
	if err != nil {
		return fmt.Errorf("javac is %w: %s is only a runtime. Install a whole JDK, or set JAVA_HOME to one", jvm.ErrNotInstalled, jdk.Home)
	}
	dir, err := os.MkdirTemp("", "perfnb-javac-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, err := copySources(dir, c.Sources)
	if err != nil {
		return err
	}
	out, err := filepath.Abs(c.Out)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	// The output folder comes last so that an empty list does not mean $CLASSPATH.
	classpath := Classpath(append(slices.Clip(c.Classpath), out)...)
	args := []string{
		javac, "-J-XX:TieredStopAtLevel=1", "-J-Duser.language=en", "-J-Dfile.encoding=UTF-8", "-J-Dstderr.encoding=UTF-8",
		"-encoding", "UTF-8", "-d", out, "-cp", classpath,
	}
	if !strings.Contains(strings.Join(c.Flags, " "), "-proc") {
		args = append(args, "-proc:none")
	}
	args = append(append(args, c.Flags...), files...)
	var messages bytes.Buffer
	_, err = process.Run(ctx, process.Command{Args: args, Dir: dir, Stderr: &messages})
	if err != nil && ctx.Err() == nil && strings.Contains(messages.String(), "error: ") {
		return &CompileError{Output: strings.TrimSpace(messages.String())}
	}
	return err
}

// copySources writes the .java files into dir and returns their relative paths.
func copySources(dir string, sources fs.FS) ([]string, error) {
	var files []string
	err := fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".java") {
			return err
		}
		text, err := fs.ReadFile(sources, path)
		if err != nil {
			return err
		}
		files = append(files, path)
		target := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		// Editors on Windows save a byte-order mark, which javac refuses.
		return os.WriteFile(target, charset.Decode(text), 0o666)
	})
	if err == nil && len(files) == 0 {
		err = errors.New("there are no .java files among the sources")
	}
	return files, err
}

// JMH is the Maven artifact that compiles perfnb's own benchmarks. It brings JMH
// itself as a dependency.
const JMH = "org.openjdk.jmh:jmh-generator-annprocess:1.37"

// CompileJMH builds benchmarks from their sources with [JMH], which it fetches
// with Maven the first time, and returns the classpath that runs them. It tells
// say (which may be nil) what it is doing.
func CompileJMH(ctx context.Context, say func(message string), jdk *jvm.JDK, c Compilation) ([]string, error) {
	jars, err := Resolve(ctx, say, JMH)
	if err != nil {
		return nil, err
	}
	if say != nil {
		say("compiling the JMH benchmarks")
	}
	// JMH comes first, because the generated code must meet the version that made it.
	c.Classpath = slices.Concat(jars, c.Classpath)
	// From JDK 23, javac runs only the processors that it is asked for.
	c.Flags = slices.Concat(c.Flags, []string{"-processor", "org.openjdk.jmh.generators.BenchmarkProcessor"})
	if err := Compile(ctx, jdk, c); err != nil {
		return nil, err
	}
	return slices.Concat([]string{c.Out}, c.Classpath), nil
}
