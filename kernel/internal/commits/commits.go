// Package commits reads a repository's history.
package commits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/gitcmd"
)

// Commit is one commit.
type Commit struct {
	Hash    string
	Parents []string
	// Time is when it was committed.
	Time    time.Time
	Subject string
}

// Short abbreviates a hash.
func Short(hash string) string { return hash[:min(10, len(hash))] }

// Find returns the commit that a name stands for, in the repository that holds dir.
func Find(ctx context.Context, dir, name string) (Commit, error) {
	if _, err := gitcmd.Run(ctx, dir, "rev-parse", "--git-dir"); err != nil {
		return Commit{}, fmt.Errorf("commits can be found only from inside a git checkout: %w", err)
	}
	hash, err := gitcmd.Run(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil || strings.HasPrefix(hash, "^") {
		return Commit{}, cmp.Or(ctx.Err(), fmt.Errorf("this repository has no commit %q; check the name, or fetch it "+
			"(in a shallow clone, with `git fetch --unshallow`)", name))
	}
	found, err := log(ctx, dir, "-1", hash)
	if err != nil {
		return Commit{}, err
	}
	return found[0], nil
}

// Range returns the line of commits from OLD to NEW in "OLD..NEW", oldest first and with
// both ends. An empty NEW is HEAD. The line follows first parents wherever they lead to OLD.
func Range(ctx context.Context, dir, text string) ([]Commit, error) {
	from, to, ok := strings.Cut(text, "..")
	if !ok || from == "" || strings.HasPrefix(to, ".") {
		return nil, fmt.Errorf("%q is not a range of commits; write OLD..NEW with two dots, such as v1.2..main", text)
	}
	to = cmp.Or(to, "HEAD")
	first, err := Find(ctx, dir, from)
	if err != nil {
		return nil, err
	}
	last, err := Find(ctx, dir, to)
	if err != nil {
		return nil, err
	}
	if first.Hash == last.Hash {
		return []Commit{first}, nil
	}
	descendants, err := log(ctx, dir, "--ancestry-path", first.Hash+".."+last.Hash)
	if err != nil {
		return nil, err
	}
	if len(descendants) == 0 {
		return nil, whyUnrelated(ctx, dir, from, to)
	}
	between := map[string]Commit{first.Hash: first}
	for _, c := range descendants {
		between[c.Hash] = c
	}
	line := []Commit{last}
	for c := last; c.Hash != first.Hash; line = append(line, c) {
		c = between[c.Parents[slices.IndexFunc(c.Parents, func(p string) bool { return between[p].Hash != "" })]]
	}
	slices.Reverse(line)
	return line, nil
}

func whyUnrelated(ctx context.Context, dir, from, to string) error {
	if _, err := gitcmd.Run(ctx, dir, "merge-base", "--is-ancestor", "--end-of-options", to, from); err == nil {
		return fmt.Errorf("%s comes after %s; put the older commit first, as in %[2]s..%[1]s", from, to)
	}
	if shallow, _ := gitcmd.Run(ctx, dir, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return fmt.Errorf("this shallow clone lacks the commits between %s and %s; run `git fetch --unshallow`", from, to)
	}
	if base := Base(ctx, dir, from, to); base != "" {
		return fmt.Errorf("%s does not lead to %s; start where they parted, as in %s..%[2]s", from, to, Short(base))
	}
	return fmt.Errorf("%s and %s share no history; give two commits of one branch", from, to)
}

// Files lists the files that differ between two commits.
func Files(ctx context.Context, dir, from, to string) ([]string, error) {
	out, err := gitcmd.Run(ctx, dir, "diff-tree", "-r", "-z", "--name-only", from, to, "--")
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

func log(ctx context.Context, dir string, args ...string) (found []Commit, err error) {
	out, err := gitcmd.Run(ctx, dir, slices.Concat([]string{"log", "--no-show-signature", "--format=%H%x00%P%x00%ct%x00%s"}, args, []string{"--"})...)
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 4); len(f) == 4 {
			seconds, _ := strconv.ParseInt(f[2], 10, 64) // git wrote it
			found = append(found, Commit{Hash: f[0], Parents: strings.Fields(f[1]), Time: time.Unix(seconds, 0).UTC(), Subject: f[3]})
		}
	}
	return found, err
}

// Base returns the hash of the commit where two others parted, or "" if they share no history.
func Base(ctx context.Context, dir, a, b string) string {
	return gitcmd.Query(ctx, dir, "merge-base", "--end-of-options", a, b)
}

// Reverts returns the hashes of the commits up to last whose messages say that they revert one.
func Reverts(ctx context.Context, dir, hash, last string) []string {
	return strings.Fields(gitcmd.Query(ctx, dir, "rev-list", "--grep=reverts commit "+hash, hash+".."+last, "--"))
}
