// Package attach lists the running JVMs, and sends them commands with jcmd.
package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

var caughtSignals = regexp.MustCompile(`(?m)^SigCgt:\s*([0-9a-f]+)$`)

// Ask sends a diagnostic command, and returns the answer on one line. jcmd succeeds
// whatever the JVM answers. A timeout of 0 means none.
func Ask(ctx context.Context, jdk *jvm.JDK, pid int, timeout time.Duration, words ...string) (string, error) {
	if err := check(ctx, jdk, pid); err != nil {
		return "", err
	}
	answer, err := process.Output(ctx, process.Command{Args: append([]string{jdk.Tool("jcmd"), strconv.Itoa(pid)}, words...), Timeout: timeout})
	return strings.Join(strings.Fields(string(answer)), " "), err
}

// check makes sure that a process can be attached to. jcmd starts by sending
// SIGQUIT, which kills a process that is not a JVM, or is one still starting.
func check(ctx context.Context, jdk *jvm.JDK, pid int) error {
	const find = "; `perfnb profile --list` lists the running JVMs"
	if pid < 1 || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return fmt.Errorf("there is no process %d%s", pid, find)
	}
	if runtime.GOOS != "linux" {
		list, err := process.Output(ctx, process.Command{Args: []string{jdk.Tool("jcmd"), "-l"}})
		if err == nil && !strings.Contains("\n"+string(list), fmt.Sprintf("\n%d ", pid)) {
			err = fmt.Errorf("process %d is not one of your JVMs%s", pid, find)
		}
		return err
	}
	mapped, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil || statusErr != nil {
		return fmt.Errorf("cannot inspect process %d; run perfnb as the user who owns it", pid)
	}
	if !bytes.Contains(mapped, []byte("/libjvm.so")) {
		return fmt.Errorf("process %d is not a JVM%s", pid, find)
	}
	if match := caughtSignals.FindSubmatch(status); match != nil {
		if mask, _ := strconv.ParseUint(string(match[1]), 16, 64); mask&(1<<(syscall.SIGQUIT-1)) != 0 {
			return nil
		}
	}
	return fmt.Errorf("JVM %d is still starting, or runs with -Xrs; try again, or have it write the file itself and analyse that", pid)
}
