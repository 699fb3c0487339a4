// Command perfnb-ci is the step that measures in the GitHub Action and in the
// GitLab recipe. It finds the change's base, runs the perfnb that lies beside
// it, and turns the verdict into the job's summary and exit status.
//
// It takes no arguments. Its inputs are the PERFNB_ variables in inputs.go.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx)
	stop()
	os.Exit(status)
}

func run(ctx context.Context) int {
	in, err := readInputs()
	var r result
	switch {
	case err != nil:
		r = errorResult(err)
	case in.merge:
		r = merge(ctx, in)
	default:
		r = compare(ctx, in)
	}
	status, err := publish(in, r)
	if err != nil {
		fmt.Fprintln(os.Stderr, "perfnb-ci:", err)
		return statusError
	}
	return status
}

func onGitLab() bool { return os.Getenv("GITLAB_CI") == "true" }

// compare measures the checkout against its base.
func compare(ctx context.Context, in inputs) result {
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
	if in.shard.Count > 0 {
		args = append(args, fmt.Sprintf("--shard=%d/%d", in.shard.Index, in.shard.Count))
	}
	// The user's arguments come last, because they may hold a --.
	args = append(append(args, "--markdown", "-o", in.bundle()), in.args...)
	return runPerfnb(ctx, in.dir, in.bundle(), args)
}
