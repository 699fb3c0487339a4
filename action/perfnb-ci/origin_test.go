package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

// origin stands in for the repository on the server. Its first commit, on main,
// has a script named app that sleeps for 10 ms.
type origin struct {
	t          *testing.T
	dir, first string
}

// The project's subject, with a margin that a busy host cannot cross.
const appArgs = `--cmd 'sh app' --margin 50% --no-counters`

var (
	slower = values{"app": "sleep 0.06\n"}
	readme = values{"README": "Words.\n"}
)

func newOrigin(t *testing.T) *origin {
	testenv.Need(t, "git")
	o := &origin{t: t, dir: t.TempDir()}
	o.git("init", "--quiet", "--initial-branch=main")
	o.git("config", "uploadpack.allowAnySHA1InWant", "true")
	o.first = o.commit(values{"app": "sleep 0.01\n"})
	return o
}

func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, status := execute(t, dir, nil, append([]string{"git", "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	if status != 0 {
		t.Fatalf("git %s: %s", args, out)
	}
	return strings.TrimSpace(out)
}

func (o *origin) git(args ...string) string { return gitIn(o.t, o.dir, args...) }

func (o *origin) commit(files values) string {
	for name, text := range files {
		write(o.t, filepath.Join(o.dir, name), text)
	}
	o.git("add", ".")
	o.git("commit", "--quiet", "--allow-empty", "-m", "A change")
	return o.git("rev-parse", "HEAD")
}

// branch commits files on top of a commit, and leaves main where it is.
func (o *origin) branch(from string, files values) string {
	o.git("checkout", "--quiet", "--detach", from)
	defer o.git("checkout", "--quiet", "main")
	return o.commit(files)
}

// merge makes a merge commit with these parents, and leaves main where it is.
func (o *origin) merge(first, second string) string {
	o.git("checkout", "--quiet", "--detach", first)
	defer o.git("checkout", "--quiet", "main")
	o.git("merge", "--quiet", "--no-ff", "-m", "A merge", second)
	return o.git("rev-parse", "HEAD")
}

// clone fetches one commit and no history, as actions/checkout does.
func (o *origin) clone(commit string) string {
	dir := o.t.TempDir()
	gitIn(o.t, dir, "init", "--quiet")
	gitIn(o.t, dir, "remote", "add", "origin", "file://"+o.dir)
	gitIn(o.t, dir, "fetch", "--quiet", "--no-tags", "--depth=1", "origin", "+"+commit+":refs/remotes/pull/1/merge")
	gitIn(o.t, dir, "checkout", "--quiet", commit)
	return dir
}

func (o *origin) event(name, commit, payload string) values {
	path := filepath.Join(o.t.TempDir(), "event.json")
	write(o.t, path, payload)
	return values{"GITHUB_EVENT_NAME": name, "GITHUB_SHA": commit, "GITHUB_EVENT_PATH": path}
}

// pullRequest merges head with main, and returns the event. Its base.sha is as
// stale as it can be.
func (o *origin) pullRequest(head string) values {
	merge := o.merge("main", head)
	o.git("update-ref", "refs/pull/1/merge", merge)
	return o.event("pull_request", merge, `{"pull_request": {"head": {"sha": "`+head+`"}, "base": {"sha": "`+o.first+`"}}}`)
}

func (o *origin) push(ref, before, after string) values {
	return o.event("push", after, `{"ref": "`+ref+`", "before": "`+before+`", "repository": {"default_branch": "main"}}`)
}

// run runs the action in a run of its own, on the event's commit.
func (o *origin) run(event, with values) *job {
	o.t.Helper()
	return runAction(o.t, o.clone(event["GITHUB_SHA"]), o.t.TempDir(), event, with)
}
