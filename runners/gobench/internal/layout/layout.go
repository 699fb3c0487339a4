// Package layout links a Go program again, with its functions in a random order. It repeats the
// go command's own call of the linker, so it is quick, and edits made since cannot get in.
package layout

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/runners/process"
)

// BuildFlags make the go command log its calls, and keep the files that they read.
var BuildFlags = []string{"-x", "-work"}

// Linker is how one program was linked.
type Linker struct {
	args, env []string
	// path is the program's. Its other layouts are kept beside it.
	path string
}

var (
	workLine = regexp.MustCompile(`(?m)^WORK=(.*)$`)
	linkLine = regexp.MustCompile(`(?m)^((?:\w+='[^']*' )*)(.*[/\\]link"? -o .* -importcfg .*)$`)
	variable = regexp.MustCompile(`(\w+)='([^']*)'`)
	// word is an argument as the go command logs it: plain, or quoted as in Go.
	word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

// FindLinker reads the log of a build with [BuildFlags]. It returns nil if the build ran no linker of Go's.
func FindLinker(log, path string) *Linker {
	work, calls := workLine.FindStringSubmatch(log), linkLine.FindAllStringSubmatch(log, -1)
	if work == nil || calls == nil {
		return nil
	}
	l, call := &Linker{path: path}, calls[len(calls)-1]
	for _, v := range variable.FindAllStringSubmatch(call[1], -1) {
		l.env = append(l.env, v[1]+"="+v[2])
	}
	for _, arg := range word.FindAllString(call[2], -1) {
		if plain, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
			arg = plain
		}
		l.args = append(l.args, strings.ReplaceAll(arg, "$WORK", work[1]))
	}
	return l
}

// Path returns the file of a layout. That of layout 0 is the program as it was built. The linker may be nil.
func (l *Linker) Path(plain string, layout int64) string {
	if l == nil || layout == 0 {
		return plain
	}
	return fmt.Sprint(l.path, ".", layout)
}

// link leaves out the symbols and the debugging data, which are never loaded and take most of the time.
func (l *Linker) link(ctx context.Context, layout int64, dir string, env []string) error {
	last := len(l.args) - 1
	args := slices.Concat(l.args[:last], []string{"-s", "-w", fmt.Sprint("-randlayout=", layout), "-o", l.Path("", layout)}, l.args[last:])
	_, err := process.Run(process.Pin(ctx, nil), process.Command{Args: args, Dir: dir, Env: slices.Concat(env, l.env, []string{"GOGC=off"})})
	return err
}

// maxKept bounds the bytes of the layouts that are kept for other rows.
const maxKept = 2 << 30

// Cache keeps the latest layouts of any programs.
type Cache struct {
	paths []string
	size  int64
}

// Job is a program to lay out, and the folder and variables of its build.
type Job struct {
	Linker *Linker
	Dir    string
	Env    []string
}

// Link makes sure that the programs have a layout, and links those that lack it side by side.
func (c *Cache) Link(ctx context.Context, layout int64, jobs ...Job) (err error) {
	var wanted []string
	results, started := make(chan error), 0
	for _, job := range jobs {
		path := job.Linker.Path("", layout)
		if path == "" || slices.Contains(wanted, path) {
			continue
		}
		if wanted = append(wanted, path); !slices.Contains(c.paths, path) {
			started++
			go func() { results <- job.Linker.link(ctx, layout, job.Dir, job.Env) }()
		}
	}
	for range started {
		if failure := <-results; failure != nil {
			err = fmt.Errorf("linking a fresh layout: %w", failure)
		}
	}
	if err != nil {
		return err
	}
	for _, path := range wanted {
		if !slices.Contains(c.paths, path) {
			c.paths, c.size = append(c.paths, path), c.size+sizeOf(path)
		}
	}
	for c.size > maxKept && !slices.Contains(wanted, c.paths[0]) {
		c.size -= sizeOf(c.paths[0])
		_ = os.Remove(c.paths[0]) // or it goes with the workspace
		c.paths = c.paths[1:]
	}
	return nil
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
