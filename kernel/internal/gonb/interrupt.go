package gonb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	// gracePeriod is how long an interrupted cell has to tidy up.
	gracePeriod = time.Second
	// watchdogDelay gives a killed cell's watchdog time to kill what the cell was measuring.
	watchdogDelay = 100 * time.Millisecond
	// interruptTimeout is how long gonb has to answer before it is stopped too.
	interruptTimeout = 15 * time.Second
)

// interrupt ends the running cell and all that it started, but not gonb, which
// holds the declarations. gonb alone would signal only the cell's own process.
func (c *Child) interrupt(over <-chan struct{}) {
	// The tree is read first: it cannot be followed once parents have died.
	started := c.cellProcesses()
	_ = syscall.Kill(-c.pid, syscall.SIGINT)
	deadline := time.After(interruptTimeout)
	for wait := gracePeriod; ; wait = watchdogDelay {
		finished := false
		select {
		case <-over:
			finished = true
		case <-time.After(wait):
		case <-deadline:
			c.end(errors.New("gonb did not answer the interrupt and was stopped"))
			return
		}
		started = append(started, c.cellProcesses()...)
		kill(started, func(p processEntry) bool { return p.group == c.pid })
		time.Sleep(watchdogDelay)
		kill(started, func(p processEntry) bool { return p.group != c.pid })
		if started = nil; finished {
			return
		}
	}
}

func kill(processes []processEntry, chosen func(processEntry) bool) {
	for _, p := range lists.Filter(processes, chosen) {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
}

// processEntry is one running process.
type processEntry struct{ pid, parent, group int }

// cellProcesses returns the other members of gonb's process group and their
// descendants.
func (c *Child) cellProcesses() (found []processEntry) {
	children := map[int][]processEntry{}
	for _, p := range processTable() {
		if p.group != c.pid {
			children[p.parent] = append(children[p.parent], p)
		} else if p.pid != c.pid {
			found = append(found, p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}

func processTable() (table []processEntry) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		var p processEntry
		var state string
		// The command's name, in parentheses, may hold anything.
		stat, _ := os.ReadFile(file)
		fields := filepath.Base(filepath.Dir(file)) + string(stat[bytes.LastIndexByte(stat, ')')+1:])
		if _, err := fmt.Sscan(fields, &p.pid, &state, &p.parent, &p.group); err == nil {
			table = append(table, p)
		}
	}
	if len(files) > 0 {
		return table
	}
	listing, _ := process.Output(context.Background(), process.Command{
		Args: []string{"/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="},
	})
	for line := range strings.Lines(string(listing)) {
		var p processEntry
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group); err == nil {
			table = append(table, p)
		}
	}
	return table
}

// withPID makes a command leave its process id where pidOf finds it.
func (c *Child) withPID(name string, cmd process.Command) process.Command {
	cmd.Args = append([]string{"/bin/sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(c.dir, name+".pid")}, cmd.Args...)
	return cmd
}

// pidOf returns the id of a process, which is also its group's, or 0.
func (c *Child) pidOf(name string) int {
	text, _ := os.ReadFile(filepath.Join(c.dir, name+".pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}
