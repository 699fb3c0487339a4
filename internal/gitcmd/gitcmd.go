// Package gitcmd runs the git program.
package gitcmd

import (
	"context"
	"errors"
	"strings"

	"github.com/perfnb/perfnb/runners/process"
)

// Run runs git in a folder, with no hooks and no optional writes, and returns what
// it prints without the last newline. The variables that it unsets are those that
// git gives to a hook, which would point every worktree at the user's index.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	git := []string{
		"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE",
		"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false",
	}
	out, err := process.Output(ctx, process.Command{Args: append(git, args...), Dir: dir, Env: []string{"GIT_TERMINAL_PROMPT=0"}})
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program = "git " + args[0]
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Query is [Run] for a question to which git says no by failing. It then returns "".
func Query(ctx context.Context, dir string, args ...string) string {
	out, err := Run(ctx, dir, args...)
	if err != nil {
		return ""
	}
	return out
}
