package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/internal/testenv"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	// An example is a statement that starts perfnb itself, on this host.
	startsPerfnb = regexp.MustCompile(`(^|[|&] )perfnb `)
	// slowExample needs a JVM, another language's project, a network, another host's files or minutes. Only its
	// flags are checked.
	slowExample = regexp.MustCompile(`perfnb (run|lab|install|doctor|heap)\b|--(jmh|pytest|cargo|gbench|serve|results|pid|list|mix|code|profile|on)\b|\.(jar|jfr|zip) |zstd|--rounds 500|--control`)
)

// The examples keep their own limits, if they give any.
const (
	quickPerfnb = `perfnb() { case "$*" in *--rounds*|*--budget*|*--plan*) ;; ab\ *|bisect\ *) name=$1; shift; set -- "$name" --budget 300ms --effort quick "$@";; esac
		[ "$1" != reproduce ] || set -- "$@" --yes; command perfnb "$@"; }; `
	helpfulPerfnb = `perfnb() { name=$1; shift; command perfnb "$name" --help "$@" >/dev/null; }; go() { :; }; `
)

// examples returns the statements of a page's shell blocks that start perfnb.
func examples(t *testing.T, page string) (statements []string) {
	t.Helper()
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		file, err := syntax.NewParser().Parse(strings.NewReader(block[1]), "")
		if err != nil {
			t.Fatalf("%v in:\n%s", err, block[1])
		}
		for _, statement := range file.Stmts {
			if text := block[1][statement.Pos().Offset():statement.End().Offset()]; startsPerfnb.MatchString(text) {
				statements = append(statements, text)
			}
		}
	}
	return statements
}

// Each page's examples run in order, in a made-up project. The archive holds those
// of the first release, and is never regenerated: scripts that followed them must
// go on working.
func TestTheManualsShellExamplesRun(t *testing.T) {
	testenv.Slow(t)
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	pages := map[string][]string{}
	for _, path := range append(paths, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Base(path)] = examples(t, string(text))
	}
	released, err := txtar.ParseFile("testdata/release-1/manual.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range released.Files {
		old := examples(t, string(page.Data))
		if slices.ContainsFunc(old, func(example string) bool { return !slices.Contains(pages[page.Name], example) }) {
			pages["release-1/"+page.Name] = old
		}
	}
	for name, statements := range pages {
		if len(statements) > 0 {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				runExamples(t, statements)
			})
		}
	}
}

func runExamples(t *testing.T, statements []string) {
	project, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(project)
	dir := t.TempDir()
	if err = errors.Join(err, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	lock := filepath.Join(t.TempDir(), "lock")
	run := func(script, shown string) {
		cmd := exec.CommandContext(t.Context(), testenv.Need(t, "bash"), "-o", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PERFNB_LOCK="+lock, "SLURM_ARRAY_TASK_ID=1")
		out, err := cmd.CombinedOutput()
		// Any verdict will do, as long as it is one.
		if status := cmd.ProcessState.ExitCode(); err != nil && status != 3 && (status != 1 || !strings.Contains(string(out), "FAIL")) {
			t.Errorf("%s: %v\n%s", shown, err, out)
		}
	}
	run("set -e; "+string(project.Comment), "the project's set-up")
	for _, statement := range statements {
		if slowExample.MatchString(statement + " ") {
			run(helpfulPerfnb+statement, statement)
		} else {
			run(quickPerfnb+statement, statement)
		}
	}
}
