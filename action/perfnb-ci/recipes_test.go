package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// recipes returns the YAML in the docs that has a text.
func recipes(t *testing.T, text string) (found []string) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	must(t, err)
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		for _, m := range yamlBlock.FindAllStringSubmatch(read(t, page), -1) {
			if strings.Contains(m[1], text) {
				found = append(found, m[1])
			}
		}
	}
	if len(found) == 0 {
		t.Fatalf("no recipe has %q", text)
	}
	return found
}

func TestActionlintAcceptsTheActionAndTheRecipes(t *testing.T) {
	actionlint := testenv.Need(t, "actionlint")
	testenv.Need(t, "shellcheck") // actionlint runs it on the steps' scripts
	const job = "jobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n"
	action, o := read(t, testenv.Root(), "action.yml"), newOrigin(t)

	// actionlint checks an action's inputs against those who use it, but reads
	// steps only in a workflow.
	workflow := "on:\n  workflow_call:\n    inputs:\n"
	for _, m := range inputPattern.FindAllStringSubmatch(action, -1) {
		workflow += "      " + m[1] + ": {type: string}\n"
	}
	_, steps, _ := strings.Cut(action, "\n  steps:\n")
	files := values{"action.yml": action, ".github/workflows/steps.yml": workflow + job + steps}
	for i, recipe := range recipes(t, "uses:") {
		if !strings.Contains(recipe, "jobs:") {
			recipe = "on: pull_request\n" + job + recipe
		}
		files[fmt.Sprintf(".github/workflows/recipe%d.yml", i)] = strings.ReplaceAll(recipe, "OWNER/perfnb@REF", "./")
	}
	o.commit(files)
	if out, status := execute(t, o.dir, nil, actionlint); status != 0 {
		t.Error(out)
	}
}

func TestNoScriptHoldsAnExpression(t *testing.T) {
	for _, s := range parseSteps(read(t, testenv.Root(), "action.yml")) {
		if script := s.keys["run"]; strings.Contains(script, "${{") || strings.HasPrefix(script, "|") || strings.HasPrefix(script, ">") {
			t.Errorf("the step %s must be one line that takes its values from env", s.keys["id"])
		}
	}
}

func TestTheDocsNameEveryInput(t *testing.T) {
	page := read(t, testenv.Root(), "docs", "pull-requests.md")
	for _, m := range inputPattern.FindAllStringSubmatch(read(t, testenv.Root(), "action.yml"), -1) {
		if !strings.Contains(page, "`"+m[1]+"`") {
			t.Errorf("the input %s is not described", m[1])
		}
	}
}

func TestTheGitLabRecipe(t *testing.T) {
	t.Parallel()
	_, lines, _ := strings.Cut(recipes(t, "merge_request_event")[0], "  script:\n")
	var script string
	for line := range strings.Lines(lines) {
		command, ok := strings.CutPrefix(line, "    - ")
		if !ok {
			break
		}
		script += command
	}

	// What is cloned hands over to this checkout's script, so that work not yet
	// committed is tested. It builds nothing that another test has built.
	perfnb, built := newOrigin(t), filepath.Join(t.TempDir(), "bin")
	if cached, _ := filepath.Glob(filepath.Join(programCache, "perfnb-programs-*")); len(cached) > 0 {
		built = cached[0]
	}
	perfnb.commit(values{"action/install": `[ -d "$BUILT" ] || "$ROOT/action/install" "$BUILT"; ln -s "$BUILT" "$1"`})

	o := newOrigin(t)
	harmless, harmful := o.branch(o.first, readme), o.branch(o.first, slower)
	tip := o.commit(slower)
	for _, test := range []struct {
		name, commit, target, args string
		status                     int
	}{
		{"a detached regression", harmful, "", appArgs, statusFail},
		{"a merged result behind a slower main", o.merge(tip, harmless), tip, appArgs, statusPass},
		{"noise", harmless, "", appArgs + " --rounds 1", statusInconclusive},
		{"an error", harmless, "", appArgs + " --build false", statusError},
	} {
		env := values{"PERFNB_REPOSITORY": "file://" + perfnb.dir, "ROOT": testenv.Root(), "BUILT": built, "TMPDIR": t.TempDir()}
		maps.Copy(env, values{
			"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "1", "CI_COMMIT_SHA": test.commit, "PERFNB_ARGS": test.args,
			"CI_MERGE_REQUEST_DIFF_BASE_SHA": o.first, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": test.target,
		})
		dir := o.clone(test.commit)
		log, status := execute(t, dir, env, "bash", "-eo", "pipefail", "-c", script)
		if _, err := os.Stat(filepath.Join(dir, "perfnb-report", "report.md")); status != test.status || err != nil {
			t.Errorf("%s: status %d and %v, want %d and a report\n%s", test.name, status, err, test.status, log)
		}
	}
}
