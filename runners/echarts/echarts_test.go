package echarts_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/echarts"
)

// isolate gives the test an empty cache and, unless script is empty, an npm
// that runs it. It returns where the library would be cached.
func isolate(t *testing.T, script string) string {
	t.Helper()
	home, path := t.TempDir(), os.Getenv("PATH")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("PATH", home)
	if script != "" {
		if err := os.WriteFile(filepath.Join(home, "npm"), []byte("#!/bin/sh\nPATH='"+path+"'\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(cache, "perfnb", "echarts-5.6.0", "echarts.min.js")
}

// packing is an npm that delivers a file as the library.
func packing(t *testing.T, library []byte) string {
	t.Helper()
	testenv.Need(t, "tar")
	file := filepath.Join(t.TempDir(), "library")
	if err := os.WriteFile(file, library, 0o644); err != nil {
		t.Fatal(err)
	}
	return "mkdir -p package/dist && cp '" + file + "' package/dist/echarts.min.js && tar czf echarts-5.6.0.tgz package"
}

func TestLibraryIsDownloadedOnceAndMendedIfDamaged(t *testing.T) {
	testenv.Need(t, "npm")
	want, err := echarts.Library(t.Context())
	if err != nil {
		testenv.Missing(t, "ECharts ("+err.Error()+")")
	}
	if !bytes.Contains(want, []byte(`version="5.6.0"`)) {
		t.Fatal("this is not ECharts 5.6.0")
	}
	calls := filepath.Join(t.TempDir(), "calls")
	cached := isolate(t, "printf x >>'"+calls+"'\n"+packing(t, want))
	for i, wantCalls := range []string{"x", "x", "xx"} {
		if i == 2 {
			if err := os.Truncate(cached, 1000); err != nil {
				t.Fatal(err)
			}
		}
		got, err := echarts.Library(t.Context())
		if made, _ := os.ReadFile(calls); err != nil || !bytes.Equal(got, want) || string(made) != wantCalls {
			t.Fatalf("call %d: %d bytes, npm ran %d times, error %v", i+1, len(got), len(made), err)
		}
	}
}

func TestFailuresSayWhatToDoAndCacheNothing(t *testing.T) {
	for want, script := range map[string]string{
		"install Node.js":       "",
		"registry is down":      "echo registry is down >&2; exit 1",
		"not the published one": packing(t, []byte("something else")),
	} {
		t.Run(want, func(t *testing.T) {
			cached := isolate(t, script)
			if _, err := echarts.Library(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error: %v", err)
			}
			if _, err := os.Stat(cached); err == nil {
				t.Error("something was cached")
			}
		})
	}
}
