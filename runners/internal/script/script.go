// Package script runs users' shell scripts so that no failure goes unnoticed.
package script

import (
	"errors"
	"os/exec"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/runners/process"
)

// stopOnFailure returns a command that is like `set -e`. In a script with a
// pipeline it forgives status 141: SIGPIPE is how a writer normally learns that
// `head` has read enough. In any other, that is a crash.
func stopOnFailure(text string) string {
	if strings.Contains(strings.ReplaceAll(text, "||", ""), "|") {
		return `set -- $?; [ $1 = 0 ] || [ $1 = 141 ] || exit $1`
	}
	return `set -- $?; [ $1 = 0 ] || exit $1`
}

var bash = sync.OnceValue(func() string {
	path, _ := exec.LookPath("bash")
	return path
})

// Args returns the arguments that run a script until any command in it fails.
// With bash, which is used if present, that includes a command within a pipeline.
func Args(text string) []string {
	if bash() == "" {
		return []string{"/bin/sh", "-ec", text}
	}
	stop := stopOnFailure(text)
	return []string{bash(), "--norc", "-Eo", "pipefail", "-c", "trap '" + stop + "' ERR; " + text + "\n" + stop, "bash"}
}

// StartsJobs reports whether a script starts a command with &.
func StartsJobs(text string) (starts bool) {
	walk(text, func(node syntax.Node) bool {
		statement, is := node.(*syntax.Stmt)
		starts = starts || (is && statement.Background)
		return !starts
	})
	return starts
}

// JobsVariable is the one that [WatchJobs] sets.
const JobsVariable = "perfnb_jobs"

// WatchJobs makes a bash script fail at its end if a job that it started with & has failed
// by then. One that it ended itself, with kill, has not, and a plain wait forgets them all.
func WatchJobs(text string) string {
	// The list is newest first. A job that is forgotten stays in it as a negative number.
	const (
		note = `case "${perfnb_jobs-} " in "${!-} "* | -"${!-} "*) ;; *) perfnb_jobs="$! ${perfnb_jobs-}" ;; esac; ` +
			`[ "$BASH_COMMAND" != wait ] || perfnb_jobs=-${!-}`
		check = `for job in ${perfnb_jobs-}; do [[ $job = -* ]] || kill -0 $job 2>/dev/null || wait $job 2>/dev/null || { set -- $?; ` +
			`case $1 in 130 | 137 | 141 | 143) ;; *) echo "A process that it started with & has died." >&2; exit $1 ;; esac; }; done`
	)
	if bash() == "" || !StartsJobs(text) {
		return text
	}
	return "trap '" + note + "' DEBUG; " + text + "\n" + stopOnFailure(text) + "\n" + check
}

// Blame names what failed in a process's error, in place of the shell.
func Blame(what string, err error) error {
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program = what
	}
	return err
}

// Words returns the script's words that involve no expansion, apart from the
// files to which it redirects output.
func Words(text string) (words []string) {
	walk(text, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			return node.Op == syntax.RdrIn
		case *syntax.Word:
			if source := text[node.Pos().Offset():node.End().Offset()]; !strings.ContainsAny(source, "$`{") {
				fields, _ := process.Split(source)
				words = append(words, fields...)
			}
		}
		return true
	})
	return words
}

// Variables returns the names of the variables that the script expands.
func Variables(text string) (names []string) {
	walk(text, func(node syntax.Node) bool {
		if expansion, ok := node.(*syntax.ParamExp); ok && expansion.Param != nil {
			names = append(names, expansion.Param.Value)
		}
		return true
	})
	return names
}

// walk leaves syntax errors for the shell to report.
func walk(text string, visit func(syntax.Node) bool) {
	if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
		syntax.Walk(file, visit)
	}
}
