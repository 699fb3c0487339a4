package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
)

// checkout is the job's clone, which is usually shallow.
type checkout struct {
	dir, head string
}

func openCheckout(ctx context.Context, dir string) (checkout, error) {
	c := checkout{dir: dir}
	var err error
	if c.head, err = gitcmd.Run(ctx, c.dir, "rev-parse", "--verify", "HEAD"); err != nil {
		return c, fmt.Errorf("%q is not in a git checkout; check out the repository before this step, and check %s\n%w", dir, inputName("working-directory"), err)
	}
	return c, nil
}

func (c checkout) has(ctx context.Context, revision string) bool {
	_, err := gitcmd.Run(ctx, c.dir, "cat-file", "-e", "--end-of-options", revision+"^{commit}")
	return err == nil
}

func (c checkout) isShallow(ctx context.Context) bool {
	return gitcmd.Query(ctx, c.dir, "rev-parse", "--is-shallow-repository") == "true"
}

// fetch applies depthFlag to a shallow clone only, so a full one stays full.
func (c checkout) fetch(ctx context.Context, depthFlag string, refspecs ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if c.isShallow(ctx) {
		args = append(args, depthFlag)
	}
	if _, err := gitcmd.Run(ctx, c.dir, append(append(args, "--end-of-options", "origin"), refspecs...)...); err != nil {
		remedy := "let actions/checkout keep its credentials, or give it `fetch-depth: 0` and no `ref`"
		if onGitLab() {
			remedy = "set `GIT_DEPTH: 0`"
		}
		return fmt.Errorf("the base could not be fetched; %s\n%w", remedy, err)
	}
	return nil
}

// need fetches a commit that the clone lacks. It tries head's recent history
// first, which lets the report count the commits between the two.
func (c checkout) need(ctx context.Context, commit string) error {
	if c.has(ctx, commit) || (c.fetch(ctx, "--deepen=20", c.head) == nil && c.has(ctx, commit)) {
		return nil
	}
	return c.fetch(ctx, "--depth=1", commit)
}

// parents reads the commit itself, because git's other commands hide the parents
// of a shallow clone's oldest commit.
func (c checkout) parents(ctx context.Context, commit string) (parents []string, err error) {
	object, err := gitcmd.Run(ctx, c.dir, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return parents, err
}

// mergeBase returns the commit where head left target, which refspec fetches.
// It takes the whole history, since a part can show an older common commit and
// hide the newest.
func (c checkout) mergeBase(ctx context.Context, target, refspec string) (string, error) {
	if c.isShallow(ctx) || !c.has(ctx, target) {
		if err := c.fetch(ctx, "--unshallow", c.head, refspec); err != nil {
			return "", err
		}
	}
	base, err := gitcmd.Run(ctx, c.dir, "merge-base", "--end-of-options", target, c.head)
	if err != nil {
		return "", fmt.Errorf("the checkout shares no history with %s\n%w", target, err)
	}
	return base, nil
}

func (c checkout) sameFiles(ctx context.Context, base string) (bool, error) {
	out, err := gitcmd.Run(ctx, c.dir, "rev-parse", base+"^{tree}", c.head+"^{tree}")
	baseTree, headTree, _ := strings.Cut(out, "\n")
	return err == nil && baseTree == headTree, err
}
