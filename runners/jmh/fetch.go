package jmh

import (
	"context"

	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/jvm"
)

// Fetch downloads JMH, so that [Compile] works with no network. It tells say
// (which may be nil) what it is doing.
func Fetch(ctx context.Context, say func(message string)) error {
	_, err := jvm.Resolve(ctx, say, jmhresult.Generator)
	return err
}
