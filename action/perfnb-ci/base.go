package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// event is the part of a GitHub event's payload that names commits. A pull
// request's base.sha is left out: it can lag behind the commit that was merged
// with, and the change would be blamed for the commits in between.
type event struct {
	PullRequest struct {
		Head struct{ SHA string }
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	Ref, Before string
	Repository  struct {
		DefaultBranch string `json:"default_branch"`
	}
}

// findBase returns the commit that differs from the checkout by this change
// alone, and sees that the clone has it.
func findBase(ctx context.Context, c checkout) (string, error) {
	find := githubBase
	if onGitLab() {
		find = gitlabBase
	}
	base, err := find(ctx, c)
	if err != nil {
		return "", err
	}
	if strings.Trim(base, "0") == "" {
		return "", errors.New("this event names no earlier commit to compare with")
	}
	return base, c.need(ctx, base)
}

func githubBase(ctx context.Context, c checkout) (string, error) {
	name, commit := os.Getenv("GITHUB_EVENT_NAME"), os.Getenv("GITHUB_SHA")
	if name != "pull_request" && name != "merge_group" && name != "push" {
		return "", fmt.Errorf("the event %q has no change to measure; run this step on pull_request, merge_group or push", name)
	}
	var e event
	payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err = cmp.Or(err, json.Unmarshal(payload, &e)); err != nil {
		return "", fmt.Errorf("reading the event: %w", err)
	}
	if name == "pull_request" {
		return pullRequestBase(ctx, c, commit, e.PullRequest.Head.SHA)
	}
	if c.head != commit {
		return "", wrongCheckout(c, commit)
	}
	if name == "merge_group" {
		return e.MergeGroup.BaseSHA, nil
	}
	branch, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
	if !isBranch {
		return "", fmt.Errorf("%s is not a branch, so it has no base; give the push event a `branches` filter", e.Ref)
	}
	if branch == e.Repository.DefaultBranch {
		return e.Before, nil
	}
	// Against its previous commit, a branch would be blamed for what it merges
	// in, and cleared of a slowdown by its next push.
	target := "refs/remotes/origin/" + e.Repository.DefaultBranch
	return c.mergeBase(ctx, target, "+refs/heads/"+e.Repository.DefaultBranch+":"+target)
}

// pullRequestBase takes the merge commit that GitHub made and the branch's head.
// The job may have checked out either.
func pullRequestBase(ctx context.Context, c checkout, merge, head string) (string, error) {
	if c.head != merge && c.head != head {
		return "", wrongCheckout(c, merge)
	}
	if !c.has(ctx, merge) {
		if err := c.fetch(ctx, "--depth=1", merge); err != nil {
			return "", err
		}
	}
	parents, err := c.parents(ctx, merge)
	if err != nil {
		return "", err
	}
	if len(parents) != 2 || parents[1] != head {
		return "", fmt.Errorf("%.10s is not a merge of the pull request's head, %.10s; the pull request may be closed, or need another push", merge, head)
	}
	if c.head == merge {
		return parents[0], nil
	}
	return c.mergeBase(ctx, parents[0], parents[0])
}

// gitlabBase relies on the target's commit being set only in a pipeline that
// runs on the merged result. A detached one runs on the branch's head.
func gitlabBase(_ context.Context, c checkout) (string, error) {
	if os.Getenv("CI_MERGE_REQUEST_IID") == "" {
		return "", errors.New("this pipeline has no change to measure; run the job in merge request pipelines")
	}
	if commit := os.Getenv("CI_COMMIT_SHA"); c.head != commit {
		return "", wrongCheckout(c, commit)
	}
	return cmp.Or(os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), os.Getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")), nil
}

func wrongCheckout(c checkout, want string) error {
	return fmt.Errorf("the checkout is at %.10s and this run is for %.10s, so its base is unknown; check out the run's own commit, and commit nothing before this step", c.head, want)
}
