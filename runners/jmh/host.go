package jmh

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed java/host
var hostSources embed.FS

// badOptionsStatus is Host.java's exit status for wrong options.
const badOptionsStatus = 2

const defaultTimeout = 10 * time.Minute

// pace is the iterations of a benchmark that does not choose its own. JMH's
// defaults take 100 s a fork, which suits a run of five forks and not of fifty.
type pace struct{ warmups, iterations, millis int }

var paces = map[runners.Effort]pace{
	runners.Quick:    {4, 3, 250},
	runners.Standard: {5, 4, 500},
	runners.Thorough: {8, 5, 1000},
}

// shortMillis is the length of an iteration under [Harness.Warmup], and the shortest that can take turns.
const shortMillis = 50

// maxIdleHosts bounds the JVMs that wait between forks, one for each arm. Each takes some 70 MB.
const maxIdleHosts = 8

// host starts the small JVM that JMH needs beside each fork.
type host struct {
	harness Harness
	pace    pace
	// classes holds Host.class, and boot the classes that stand in for JMH's. The latest
	// answers are in out. JMH keeps its compiler hints in temp from one fork to the next.
	classes, boot, out, temp string
	// idle, if not nil, holds each arm's JVMs between forks, where they sleep.
	// Starting one takes longer than the iterations of a short fork.
	idle map[*arm][]*session
	// launcher and properties are for untimed forks: words before java, and after it.
	launcher, properties []string
}

// listing is what Host.java says about an arm.
type listing struct {
	Version string
	// Heap is the size in bytes at which this JVM starts its heap, unless a flag says otherwise.
	Heap int64
	Rows []benchmark
}

// benchmark is a row as one arm has it.
type benchmark struct {
	Name, Mode string
	Params     map[string]string
	// Unit names a java.util.concurrent.TimeUnit.
	Unit string
	plan
	// DefaultWarmups and DefaultWarmupTime say which of the plan's settings
	// neither an option nor an annotation gave.
	DefaultWarmups, DefaultWarmupTime bool
	// DefaultPace says that the effort gave the whole plan, and that no profiler runs.
	DefaultPace bool
	// Operations is how many operations one call counts as.
	Operations int
	// Settings describes a fork, for a report.
	Settings string
	// index is its place in the listing.
	index int
}

// plan is the iterations of a fork. A single shot's times are 0.
type plan struct {
	Warmups, Iterations       int
	WarmupTime, IterationTime time.Duration
}

func (p plan) duration() time.Duration {
	return time.Duration(p.Warmups)*p.WarmupTime + time.Duration(p.Iterations)*p.IterationTime
}

// request is one fork for a host to run.
type request struct {
	benchmark
	// flags are JVM flags. The benchmark's and the arm's follow them.
	flags []string
	// onStray, if not nil, is called if the fork does not exit when JMH has finished,
	// with JMH's message about stray threads, or none if a shutdown hook is running.
	onStray func(message string)
}

func newHost(ctx context.Context, h Harness, workspace runners.Workspace, jdk *jvm.JDK, classpath []string) (*host, error) {
	dir, err := filepath.Abs(workspace.Dir)
	if err != nil {
		return nil, err
	}
	made := &host{
		harness: h, pace: paces[cmp.Or(workspace.Effort, runners.Standard)],
		classes: filepath.Join(dir, "host"), boot: filepath.Join(dir, "boot"), out: filepath.Join(dir, "out"), temp: filepath.Join(dir, "temp"),
	}
	if h.Warmup > 0 {
		made.pace = pace{max(int(h.Warmup.Milliseconds())/shortMillis, 1), lookAhead - 1, shortMillis}
	}
	if len(h.Arms) <= maxIdleHosts {
		made.idle = map[*arm][]*session{}
	}
	err = jvmtool.Compile(ctx, jdk, jvmtool.Compilation{Sources: hostSources, Classpath: classpath, Out: made.classes})
	if refusal, ok := errors.AsType[*jvmtool.CompileError](err); ok {
		return nil, fmt.Errorf("the classpath needs JMH 1.21 or later, with its dependencies:\n%s", refusal.Output)
	} else if err != nil {
		return nil, err
	}
	return made, errors.Join(os.MkdirAll(made.temp, 0o777), os.Mkdir(made.boot, 0o777), os.Rename(filepath.Join(made.classes, "org"), filepath.Join(made.boot, "org")))
}

func (h *host) list(ctx context.Context, a *arm) (listing, error) {
	var found listing
	if err := errors.Join(os.RemoveAll(h.out), os.Mkdir(h.out, 0o777)); err != nil {
		return found, err
	}
	cmd := h.command(a, h.out, "-Dperfnb.list=true")
	cmd.Timeout = 5 * time.Minute
	_, err := process.Run(ctx, cmd)
	if failure, ok := errors.AsType[*process.Error](err); ok && failure.ExitCode == badOptionsStatus {
		return found, fmt.Errorf("JMH options %q: %s", strings.Join(h.harness.Options, " "), strings.TrimSpace(failure.Output))
	} else if err != nil {
		return found, fmt.Errorf("listing the benchmarks of %s: %w", a.Name, err)
	}
	data, err := os.ReadFile(filepath.Join(h.out, "rows.json"))
	if err != nil {
		return found, err
	}
	err = json.Unmarshal(data, &found)
	for i := range found.Rows {
		found.Rows[i].index = i
	}
	return found, err
}

// fork runs one fork, which leaves its results in h.out.
func (h *host) fork(ctx context.Context, a *arm, r request) (err error) {
	s, seat := h.session(lockstep.Outer(ctx), a), lockstep.SeatOf(ctx)
	if err := os.MkdirAll(s.out, 0o777); err != nil {
		s.stop()
		return err
	}
	words := strings.Fields(fmt.Sprintf("%d %s %d %d %d %d", r.index, r.Unit, r.Warmups, r.WarmupTime, r.Iterations, r.IterationTime))
	seat.While(func() {
		err = s.ask(ctx, append(words, r.flags...), seat.Stretch(cmp.Or(h.harness.Timeout, defaultTimeout+10*r.duration())), func() {
			if message, err := os.ReadFile(filepath.Join(s.out, "stray.txt")); err == nil && r.onStray != nil {
				seat.Meanwhile(func() { r.onStray(string(message)) })
			}
		})
	})
	if h.idle != nil {
		h.idle[a] = append(h.idle[a], s)
	}
	if err := errors.Join(os.RemoveAll(h.out), os.Rename(s.out, h.out)); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := a.unchanged(); err != nil {
		return err
	}
	if err != nil && strings.Contains(err.Error(), "UnsupportedClassVersionError") {
		return fmt.Errorf("%w\nThe benchmarks were built for a newer JDK than %d: build them with --release %[2]d", err, a.jdk.Major)
	}
	return err
}

// session takes one of the arm's waiting JVMs, or starts one.
func (h *host) session(ctx context.Context, a *arm) *session {
	for len(h.idle[a]) > 0 {
		s := h.idle[a][0]
		if h.idle[a] = h.idle[a][1:]; s.serves(ctx) {
			return s
		}
		s.stop()
	}
	out := h.out + "-" + rand.Text()
	return startSession(ctx, out, h.command(a, out, fmt.Sprint("-Dperfnb.stay=", h.idle != nil)))
}

// close ends the waiting JVMs.
func (h *host) close() error {
	for _, sessions := range h.idle {
		for _, s := range sessions {
			s.stop()
		}
	}
	return nil
}

func (h *host) command(a *arm, out string, properties ...string) process.Command {
	args := []string{
		a.jdk.Tool("java"),
		// No optimising compiler and no statistics sampler compete with the fork.
		"-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		// Experiments have a lock of their own. JMH's may belong to another user.
		"-Djmh.ignoreLock=true", "-Djava.io.tmpdir=" + h.temp, "-Dperfnb.out=" + out,
		fmt.Sprint("-Dperfnb.warmups=", h.pace.warmups),
		fmt.Sprint("-Dperfnb.iterations=", h.pace.iterations),
		fmt.Sprint("-Dperfnb.millis=", h.pace.millis),
		fmt.Sprint("-Dperfnb.flags=", len(a.Flags)),
	}
	for i, flag := range a.Flags {
		args = append(args, fmt.Sprintf("-Dperfnb.flag.%d=%s", i, flag))
		// JMH reads its own properties, such as jmh.blackhole.mode, before it forks.
		if strings.HasPrefix(flag, "-Djmh.") {
			args = append(args, flag)
		}
	}
	classpath := jvmtool.Classpath(slices.Concat(a.classpath, []string{h.classes})...)
	args = slices.Concat(h.launcher, args, h.properties, properties, []string{"-cp", classpath, "perfnb.Host"}, h.harness.Options)
	return process.Command{Args: args, Dir: a.Dir, Env: a.Env}
}
