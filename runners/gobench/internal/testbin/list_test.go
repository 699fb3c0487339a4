package testbin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/perfnb/perfnb/runners/internal/presence"
)

// On a busy host a real binary does this in a few runs of a hundred.
func TestAPanicThatLostItsRaceWithPASSIsStillAFailure(t *testing.T) {
	b := &Binary{Path: filepath.Join(t.TempDir(), "x.test"), Bench: "."}
	script := `#!/bin/sh
: >"$0.log"
mkdir "$0.ran" 2>/dev/null || { echo 'panic: boom' >&2; exit 2; }
printf 'BenchmarkX-2   \t       1\t       0 B/op\t       0 allocs/op\nPASS\n'`
	if err := os.WriteFile(b.Path, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	listing, err := b.List(t.Context(), "BenchmarkX", "2", nil)
	if err != nil || len(listing.Benchmarks) != 1 || listing.Benchmarks[0].State != presence.Fails {
		t.Errorf("got %+v (%v)", listing, err)
	}
}
