package commits

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
)

// Tagged returns the commits from one to another, both included, that have a tag
// which matches a shell pattern. No commit comes before one that leads to it.
func Tagged(ctx context.Context, dir, from, to, pattern string) ([]Commit, error) {
	out, err := gitcmd.Run(ctx, dir, "tag", "--list", "--no-column", "--contains", from, "--merged", to, "--format=%(objectname) %(*objectname)", "--", pattern)
	if err != nil {
		return nil, err
	}
	tagged := strings.Fields(out)
	all, err := log(ctx, dir, "--topo-order", "--ancestry-path", from+".."+to)
	if err != nil {
		return nil, err
	}
	first, err := Find(ctx, dir, from)
	all = slices.DeleteFunc(append(all, first), func(c Commit) bool { return !slices.Contains(tagged, c.Hash) })
	slices.Reverse(all)
	return all, err
}

// TagAt returns a tag of a commit, or "".
func TagAt(ctx context.Context, dir, hash string) string {
	first, _, _ := strings.Cut(gitcmd.Query(ctx, dir, "tag", "--list", "--no-column", "--points-at", hash), "\n")
	return first
}

// Depth counts a commit and all that lead to it, so it rises along every line. It is 0 in a shallow clone.
func Depth(ctx context.Context, dir, hash string) (int, error) {
	if gitcmd.Query(ctx, dir, "rev-parse", "--is-shallow-repository") == "true" {
		return 0, nil
	}
	return count(ctx, dir, hash)
}

// Number is a commit's place along its first parents, from 1.
func Number(ctx context.Context, dir, hash string) (int, error) {
	return count(ctx, dir, "--first-parent", hash)
}

func count(ctx context.Context, dir string, args ...string) (int, error) {
	out, err := gitcmd.Run(ctx, dir, slices.Concat([]string{"rev-list", "--count"}, args, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}
