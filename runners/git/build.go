package git

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/perfnb/perfnb/runners/internal/buildcache"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
)

// checkout is a side in its worktree.
type checkout struct {
	side
	root, dir string
}

// runBuilds runs the build script in each checkout, or restores what it made there
// before. It returns the names of the sides that were restored, and when the second of
// two scripts that were run began and ended.
func (r Revisions) runBuilds(ctx context.Context, say func(string), trees *worktrees, checkouts ...checkout) (reused []string, last [2]time.Time, err error) {
	if r.BuildScript == "" {
		return nil, last, nil
	}
	// A script may update a library that a cached build used, so those come last.
	var order, cached []int
	builds := make([]buildcache.Build, len(checkouts))
	for i, c := range checkouts {
		builds[i] = buildcache.Build{Root: c.root, Dir: c.dir, Script: r.BuildScript}
		if trees.usual && (!c.uncommitted || trees.frozen) {
			builds[i].Commit = c.commit
		}
		if builds[i].Lookup(ctx) {
			cached = append(cached, i)
		} else {
			order = append(order, i)
		}
	}
	var built []*buildcache.Build
	for _, i := range slices.Concat(order, cached) {
		name := checkouts[i].name
		restored, err := builds[i].Make(observe.With(ctx, &trees.daemons), func() {
			if say("building " + name); len(built) > 0 {
				last[0] = paths.Now()
			}
		})
		switch {
		case err != nil:
			return nil, last, script.Blame(fmt.Sprintf("the build of %s, `%s`,", name, r.BuildScript), err)
		case restored:
			say("reusing the build of " + name)
			reused = append(reused, name)
		default:
			built = append(built, &builds[i])
		}
	}
	if len(built) > 1 {
		last[1] = paths.Now()
	}
	if len(reused) > 0 {
		for _, b := range built {
			if err := b.Rewrite(ctx); err != nil {
				return nil, last, err
			}
		}
	}
	return reused, last, nil
}
