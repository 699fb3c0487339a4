// Package attach lists the running JVMs, and sends them commands with jcmd.
package attach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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

// JVM describes a running JVM. What the host does not tell is left zero.
type JVM struct {
	PID int
	// StartedBy is the listed JVM that started this one, perhaps through a script.
	// Leiningen, Maven and Gradle run the program in such a second JVM.
	StartedBy int
	// Main is the main class or the jar, and Args what follows it.
	Main, Args string
	// Java is the folder of its JDK, and Dir its working folder.
	Java, Dir string
	// Age is the time since it started, and CPU the processor time used since.
	Age, CPU time.Duration
}

// List returns the caller's running JVMs, the oldest first, without attaching to any.
func List(ctx context.Context) ([]JVM, error) {
	jdk, err := jvm.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	listing, err := process.Output(ctx, process.Command{Args: []string{jdk.Tool("jcmd"), "-l"}, Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	// Without ps, the list only lacks some columns.
	table, _ := process.Output(ctx, process.Command{Args: []string{"ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "etime=", "-o", "time="}})
	jvms := parseJVMs(string(listing), string(table))
	for i := range jvms {
		j := &jvms[i]
		j.Dir, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", j.PID))
		if program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", j.PID)); err == nil {
			j.Java = filepath.Dir(filepath.Dir(program))
		}
	}
	return jvms, ctx.Err()
}

// parseJVMs joins the output of jcmd -l and of ps.
func parseJVMs(listing, table string) []JVM {
	parents, times := map[int]int{}, map[int]JVM{}
	for line := range strings.Lines(table) {
		var pid, parent int
		var age, cpu string
		if _, err := fmt.Sscan(line, &pid, &parent, &age, &cpu); err == nil {
			parents[pid], times[pid] = parent, JVM{Age: clockTime(age), CPU: clockTime(cpu)}
		}
	}
	var jvms []JVM
	for line := range strings.Lines(listing) {
		first, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		main, args, _ := strings.Cut(command, " ")
		if pid, err := strconv.Atoi(first); err == nil && !strings.HasSuffix(main, "sun.tools.jcmd.JCmd") {
			jvms = append(jvms, JVM{PID: pid, Main: main, Args: args, Age: times[pid].Age, CPU: times[pid].CPU})
		}
	}
	for i := range jvms {
		for pid, steps := parents[jvms[i].PID], 0; pid > 0 && steps < len(parents); pid, steps = parents[pid], steps+1 {
			if slices.ContainsFunc(jvms, func(j JVM) bool { return j.PID == pid }) {
				jvms[i].StartedBy = pid
				break
			}
		}
	}
	slices.SortFunc(jvms, func(a, b JVM) int { return cmp.Or(cmp.Compare(b.Age, a.Age), cmp.Compare(a.PID, b.PID)) })
	return jvms
}

// clockTime reads ps's [[days-]hours:]minutes:seconds.
func clockTime(text string) time.Duration {
	var days, seconds float64
	if before, after, ok := strings.Cut(text, "-"); ok {
		days, _ = strconv.ParseFloat(before, 64)
		text = after
	}
	for part := range strings.SplitSeq(text, ":") {
		n, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + n
	}
	return time.Duration((days*24*60*60 + seconds) * float64(time.Second))
}
