package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

// This file stands in for GitHub's runner. It executes action.yml's own steps,
// conditions and expressions, and imitates the actions that they use.

type values = map[string]string

// programCache is the stand-in for actions/cache. All tests share it, so perfnb is built once.
var programCache string

func TestMain(m *testing.M) {
	var err error
	if programCache, err = os.MkdirTemp("", "perfnb-action-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programCache)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o777))
}

// execute returns a command's output and exit status.
func execute(t *testing.T, dir string, env values, args ...string) (string, int) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GITLAB_CI=")
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// step holds a step's keys, and those under its env or with.
type step struct{ keys, nested values }

var (
	inputPattern  = regexp.MustCompile(`(?m)^  ([\w-]+):\n    description: .*\n    default: (.*)`)
	outputPattern = regexp.MustCompile(`(?m)^  ([\w-]+):\n    description: .*\n    value: (.*)`)
	keyPattern    = regexp.MustCompile(`(?m)^( {4}- | {6}| {8})([\w-]+): (.*)`)
	expression    = regexp.MustCompile(`\$\{\{(.*?)\}\}`)
)

// parseSteps reads the part of YAML that action.yml keeps to: one key a line.
func parseSteps(action string) (steps []step) {
	for _, m := range keyPattern.FindAllStringSubmatch(action, -1) {
		if strings.Contains(m[1], "-") {
			steps = append(steps, step{values{}, values{}})
		}
		into := steps[len(steps)-1].keys
		if len(m[1]) == 8 {
			into = steps[len(steps)-1].nested
		}
		into[m[2]] = m[3]
		if strings.HasPrefix(m[3], "'") {
			into[m[2]] = strings.Trim(m[3], "'")
		}
	}
	return steps
}

// job is one use of the action.
type job struct {
	t *testing.T
	// artifacts is the folder of the run's artifacts.
	artifacts    string
	context      values
	failed       bool
	summary, log string
	outputs      values
}

// value evaluates names and strings that are joined by ||.
func (j *job) value(text string) string {
	for term := range strings.SplitSeq(text, "||") {
		term = strings.TrimSpace(term)
		if strings.HasPrefix(term, "'") {
			return strings.Trim(term, "'")
		}
		if j.context[term] != "" {
			return j.context[term]
		}
	}
	return ""
}

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(m string) string { return j.value(m[3 : len(m)-2]) })
}

// holds evaluates comparisons and status functions that are joined by &&.
func (j *job) holds(condition string) bool {
	status := !j.failed
	for term := range strings.SplitSeq(condition, " && ") {
		switch words := strings.Fields(term); {
		case term == "":
		case term == "always()":
			status = true
		case term == "failure()":
			status = j.failed
		case len(words) != 3:
			j.t.Fatalf("the stand-in for the runner cannot evaluate %q", term)
		case (j.value(words[0]) == j.value(words[2])) != (words[1] == "=="):
			return false
		}
	}
	return status
}

// runAction runs action.yml in a workspace, with env as the job's environment.
func runAction(t *testing.T, workspace, artifacts string, env, with values) *job {
	t.Helper()
	action := read(t, testenv.Root(), "action.yml")
	j := &job{t: t, artifacts: artifacts, context: values{}, outputs: values{}}
	for _, m := range inputPattern.FindAllStringSubmatch(action, -1) {
		j.context["inputs."+m[1]] = strings.Trim(m[2], "'")
	}
	for name, value := range with {
		j.context["inputs."+name] = value
	}
	jobEnv := values{"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "RUNNER_TEMP": filepath.Join(t.TempDir(), "runner temp"), "GITHUB_ACTION_PATH": testenv.Root()}
	jobEnv["PERFNB_LOCK"] = filepath.Join(t.TempDir(), "lock")
	maps.Copy(jobEnv, env)
	for _, s := range parseSteps(action) {
		prefix := "steps." + s.keys["id"]
		if j.context[prefix+".outcome"] = "skipped"; !j.holds(s.keys["if"]) {
			continue
		}
		for name, value := range s.nested {
			s.nested[name] = j.expand(value)
		}
		var outputs values
		ok := true
		if s.keys["uses"] != "" {
			outputs = j.imitate(s.keys["uses"], s.nested)
		} else {
			outputs, ok = j.runScript(workspace, jobEnv, s)
		}
		if j.context[prefix+".outcome"] = "success"; !ok {
			j.context[prefix+".outcome"], j.failed = "failure", true
		}
		for name, value := range outputs {
			j.context[prefix+".outputs."+name] = value
		}
	}
	for _, m := range outputPattern.FindAllStringSubmatch(action, -1) {
		j.outputs[m[1]] = j.expand(m[2])
	}
	return j
}

func (j *job) runScript(workspace string, jobEnv values, s step) (outputs values, ok bool) {
	t, files := j.t, j.t.TempDir()
	env := maps.Clone(jobEnv)
	maps.Copy(env, s.nested)
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH"} {
		env[name] = filepath.Join(files, name)
		write(t, env[name], "")
	}
	log, status := execute(t, workspace, env, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.keys["run"])
	j.log += log
	j.summary += read(t, env["GITHUB_STEP_SUMMARY"])
	if changes := read(t, env["GITHUB_ENV"]) + read(t, env["GITHUB_PATH"]); changes != "" {
		t.Errorf("the step %s changes the job's environment: %s", s.keys["id"], changes)
	}
	outputs = values{}
	for line := range strings.Lines(read(t, env["GITHUB_OUTPUT"])) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		outputs[name] = value
	}
	return outputs, status == 0
}

func (j *job) imitate(uses string, with values) (outputs values) {
	t, path := j.t, with["path"]
	switch action, _, _ := strings.Cut(uses, "@"); action {
	case "actions/setup-go":
	case "actions/cache/restore":
		cached := filepath.Join(programCache, with["key"])
		if strings.HasPrefix(with["key"], "perfnb-builds-") {
			// This host's build cache saves compiling the standard library.
			cached, _ = execute(t, "", nil, "go", "env", "GOCACHE")
			cached = strings.TrimSpace(cached)
		}
		if _, err := os.Stat(cached); err == nil {
			must(t, os.Symlink(cached, path))
			return values{"cache-hit": "true"}
		}
	case "actions/cache/save":
		// Of two jobs that save one key, the first wins.
		if cached := filepath.Join(programCache, with["key"]); os.Rename(path, cached) == nil {
			must(t, os.Symlink(cached, path))
		}
	case "actions/upload-artifact":
		must(t, os.CopyFS(filepath.Join(j.artifacts, with["name"]), os.DirFS(path)))
	case "actions/download-artifact":
		found, err := filepath.Glob(filepath.Join(j.artifacts, with["pattern"]))
		must(t, err)
		for _, artifact := range found {
			must(t, os.CopyFS(path, os.DirFS(artifact)))
		}
	default:
		t.Fatalf("the stand-in for the runner does not know %s", uses)
	}
	return nil
}

// want checks the job's colour and verdict, and that its summary has each text.
func (j *job) want(passes bool, verdict string, texts ...string) {
	j.t.Helper()
	wrong := j.failed == passes || j.outputs["verdict"] != verdict
	for _, text := range texts {
		wrong = wrong || !strings.Contains(j.summary, text)
	}
	if wrong {
		j.t.Fatalf("passes = %t with %s, want %t with %s and %q\nsummary:\n%s\nlog:\n%s", !j.failed, j.outputs["verdict"], passes, verdict, texts, j.summary, j.log)
	}
}
