package gctrace

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed java
var javaSources embed.FS

const (
	defaultEvery     = 250 * time.Millisecond
	defaultSnapshots = 100
	// agentRelease lets the agent run in older JVMs than the one that compiles it.
	agentRelease = "--release=11"
	// poll is how often the sampler's folder is searched for the next dump.
	poll = 20 * time.Millisecond
)

// Sampling says when to take snapshots, and how to analyse them.
type Sampling struct {
	Options heapshape.Options
	// Every is how long the program runs between snapshots. The default is 250 ms.
	Every time.Duration
	// Snapshots is how many to take at most. The default is 100 of a command, and 1 of a
	// JVM that is already running.
	Snapshots int
	// Stop ends a command after its last snapshot.
	Stop bool
	// Say, if not nil, is told of progress.
	Say func(message string)
	// Output, if not nil, receives what a command prints.
	Output io.Writer
	// JDK runs the bundled programs and the tools that take snapshots. It is as for [jvm.Find].
	JDK string

	// byCPUTime measures Every in the CPU time of the main thread.
	byCPUTime bool
}

// prepare checks the sampling and fills in its defaults.
func (s *Sampling) prepare(snapshots int) error {
	s.Every, s.Snapshots = cmp.Or(s.Every, defaultEvery), cmp.Or(s.Snapshots, snapshots)
	if s.Say == nil {
		s.Say = func(string) {}
	}
	if s.Every < time.Millisecond || s.Snapshots < 1 {
		return errors.New("take at least 1 snapshot, and leave at least 1ms between snapshots")
	}
	return s.Options.Check()
}

// analyseDump analyses a dump and deletes it. elapsed is when in the run it was taken.
func (s *Sampling) analyseDump(ctx context.Context, run *heapshape.Run, path string, elapsed time.Duration) error {
	s.Say(fmt.Sprintf("%s: analysing snapshot %d", run.Name, len(run.Snapshots)+1))
	err := addSnapshot(ctx, run, path, fmt.Sprintf("at %.2f s", elapsed.Seconds()))
	return errors.Join(err, os.Remove(path))
}

// Command runs a command and takes snapshots of the first JVM that it starts,
// which must be of Java 11 or later. Dead objects are kept.
//
// A small agent in that JVM writes the dumps, so the command may be a script.
// The agent and the JMX classes that it loads add some thousands of objects.
func Command(ctx context.Context, s Sampling, args ...string) (*heapshape.Run, error) {
	if len(args) == 0 {
		return nil, errors.New("the command is empty")
	}
	run := &heapshape.Run{Name: filepath.Base(args[0]), Subject: []measure.Fact{{Name: "Command", Value: strings.Join(args, " ")}}}
	return sample(ctx, s, run, process.Command{Args: args})
}

func sample(ctx context.Context, s Sampling, run *heapshape.Run, command process.Command) (*heapshape.Run, error) {
	if err := s.prepare(defaultSnapshots); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "perfnb-heap-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	agent, err := s.buildAgent(ctx, dir)
	if err != nil {
		return nil, err
	}
	option := fmt.Sprintf(`"-javaagent:%s=%d,%t,%d,%t,%s"`, agent, s.Every.Milliseconds(), s.byCPUTime, s.Snapshots, s.Stop, dir)
	command.Env = []string{"JAVA_TOOL_OPTIONS=" + strings.TrimSpace(os.Getenv("JAVA_TOOL_OPTIONS")+" "+option)}
	command.Stdout, command.Stderr = s.Output, s.Output

	running, stop := context.WithCancel(ctx)
	ended := make(chan struct{})
	var failure error
	go func() {
		defer close(ended)
		_, failure = process.Run(running, command)
	}()
	run.Options, run.Started = s.Options, time.Now().UTC()
	err = s.collect(ctx, run, dir, ended)
	stop()
	<-ended
	if err == nil {
		err = s.finish(run, dir, failure)
	}
	if err != nil {
		return nil, err
	}
	return run, nil
}

// collect analyses the agent's dumps as they appear, until the command has ended.
func (s *Sampling) collect(ctx context.Context, run *heapshape.Run, dir string, ended <-chan struct{}) error {
	for over := false; ; {
		// The agent names a finished dump NUMBER-MILLISECONDS.ready.
		found, _ := fs.Glob(os.DirFS(dir), fmt.Sprintf("%d-*.ready", len(run.Snapshots)))
		if len(found) > 0 {
			_, text, _ := strings.Cut(strings.TrimSuffix(found[0], ".ready"), "-")
			millis, _ := strconv.Atoi(text)
			if err := s.analyseDump(ctx, run, filepath.Join(dir, found[0]), time.Duration(millis)*time.Millisecond); err != nil {
				return err
			}
			continue
		}
		if over {
			return ctx.Err()
		}
		select {
		case <-ended:
			over = true
		case <-time.After(poll):
		}
	}
}

// finish describes a finished run, or says why it has no snapshots. The
// snapshots of a command that failed are kept, with a warning.
func (s *Sampling) finish(run *heapshape.Run, dir string, failure error) error {
	version, noJVM := os.ReadFile(filepath.Join(dir, "jvm"))
	problem, _ := os.ReadFile(filepath.Join(dir, "problem"))
	switch {
	case len(run.Snapshots) > 0:
	case len(problem) > 0:
		return fmt.Errorf("the JVM could not dump its heap: %s; it needs the jdk.management module, and room in the temporary folder", problem)
	case failure != nil:
		return failure
	case noJVM != nil:
		return fmt.Errorf("%s started no JVM that reads JAVA_TOOL_OPTIONS; dump the heap yourself and analyse the file", run.Name)
	default:
		return fmt.Errorf("%s ended before its first snapshot, due after %v; shorten the time between snapshots (--every)", run.Name, s.Every)
	}
	spacing := fmt.Sprintf("%d snapshots with dead objects, %v apart", len(run.Snapshots), s.Every)
	if s.byCPUTime {
		spacing += " in the main thread's CPU time"
	}
	run.Subject = append(run.Subject, measure.Fact{Name: "JVM", Value: string(version)}, measure.Fact{Name: "Sampling", Value: spacing})
	warn := func(code, message, remedy string) {
		run.Warnings = append(run.Warnings, measure.Warning{Code: code, Message: message, Remedy: remedy})
	}
	if failure != nil {
		// What it printed may be secret, and stays out of the report.
		reason, _, _ := strings.Cut(failure.Error(), ":\n")
		warn("command-failed", reason+".", "The snapshots may not show a normal run: mend the command and sample again.")
	}
	if len(problem) > 0 {
		warn("dump-failed", fmt.Sprintf("Sampling ended early: %s.", problem), "Make room in the temporary folder, which TMPDIR chooses.")
	}
	if len(run.Snapshots) == s.Snapshots && !s.Stop {
		warn("snapshot-limit", fmt.Sprintf("The limit of %d snapshots was reached, and the rest of the run was not seen.", s.Snapshots),
			"Raise --every or --snapshots.")
	}
	return nil
}

// compile compiles one folder of the embedded Java sources into out.
func compile(ctx context.Context, jdk *jvm.JDK, folder, out string, classpath []string, flags ...string) error {
	sources, err := fs.Sub(javaSources, "java/"+folder)
	if err != nil {
		return err
	}
	return jvmtool.Compile(ctx, jdk, jvmtool.Compilation{Sources: sources, Classpath: classpath, Out: out, Flags: flags})
}

// buildAgent writes the agent's jar into dir and returns its path.
func (s *Sampling) buildAgent(ctx context.Context, dir string) (string, error) {
	jdk, err := jvm.Find(ctx, s.JDK)
	if err != nil {
		return "", err
	}
	classes := filepath.Join(dir, "agent")
	if err := compile(ctx, jdk, "agent", classes, nil, agentRelease); err != nil {
		return "", err
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	manifest := fstest.MapFS{"META-INF/MANIFEST.MF": {Data: []byte("Manifest-Version: 1.0\nPremain-Class: perfnb.HeapSampler\n")}}
	if err := errors.Join(archive.AddFS(manifest), archive.AddFS(os.DirFS(classes)), archive.Close()); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "agent.jar")
	return path, os.WriteFile(path, jar.Bytes(), 0o600)
}
