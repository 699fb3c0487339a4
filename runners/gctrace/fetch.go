package gctrace

import (
	"context"

	"github.com/perfnb/perfnb/runners/internal/jvmtool"
)

// Fetch downloads the bundled programs and their input, so that [Programs] works
// with no network. It tells say (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	for _, p := range programs {
		if _, err := jvmtool.Resolve(ctx, say, p.artifacts...); err != nil {
			return err
		}
	}
	_, err := jvmtool.Resolve(ctx, say, corpus)
	return err
}
