package buildcache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzTrace checks that no log of strace counts as complete unless a process ends in it.
func FuzzTrace(f *testing.F) {
	f.Add("7 execve(\"/bin/sh\", [\"sh\"], 0x1) = 0\n7 openat(AT_FDCWD</src>, \"a\\303.c\", O_RDONLY) = 3\n8 stat(\"b\", 0x1) = 0\n7 getdents64(3</src>, 0x1, 9) = 0\n7 exit_group(0) = ?\n")
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, log string) {
		if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
		if readTrace(path).complete && !strings.Contains(log, "exit_group") {
			t.Error("the trace is complete")
		}
	})
}
