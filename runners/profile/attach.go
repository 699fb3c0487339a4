package profile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/runners/jvm"
)

// jcmdTimeout is how long a JVM may take to answer. A recording also gets this much
// extra time as its own limit, so that it ends even if perfnb is killed.
const jcmdTimeout = time.Minute

// Attach records a running HotSpot JVM for some time, or until it exits, and
// leaves it running.
func Attach(ctx context.Context, o Options, pid int, duration time.Duration) (*Recording, error) {
	if duration <= 0 {
		return nil, fmt.Errorf("cannot record for %v; give a time such as 10s", duration)
	}
	jdk, err := jvm.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	target := runningJVM{jdk, pid}
	var flags string
	recording, err := o.record(ctx, fmt.Sprint("JVM ", pid), func(dir string) (err error) {
		if flags, err = target.ask(ctx, "VM.flags"); err != nil {
			return err
		}
		// A JVM's recordings share their files, and by default one holds its environment.
		if o.Keep != "" {
			if others, _ := target.ask(ctx, "JFR.check"); strings.Contains(others, "(running)") {
				return fmt.Errorf("JVM %d has a recording of its own, which would put its environment into the kept file; use --save in place of --keep", pid)
			}
		}
		return target.record(ctx, o, dir, duration)
	})
	if err == nil && !strings.Contains(flags, "+DebugNonSafepoints") {
		recording.warn("safepoint-bias", "The JVM noted positions only at calls and safepoints, so more of the methods that it inlined go unnamed in those that hold them.",
			"Start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.")
	}
	return recording, err
}

type runningJVM struct {
	jdk *jvm.JDK
	pid int
}

func (j runningJVM) ask(ctx context.Context, words ...string) (string, error) {
	return attach.Ask(ctx, j.jdk, j.pid, jcmdTimeout, words...)
}

func (j runningJVM) record(ctx context.Context, o Options, dir string, duration time.Duration) error {
	dir, err := o.prepare(dir)
	if err != nil {
		return err
	}
	// This has an effect only if the JVM has never recorded.
	if _, err := j.ask(ctx, "JFR.configure", fmt.Sprint("stackdepth=", o.depth())); err != nil {
		return err
	}
	if err := j.wait(ctx, o.Delay); err != nil {
		return err
	}
	// From here on, an interrupt must not leave the recording running.
	finishing := context.WithoutCancel(ctx)
	name, file := "name="+filepath.Base(dir), filepath.Join(dir, fmt.Sprintf("jvm-%d-%d.jfr", j.pid, time.Now().Unix()))
	const remedy = "run perfnb as the JVM's user and in its container, or record there and analyse the file"
	answer, err := j.ask(finishing, "JFR.start", name, `settings="`+filepath.Join(dir, settingsFile)+`"`, `filename="`+file+`"`,
		"dumponexit=true", fmt.Sprintf("duration=%dms", (duration+jcmdTimeout).Milliseconds()))
	if err != nil {
		return err
	}
	if !strings.Contains(answer, "Started recording") {
		return fmt.Errorf("JVM %d did not start recording (%s); %s", j.pid, answer, remedy)
	}
	o.say("recording JVM %d for %v", j.pid, duration)
	interrupted := j.wait(ctx, duration)
	answer, err = j.ask(finishing, "JFR.stop", name)
	if interrupted != nil {
		return interrupted
	}
	if info, statErr := os.Stat(file); statErr == nil && info.Size() > 0 {
		return nil // A JVM that has exited cannot be asked, but wrote the file as it did.
	}
	return errors.Join(fmt.Errorf("JVM %d wrote no recording (%s); %s", j.pid, answer, remedy), err)
}

// wait returns after some time, or when the JVM has exited.
func (j runningJVM) wait(ctx context.Context, duration time.Duration) error {
	for end := time.Now().Add(duration); time.Now().Before(end) && !errors.Is(syscall.Kill(j.pid, 0), syscall.ESRCH); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(end), 200*time.Millisecond)):
		}
	}
	return nil
}
