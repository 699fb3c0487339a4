package attach

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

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
	type row struct {
		parent   int
		age, cpu time.Duration
	}
	rows := map[int]row{}
	for line := range strings.Lines(table) {
		var pid, parent int
		var age, cpu string
		if _, err := fmt.Sscan(line, &pid, &parent, &age, &cpu); err == nil {
			rows[pid] = row{parent, clockTime(age), clockTime(cpu)}
		}
	}
	var jvms []JVM
	for line := range strings.Lines(listing) {
		first, command, _ := strings.Cut(strings.TrimSpace(line), " ")
		main, args, _ := strings.Cut(command, " ")
		if pid, err := strconv.Atoi(first); err == nil && !strings.HasSuffix(main, "sun.tools.jcmd.JCmd") {
			jvms = append(jvms, JVM{PID: pid, Main: main, Args: args, Age: rows[pid].age, CPU: rows[pid].cpu})
		}
	}
	for i := range jvms {
		for pid, steps := rows[jvms[i].PID].parent, 0; pid > 0 && steps < len(rows); pid, steps = rows[pid].parent, steps+1 {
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
