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
		r = measure(ctx, in)
	}
	status, err := publish(in, r)
	if err != nil {
		fmt.Fprintln(os.Stderr, "perfnb-ci:", err)
		return statusError
	}
	return status
}

func onGitLab() bool { return os.Getenv("GITLAB_CI") == "true" }
