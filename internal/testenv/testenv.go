// Package testenv finds the tools and files that perfnb's own tests need.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Test packages run side by side. Each gets a lock of its own, so that its
// experiments do not queue behind another package's. A test that wants a cache of
// builds names a folder of its own.
func init() {
	if testing.Testing() && os.Getenv("PERFNB_BUILD_CACHE") == "" {
		_ = os.Setenv("PERFNB_BUILD_CACHE", "off") // the name is valid
	}
	if testing.Testing() && os.Getenv("PERFNB_LOCK") == "" {
		name := "perfnb-" + filepath.Base(os.Args[0]) + ".lock"
		if err := os.Setenv("PERFNB_LOCK", filepath.Join(os.TempDir(), name)); err != nil {
			panic(err)
		}
	}
}

// Slow skips a test under -short, which is to take about a minute with Go alone.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow, or needs more than Go")
	}
}

// Need returns the path of a tool. Without the tool the test is skipped, or
// fails if $CI is set. Under -short it is skipped either way.
func Need(t testing.TB, tool string) string {
	t.Helper()
	Slow(t)
	path, err := exec.LookPath(tool)
	if err != nil {
		Missing(t, tool)
	}
	return path
}

// Missing skips the test for want of something, or fails it if $CI is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing; `make tools` installs it", what)
	}
	t.Skipf("%s is missing; `make tools` installs it", what)
}

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file in the optional folder of other people's
// samples beside the repository, and skips the test if it is not there.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("optional sample %s is not present", name)
	}
	return path
}
