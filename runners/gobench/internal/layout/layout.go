// Package layout links a Go program again, with its functions in a random order that all arms
// share. It repeats the go command's own call of the linker, so it is quick, and edits made since cannot get in.
package layout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/runners/process"
)

// BuildFlags make the go command log its calls, and keep the files that they read.
var BuildFlags = []string{"-x", "-work"}

// Tools are those of a build.
type Tools struct {
	Dir string
	Env []string
	// Hooked returns the path of a linker that can be told where to put functions, or "" if there is none.
	Hooked func(context.Context) string
}

// Linker is how one program was linked.
type Linker struct {
	tools     Tools
	args, env []string
	// path is the program's. Its other layouts are kept beside it.
	path string
	// functions is nil until they have been asked for.
	functions listing
}

var (
	workLine = regexp.MustCompile(`(?m)^WORK=(.*)$`)
	linkLine = regexp.MustCompile(`(?m)^((?:\w+='[^']*' )*)(.*[/\\]link"? -o .* -importcfg .*)$`)
	variable = regexp.MustCompile(`(\w+)='([^']*)'`)
	// word is an argument as the go command logs it: plain, or quoted as in Go.
	word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

// FindLinker reads the log of a build with [BuildFlags]. It returns nil if the build ran no linker of Go's.
func FindLinker(log, path string, tools Tools) *Linker {
	work, calls := workLine.FindStringSubmatch(log), linkLine.FindAllStringSubmatch(log, -1)
	if work == nil || calls == nil {
		return nil
	}
	l, call := &Linker{tools: tools, path: path}, calls[len(calls)-1]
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

// link puts the functions in their places, or shuffles them if none are given.
func (l *Linker) link(ctx context.Context, layout int64, places string) error {
	cmd := l.command(layout, l.Path("", layout))
	if places != "" {
		cmd.Args[0], cmd.Stdin = l.tools.Hooked(ctx), strings.NewReader(places)
	}
	_, err := process.Run(process.Pin(ctx, nil), cmd)
	return err
}

// list returns the program's functions, or none if they cannot be placed.
func (l *Linker) list(ctx context.Context) listing {
	if l.functions != nil {
		return l.functions
	}
	l.functions = listing{}
	cmd := l.command(1, os.DevNull)
	if strings.TrimSuffix(filepath.Base(cmd.Args[0]), ".exe") != "link" { // -toolexec has its own ideas
		return nil
	}
	if cmd.Args[0] = l.tools.Hooked(ctx); cmd.Args[0] != "" {
		if text, err := process.Output(process.Pin(ctx, nil), cmd); err == nil {
			l.functions = readListing(string(text))
		}
	}
	return l.functions
}

// command leaves out the symbols and the debugging data, which are never loaded and take most of the time.
func (l *Linker) command(layout int64, output string) process.Command {
	last := len(l.args) - 1
	args := slices.Concat(l.args[:last], []string{"-s", "-w", fmt.Sprint("-randlayout=", layout), "-o", output}, l.args[last:])
	return process.Command{Args: args, Dir: l.tools.Dir, Env: slices.Concat(l.tools.Env, l.env, []string{"GOGC=off"})}
}
