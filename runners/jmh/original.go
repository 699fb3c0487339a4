package jmh

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// listOriginal returns the benchmarks of the base as it was committed, if head's
// have been copied over them. A base that cannot be built or listed had none that
// could run, so the only error is the context's.
func listOriginal(ctx context.Context, h Harness, host *host, workspace runners.Workspace) ([]benchmark, error) {
	if workspace.Trees == nil || workspace.Trees.Original == nil || h.Sources != nil {
		return nil, nil
	}
	found, err := originalListing(ctx, h.Arms[0], host, workspace)
	if err != nil && ctx.Err() == nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		workspace.Say("passing over the base's own benchmarks: " + strings.TrimSuffix(reason, ":"))
	}
	return found.Rows, ctx.Err()
}

func originalListing(ctx context.Context, base Arm, host *host, workspace runners.Workspace) (listing, error) {
	root, dir, err := workspace.Trees.Original(ctx)
	if err != nil {
		return listing{}, err
	}
	original := base
	original.Name, original.Dir, original.Classpath = "the original base", dir, nil
	for _, list := range base.Classpath {
		for _, entry := range filepath.SplitList(list) {
			if inside, ok := paths.Within(workspace.Trees.Roots[0], entry); ok {
				entry = filepath.Join(root, inside)
			}
			original.Classpath = append(original.Classpath, entry)
		}
	}
	a, err := openArm(ctx, original, workspace.Say)
	if err != nil {
		return listing{}, err
	}
	return host.list(ctx, a)
}
