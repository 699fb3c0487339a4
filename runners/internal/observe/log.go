// Package observe learns what processes really do: which files they use, and what they
// leave running. From that it tells whether stored measurements still stand.
package observe

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/keeper"
)

// Log receives what the processes started under a context do. The daemons that they
// leave run until it is closed. The zero value keeps those, and traces nothing.
type Log struct {
	// Mode is [keeper.Trace] or [keeper.Filter] to learn the files and addresses that are
	// used. That slows the processes, so none may be timed before [Log.Release].
	Mode string

	mu        sync.Mutex
	trees     []Tree
	processes map[int]*process
	untraced  string
	parallel  bool
	death     error
}

// Tree is a command with all that it started.
type Tree interface {
	// Release ends the tracing, and Kill ends the processes. Both return when it is done.
	Release()
	Kill()
	Running() bool
	// Root is a process from which all the others descend, or 0.
	Root() int
}

type process struct {
	parent *process
	ended  bool
	// children counts those that are alive.
	children int
	events   []keeper.Event
}

type logKey struct{}

// With returns a context whose processes report to the log.
func With(ctx context.Context, log *Log) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

// From returns the context's log, or nil.
func From(ctx context.Context) *Log {
	log, _ := ctx.Value(logKey{}).(*Log)
	return log
}

// Keep takes charge of a tree.
func (l *Log) Keep(tree Tree) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trees = append(slices.DeleteFunc(l.trees, func(t Tree) bool { return !t.Running() }), tree)
}

func (l *Log) kept() []Tree {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.trees)
}

// Release ends the tracing of what is still running.
func (l *Log) Release() {
	for _, tree := range l.kept() {
		tree.Release()
	}
}

// Close kills what is still running.
func (l *Log) Close() {
	for _, tree := range l.kept() {
		tree.Kill()
	}
}

// Running reports whether any process is left.
func (l *Log) Running() bool { return slices.ContainsFunc(l.kept(), Tree.Running) }

// Roots returns the processes from which those that are left descend.
func (l *Log) Roots() []int { return lists.Map(lists.Filter(l.kept(), Tree.Running), Tree.Root) }

// Add records an event.
func (l *Log) Add(e keeper.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.processes[e.Pid]
	switch {
	case e.Kind == keeper.Untraced:
		l.untraced = e.Text
	case e.Kind == keeper.Orphan && e.Number != 0 && l.death == nil:
		status := syscall.WaitStatus(e.Number)
		if l.death = fmt.Errorf("%s exited with status %d", e.Text, status.ExitStatus()); status.Signaled() {
			l.death = fmt.Errorf("%s was ended by signal %d (%v)", e.Text, int(status.Signal()), status.Signal())
		}
	case e.Kind == keeper.Began:
		if l.processes == nil {
			l.processes = map[int]*process{}
		}
		if own != nil { // its id is in use again
			l.processes[-len(l.processes)] = own
		}
		parent := l.processes[e.Number]
		if l.processes[e.Pid] = (&process{parent: parent}); parent != nil {
			parent.children++
			l.parallel = l.parallel || parent.children > 1
		}
	case e.Kind == keeper.Threaded:
		l.parallel = true
	case own == nil:
	case e.Kind == keeper.Ended:
		if own.ended, l.parallel = true, l.parallel || own.children > 0; own.parent != nil {
			own.parent.children--
		}
	default:
		l.parallel = l.parallel || own.children > 0
		own.events = append(own.events, e)
	}
}

// Death describes the first process that failed after its parent had ended, if any did.
func (l *Log) Death() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.death
}

// Use is what some processes used.
type Use struct {
	// Files holds absolute paths as they were named, each with the most that was done to it.
	Files map[string]Access
	// Bound and Connected hold addresses, as "port N" or a path. Refused holds those
	// that a process found in use, before it ended without having bound any.
	Bound, Connected, Refused []string
	// Untraced says why some process went unseen, if one did.
	Untraced string
	// Parallel says that two threads or processes may have had work at once.
	Parallel bool
}

// Access is a way to use a file. Each includes those before it.
type Access int

// The ways to use a file.
const (
	Missing Access = iota
	Found
	Read
	Executed
)

var (
	accesses = map[keeper.Kind]Access{keeper.Found: Found, keeper.Opened: Read, keeper.Executed: Executed}
	// hostPath matches what describes the host or a running process, and the sockets at
	// which the C library looks up names.
	hostPath = regexp.MustCompile(`^(/var)?/(proc|sys|dev|run/(nscd|systemd))(/|$)|/hsperfdata_|^/etc/(hosts|hostname|resolv\.conf)$|^port 53$`)
)

// Used returns what all the processes used.
func (l *Log) Used() Use { return l.used(false) }

// Serving returns what was used by the processes that are left, and by their ancestors.
func (l *Log) Serving() Use { return l.used(true) }

func (l *Log) used(leftOnly bool) Use {
	l.mu.Lock()
	defer l.mu.Unlock()
	chosen := map[*process]bool{}
	for _, p := range l.processes {
		for wanted := !leftOnly || !p.ended; wanted && p != nil && !chosen[p]; p = p.parent {
			chosen[p] = true
		}
	}
	use := Use{Untraced: l.untraced, Parallel: l.parallel}
	if l.Mode == "" {
		use.Untraced = "it cannot be traced"
	}
	for p := range chosen {
		bound := len(use.Bound)
		var refused []string
		for _, e := range p.events {
			switch {
			case hostPath.MatchString(e.Text) && filepath.Dir(e.Text) != "/dev/shm":
			case e.Kind == keeper.Bound:
				use.Bound = append(use.Bound, e.Text)
			case e.Kind == keeper.Connected:
				use.Connected = append(use.Connected, e.Text)
			case e.Kind == keeper.InUse:
				refused = append(refused, e.Text)
			default:
				use.Note(e.Text, accesses[e.Kind])
			}
		}
		if p.ended && len(use.Bound) == bound {
			use.Refused = append(use.Refused, refused...)
		}
	}
	return use
}

// Note adds one file.
func (u *Use) Note(path string, access Access) {
	if u.Files == nil {
		u.Files = map[string]Access{}
	}
	u.Files[path] = max(u.Files[path], access)
}

// Add adds another's use.
func (u *Use) Add(other Use) {
	for path, access := range other.Files {
		u.Note(path, access)
	}
	u.Bound, u.Connected = append(u.Bound, other.Bound...), append(u.Connected, other.Connected...)
	if other.Untraced != "" {
		u.Untraced = other.Untraced
	}
}

// Paths returns the files in order.
func (u *Use) Paths() []string { return slices.Sorted(maps.Keys(u.Files)) }
