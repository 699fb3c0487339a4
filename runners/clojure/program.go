// Package clojure measures and profiles Clojure functions, and measures the
// profiler itself: how well it samples, and how much it slows a program down.
package clojure

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/study"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
	"github.com/perfnb/perfnb/runners/profile"
)

//go:embed java
var sources embed.FS

const (
	version  = "1.12.7"
	artifact = "org.clojure:clojure:" + version
	// warmup is how long a function runs before the samples that count.
	warmup = time.Second
)

// Thread names the thread on which [Program.Profile] calls the function.
const Thread = "workload"

// heap is fixed and touched beforehand, so that a short process does not measure page faults.
var heap = []string{"-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"}

// Program is Clojure code. Its methods name functions of no arguments that it
// defines, as "f" in the namespace user or else as "my.space/f". A sequence that
// such a function returns is realised as part of the call.
type Program struct {
	Source string
	// JDK is a version or a home folder, as [jvm.Find] takes it.
	JDK string
	// Libraries lists Maven artifacts to add, as group:artifact:version.
	Libraries []string
}

// Fetch downloads Clojure, so that programs can run with no network. It tells say
// (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	_, err := jvmtool.Resolve(ctx, say, artifact)
	return err
}

// Profile samples a fresh JVM that warms a function up and then calls it for the
// given length of time on the thread [Thread]. It does not wait for other
// experiments on the host, so call it within nb.Collect, which does.
func (p Program) Profile(ctx context.Context, say func(message string), function string, length time.Duration) (*hotspots.Profile, error) {
	dir, err := os.MkdirTemp("", "perfnb-clojure-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b, err := p.build(ctx, say, dir, function)
	if err != nil {
		return nil, err
	}
	if say != nil {
		say("sampling " + function)
	}
	return b.sample(ctx, profile.Options{Allocations: true}, function, length)
}

// built is a program that is ready to run.
type built struct {
	jdk       *jvm.JDK
	classpath []string
	dir       string
}

// build compiles the drivers, and makes sure that the source defines the functions.
func (p Program) build(ctx context.Context, say func(string), dir string, functions ...string) (*built, error) {
	jdk, err := study.FindJDK(ctx, p.JDK)
	if err != nil {
		return nil, err
	}
	jars, err := jvmtool.Resolve(ctx, say, append([]string{artifact}, p.Libraries...)...)
	if err != nil {
		return nil, err
	}
	classes := filepath.Join(dir, "clojure")
	b := &built{jdk: jdk, dir: dir}
	if b.classpath, err = jvmtool.CompileJMH(ctx, say, jdk, jvmtool.Compilation{Sources: sources, Classpath: jars, Out: classes}); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(classes, "workload.clj"), []byte(p.Source), 0o600); err != nil {
		return nil, err
	}
	return b, b.run(ctx, nil, 0, append([]string{"find"}, functions...)...)
}

// run runs Program.java. length is its expected time, which sets the timeout.
func (b *built) run(ctx context.Context, flags []string, length time.Duration, args ...string) error {
	_, err := process.Run(ctx, process.Command{
		Args:    slices.Concat([]string{b.jdk.Tool("java")}, heap, flags, []string{"-cp", jvmtool.Classpath(b.classpath...), "workload.Program"}, args),
		Timeout: length + 10*time.Minute,
	})
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program = "Clojure"
	}
	return err
}

func (b *built) sample(ctx context.Context, options profile.Options, function string, length time.Duration, flags ...string) (*hotspots.Profile, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	recorder, err := options.JVMFlags(dir)
	if err != nil {
		return nil, err
	}
	millis := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	if err := b.run(ctx, append(recorder, flags...), length, "repeat", function, millis(warmup), Thread, millis(length)); err != nil {
		return nil, err
	}
	recording, err := profile.Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	recording.Profile.Name = function
	return recording.Profile, nil
}

var clojureFact = measure.Fact{Name: "Clojure", Value: version}
