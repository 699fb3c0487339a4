package buildcache

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/process"
)

// strace logs every call that names a file, with the paths of descriptors (-y).
// With -DD the script stays our child, and strace lasts as long as any process that
// it traces: under --seccomp-bpf, which spares the other calls, none works without it.
var strace = strings.Fields("strace -DD --seccomp-bpf -f -qq -y -x -s0 -e signal=none -e trace=%file,getdents64,connect,ptrace,io_uring_setup,exit_group")

const (
	// clockSlack allows for the coarse clock that stamps files.
	clockSlack = 20 * time.Millisecond
	// maxGuesses bounds the paths that relative names may stand for.
	maxGuesses = 200_000
)

var (
	call = regexp.MustCompile(`^(\d+) +(\w*)(.*)`)
	// operand matches a name, a descriptor's path, or a name within such a folder.
	operand     = regexp.MustCompile(`(AT_FDCWD)?<(/[^>]*)>(?:, "((?:[^"\\]|\\.)*)")?|"((?:[^"\\]|\\.)*)"`)
	stillTraced = regexp.MustCompile(`TracerPid:\s+[1-9]`)
	// userLookup matches the sockets at which the C library asks for users' names.
	userLookup = regexp.MustCompile(`sun_path="(/var)?/run/(nscd|systemd/userdb)/`)
)

// canTrace reports whether strace is there, is allowed, and is new enough to name
// the working folder.
func canTrace(ctx context.Context) bool {
	var log strings.Builder
	_, err := process.Run(ctx, process.Command{Args: slices.Concat(strace, []string{"cat", os.DevNull}), Stderr: &log})
	return err == nil && strings.Contains(log.String(), "AT_FDCWD</")
}

// runTraced runs the script, and returns what it touched outside its tree. It is
// reusable, with no refusals, only if it changed none of that, asked no other process
// for anything, and left none running.
func (b *Build) runTraced(ctx context.Context, cmd process.Command) (inputs []input, refusals int, err error) {
	// If tracing hinders the script, it is run again without, in this clean copy.
	if err := copyTree(ctx, b.Root, b.spare(), ""); err != nil {
		return nil, 1, err
	}
	defer os.RemoveAll(b.spare())
	log, began, traced := b.Root+".trace", time.Now().Add(-clockSlack), cmd
	defer os.Remove(log)
	traced.Args = slices.Concat(strace, []string{"-o", log}, cmd.Args)
	_, err = process.Run(ctx, traced)
	t := readTrace(log)
	for thread := range t.threads {
		// A daemon must not stay traced while it serves a benchmark or the user.
		status, gone := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
		if t.opaque = t.opaque || gone == nil; stillTraced.Match(status) {
			_, t.hindered = syscall.Kill(thread, syscall.SIGKILL), true
		}
	}
	if t.hindered {
		if err = b.takeSpare(); err == nil {
			_, err = process.Run(ctx, cmd)
		}
		return nil, maxRefusals, err
	}
	if err == nil && t.complete && !t.opaque {
		if inputs, unchanged := t.inputs(b.Root, began); unchanged {
			return inputs, 0, nil
		}
	}
	return nil, 1, err
}

// needsPrivileges reports whether a program runs as another user, which it cannot while traced.
func needsPrivileges(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 && os.Geteuid() != 0
}

// trace is what a log of strace shows.
type trace struct {
	// paths holds those that were named, and is true for a folder whose entries matter.
	paths map[string]bool
	// threads holds those that made a call, and is true for the first of a JVM.
	threads map[int]bool
	// complete says that the log goes on to the script's end. opaque says that the
	// script did something whose effects it does not show, and hindered that it tried
	// something which fails in a traced process, such as sudo.
	complete, opaque, hindered bool
}

func readTrace(log string) *trace {
	t := &trace{paths: map[string]bool{}, threads: map[int]bool{}}
	file, err := os.Open(log)
	if err != nil {
		return t
	}
	defer file.Close()
	unescape := func(text string) string {
		text, err := strconv.Unquote(`"` + text + `"`)
		t.opaque = t.opaque || err != nil
		return text
	}
	script, relative, workDirs := "", map[string]bool{}, map[string]bool{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		m := call.FindStringSubmatch(lines.Text())
		if m == nil {
			return t
		}
		if script == "" {
			script = m[1]
		}
		thread, _ := strconv.Atoi(m[1])
		name, rest := m[2], m[3]
		t.threads[thread] = t.threads[thread] || strings.Contains(rest, jvmStatistics)
		t.complete = t.complete || (m[1] == script && name == "exit_group")
		t.hindered = t.hindered || name == "ptrace"
		t.opaque = t.opaque || slices.Contains([]string{"io_uring_setup", "chroot", "mount", "pivot_root"}, name) || (name == "connect" && !userLookup.MatchString(rest))
		for _, o := range operand.FindAllStringSubmatch(rest, -1) {
			dir, path := unescape(o[2]), unescape(o[3]+o[4])
			if o[1] != "" {
				workDirs[dir] = true
			}
			if dir != "" && !filepath.IsAbs(path) {
				path = strings.TrimSuffix(dir+"/"+path, "/") // cleaning would misread .. after a link
			}
			t.hindered = t.hindered || (name == "execve" && needsPrivileges(path))
			// Maven's console library looks through the temporary folder for its old copies.
			listed := name == "getdents64" && (!t.threads[thread] || path != "/tmp")
			names := t.paths
			if !filepath.IsAbs(path) {
				names = relative
			}
			names[path] = names[path] || listed || strings.HasPrefix(name, "rename")
		}
	}
	// Older calls do not show their working folder, so it may be any.
	if t.opaque = t.opaque || lines.Err() != nil || len(workDirs)*len(relative) > maxGuesses; !t.opaque {
		for dir := range workDirs {
			for name, whole := range relative {
				t.paths[dir+"/"+name] = t.paths[dir+"/"+name] || whole
			}
		}
	}
	return t
}
