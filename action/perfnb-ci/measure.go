package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// measure compares the checkout with its base.
func measure(ctx context.Context, in inputs) result {
	c, err := openCheckout(ctx, in.dir)
	if err != nil {
		return errorResult(err)
	}
	base, err := findBase(ctx, c)
	if err != nil {
		return errorResult(err)
	}
	if same, err := c.sameFiles(ctx, base); err != nil {
		return errorResult(err)
	} else if same {
		return unchangedResult()
	}
	args := []string{"ab", "--git", base + "..HEAD"}
	if !slices.ContainsFunc(in.args, func(arg string) bool { return strings.HasPrefix(arg, "--title") }) {
		args = append(args, "--title", fmt.Sprintf("Performance of %.10s against %.10s", c.head, base))
	}
	if in.failOn != "none" {
		args = append(args, "--fail-on="+in.failOn)
	}
	if in.budget != "" {
		args = append(args, "--budget="+in.budget)
	}
	for _, pattern := range in.exclude {
		args = append(args, "--exclude="+pattern)
	}
	if in.shard.count > 0 {
		args = append(args, fmt.Sprintf("--shard=%d/%d", in.shard.index, in.shard.count))
	}
	// The user's arguments come last, because they may hold a --.
	args = append(append(args, "--markdown", "-o", in.bundle()), in.args...)
	return runPerfnb(ctx, in.dir, in.bundle(), args)
}
