package main

import (
	"strings"
	"testing"
)

func TestTheBaseDiffersByTheChangeAlone(t *testing.T) {
	o := newOrigin(t)
	behind := o.branch(o.first, readme)
	second := o.commit(values{"second": ""})
	// This head is itself a merge, and its first parent has the branch's change.
	caughtUp := o.merge(behind, second)
	tip := o.commit(slower)
	queued := o.branch(o.branch(tip, readme), values{"rebased": ""})
	far := tip
	for range 21 {
		far = o.git("commit-tree", "-m", "A change", "-p", far, tip+"^{tree}")
	}
	zero := strings.Repeat("0", 40)
	pull := o.pullRequest(behind)
	gitlab := func(commit, target string) values {
		return values{
			"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "1", "CI_COMMIT_SHA": commit,
			"CI_MERGE_REQUEST_DIFF_BASE_SHA": o.first, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
		}
	}
	for _, test := range []struct {
		name                string
		env                 values
		checkout, base, err string
	}{
		{"the merge commit", pull, pull["GITHUB_SHA"], tip, ""},
		{"the branch's head", pull, behind, o.first, ""},
		{"a head that is a merge", o.pullRequest(caughtUp), caughtUp, second, ""},
		{"a merge queue that rebases", o.event("merge_group", queued, `{"merge_group": {"base_sha": "`+tip+`"}}`), queued, tip, ""},
		{"a push of two commits", o.push("refs/heads/main", o.first, tip), tip, o.first, ""},
		{"a push of many commits", o.push("refs/heads/main", tip, far), far, tip, ""},
		{"a forced push", o.push("refs/heads/main", behind, tip), tip, behind, ""},
		{"a push that merges main into a branch", o.push("refs/heads/work", behind, caughtUp), caughtUp, second, ""},
		{"a new branch with an odd name", o.push("refs/heads/$(false);x", zero, behind), behind, o.first, ""},
		{"a detached pipeline", gitlab(behind, ""), behind, o.first, ""},
		{"a merged results pipeline", gitlab(pull["GITHUB_SHA"], tip), pull["GITHUB_SHA"], tip, ""},

		{"a checkout of main in a pull request", pull, tip, "", "its base is unknown"},
		{"another checkout in a push", o.push("refs/heads/main", o.first, tip), behind, "", "its base is unknown"},
		{"a squashed pull request", o.event("pull_request", tip, `{"pull_request": {"head": {"sha": "`+behind+`"}}}`), tip, "", "is not a merge"},
		{"the first push", o.push("refs/heads/main", zero, tip), tip, "", "no earlier commit"},
		{"a base that is gone", o.push("refs/heads/main", strings.Repeat("1", 40), tip), tip, "", "could not be fetched"},
		{"a tag", o.push("refs/tags/v1", zero, tip), tip, "", "is not a branch"},
		{"another event", o.event("pull_request_target", tip, "{}"), tip, "", "run this step on pull_request, merge_group or push"},
		{"a branch pipeline", values{"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": ""}, tip, "", "merge request pipelines"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("GITLAB_CI", "")
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			c, err := openCheckout(t.Context(), o.clone(test.checkout))
			must(t, err)
			base, err := findBase(t.Context(), c)
			if test.err != "" {
				if err == nil || !strings.Contains(err.Error(), test.err) {
					t.Fatalf("got %s and %v, want an error with %q", base, err, test.err)
				}
				return
			}
			if must(t, err); base != test.base || !c.has(t.Context(), base) {
				t.Errorf("base = %s, want %s in the clone", base, test.base)
			}
		})
	}
}

func TestAFullCloneNeedsNoServer(t *testing.T) {
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, readme))
	t.Setenv("GITLAB_CI", "")
	for name, value := range pull {
		t.Setenv(name, value)
	}
	base, err := findBase(t.Context(), checkout{o.dir, pull["GITHUB_SHA"]})
	if must(t, err); base != o.first {
		t.Errorf("base = %s, want %s", base, o.first)
	}
}
