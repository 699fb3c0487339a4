package rerun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// recordedCommits lists those of each experiment that compared any.
func recordedCommits(b *bundle.Bundle) (found []settings.Commits) {
	for _, o := range bundle.Outlines(b.Document.Blocks()) {
		if r := spec.Revisions(&o.Set.Set); commitHash.MatchString(r.Base) && commitHash.MatchString(r.Head) {
			found = append(found, settings.Commits{Name: o.Set.Name, Title: o.Title, Revisions: r})
		}
	}
	return found
}

// lacks returns a commit that the folder's repository does not have, or "".
func lacks(ctx context.Context, dir string, r measure.Revisions) string {
	for _, commit := range []string{r.Base, r.Head} {
		if gitcmd.Query(ctx, dir, "rev-parse", "--verify", "--quiet", commit+"^{commit}") == "" {
			return commit
		}
	}
	return ""
}

// offerClone makes a clone to run in, if the original ran in one, the commits are
// not here, and the user agrees. It goes into a new or empty --dir, or else the scratch folder.
func (p *Plan) offerClone(ctx context.Context) error {
	commits, dir, address := p.Rerun.Commits, p.options.Dir, p.source.Manifest.Repository
	if len(commits) == 0 || address == "" || lacks(ctx, dir, commits[0].Revisions) == "" {
		return nil
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil // it is the user's to fetch into
	} else if dir == "" {
		dir = p.options.Scratch + "/clone"
	}
	if rest, ok := strings.CutPrefix(address, "~/"); ok {
		address = filepath.Join(os.Getenv("HOME"), rest)
	}
	question := fmt.Sprintf("The original compared commits of %s, which are not here. Clone it into %s?", address, dir)
	if err := p.options.Confirm(visible(question)); err != nil {
		return fmt.Errorf("%w. To use a clone of your own, name it with --dir", err)
	}
	_, err := gitcmd.Run(ctx, "", "clone", "--quiet", "--no-checkout", "--", address, dir)
	for _, c := range commits {
		if err == nil && c.Remote == commits[0].Remote && lacks(ctx, dir, c.Revisions) != "" {
			_, _ = gitcmd.Run(ctx, dir, "fetch", "--quiet", "origin", c.Base, c.Head) // A pull request's are on no branch. Their lack is reported below.
		}
	}
	if missing := lacks(ctx, dir, commits[0].Revisions); err == nil && missing != "" {
		err = fmt.Errorf("it lacks the commit %s, which may never have been pushed", missing)
	}
	if err == nil {
		_, err = gitcmd.Run(ctx, dir, "checkout", "--quiet", "--detach", commits[0].Head)
	}
	if err != nil {
		return fmt.Errorf("cannot clone %s: %w; get a clone with the original's commits, and name it with --dir", visible(address), err)
	}
	p.options.Dir = dir
	return nil
}

// checkCommits says what will be measured in place of each range, since branches move.
func (p *Plan) checkCommits(ctx context.Context) error {
	if p.Call.Value("git") != "" && len(p.Rerun.Commits) == 0 {
		return errors.New(p.source.Name + " does not record which commits its range stood for; ask its author to measure again")
	}
	const uncommitted = "The original's head was the working tree on top of %.10s, and a bundle holds no uncommitted work. %s " +
		"Unless that is the same work, file for file, the outcome will be inconclusive."
	for _, c := range p.Rerun.Commits {
		switch missing := lacks(ctx, p.Dir, c.Revisions); {
		case missing != "" && p.Notebook != nil:
			p.note("%s compared the commits %.10s..%.10s, which are not here. Unless the notebook fetches them, the outcome will be inconclusive.", c.Name, c.Base, c.Head)
		case missing != "" && gitcmd.Query(ctx, p.Dir, "rev-parse", "--show-toplevel") == "":
			return fmt.Errorf("the original compared the commits %.10s..%.10s, a bundle holds no repository, and %s is not in one; "+
				"clone the project and run this in the clone, or name it with --dir", c.Base, c.Head, p.Dir)
		case missing != "":
			return fmt.Errorf("the repository at %s lacks the commit %s that the original measured; "+
				"fetch it (`git fetch origin %[2]s`), or name the right clone with --dir", p.Dir, missing)
		case c.Uncommitted && gitcmd.Query(ctx, p.Dir, "rev-parse", "HEAD") == c.Head:
			p.note(uncommitted, c.Head, "Your working tree is on that commit, and will be measured as it is.")
		case c.Uncommitted:
			p.note(uncommitted, c.Head, "That commit will be measured alone; to add the work, check the commit out and apply it.")
		default:
			p.note("The range is pinned to the original's commits, %.10s..%.10s, wherever its branches are now.", c.Base, c.Head)
		}
	}
	return nil
}

// within reports whether a path is a folder or lies below it, whatever links
// lead to either. The path need not exist.
func within(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	path, _ = filepath.Abs(path) // Without a working folder nothing is found.
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
}

// chooseFolder starts from the current folder, since a bundle holds no source
// tree and no compiled program.
func (p *Plan) chooseFolder(ctx context.Context) (err error) {
	if p.Dir, err = filepath.Abs(p.options.Dir); err != nil {
		return err
	}
	m, original := p.source.Manifest, p.options.Bundle
	// The same pattern or path means other code in another folder of the checkout.
	if top := gitcmd.Query(ctx, p.Dir, "rev-parse", "--show-toplevel"); top != "" && filepath.IsLocal(m.CheckoutFolder) {
		if dir := filepath.Join(top, m.CheckoutFolder); exists(dir) {
			p.Dir = dir
			return nil
		}
	}
	switch {
	case p.options.Dir != "":
	case within(p.Dir, original) || unix.Access(p.Dir, unix.W_OK) != nil:
		p.Dir = filepath.Join(p.options.Scratch, "work")
		p.note("The current folder is in the bundle, or is read-only, so the rerun gets an empty one. --dir names another.")
	case !m.OneOff:
		// A notebook's cells run in its own folder.
		if args := p.typed.Args; len(args) > 0 && filepath.IsLocal(args[0]) && exists(args[0]) && !within(args[0], original) {
			p.Dir = filepath.Join(p.Dir, filepath.Dir(args[0]))
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Target returns where the replication report of a bundle goes: the given place,
// or else one named after it. That must leave the original as it is.
func Target(original, given string) (string, error) {
	if given == "" {
		path, _ := filepath.Abs(original) // It was just opened.
		given = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".zip"), "-report") + "-replication"
		if within(given, original) {
			given = filepath.Join(filepath.Dir(path), given)
		}
	}
	if within(given, original) || within(original, filepath.Join(given, bundle.OriginalFolder)) || within(original, filepath.Join(given, bundle.RerunFolder)) {
		return given, fmt.Errorf("writing %s would change the original, %s; choose another place with -o", given, original)
	}
	return given, nil
}
