package jmh

import (
	"context"

	"github.com/perfnb/perfnb/runners/internal/jvmtool"
)

// Fetch downloads JMH, so that benchmarks compile with no network. It tells say
// (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	_, err := jvmtool.Resolve(ctx, say, jvmtool.JMH)
	return err
}
