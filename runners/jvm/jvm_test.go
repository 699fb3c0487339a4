package jvm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o777)); err != nil {
		t.Fatal(err)
	}
}

// bareHost hides the real JDKs, and returns the only usual folder.
func bareHost(t *testing.T) string {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	usual := usualFolders
	usualFolders = func() []string { return []string{folder} }
	t.Cleanup(func() { usualFolders = usual })
	return folder
}

func fakeJDK(t *testing.T, home, version string) string {
	t.Helper()
	write(t, filepath.Join(home, "bin/java"), "")
	write(t, filepath.Join(home, "release"), "IMPLEMENTOR=\"Vendor\"\nJAVA_VERSION=\""+version+"\"\n")
	return home
}

func TestJavaHomeComesBeforePathAndTheNewest(t *testing.T) {
	folder := bareHost(t)
	old := fakeJDK(t, folder+"/a", "1.8.0_402")
	early := fakeJDK(t, folder+"/b", "21.0.9")
	late := fakeJDK(t, folder+"/c.jdk/Contents/Home", "21.0.10")
	expect := func(spec, want string) {
		t.Helper()
		if jdk, err := Find(t.Context(), spec); err != nil || jdk.Home != want {
			t.Errorf("Find(%q) = %+v, %v; want %s", spec, jdk, err, want)
		}
	}
	expect("", late)
	expect("21", late)
	expect("8", old)
	expect(early, early)
	expect(early+"/bin/java", early)
	t.Setenv("PATH", early+"/bin")
	expect("default", early)
	t.Setenv("JAVA_HOME", old)
	expect("", old)
	expect("newest", early)
	if all := All(t.Context()); len(all) != 3 {
		t.Errorf("listed %v, want each of three once", all)
	}
	if _, err := Find(t.Context(), "25"); !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "JDK 21.0.9 (Vendor)") {
		t.Errorf("a missing version gave %v", err)
	}
	t.Setenv("JAVA_HOME", folder)
	if _, err := Find(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "JAVA_HOME") {
		t.Errorf("a broken JAVA_HOME gave %v", err)
	}
}

func TestAMissingJDKSaysWhatToInstall(t *testing.T) {
	bareHost(t)
	if _, err := Find(t.Context(), ""); !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "install default-jdk") {
		t.Errorf("got %v", err)
	}
}

func realJDK(t *testing.T) *JDK {
	t.Helper()
	testenv.Need(t, "javac")
	jdk, err := Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return jdk
}

func TestAShimLeadsToItsJDK(t *testing.T) {
	want := realJDK(t)
	shim := filepath.Join(t.TempDir(), "shims", "java")
	write(t, shim, "#!/bin/sh\nexec '"+want.Tool("java")+"' \"$@\"\n")
	if got, err := Find(t.Context(), shim); err != nil || got.Home != want.Home || got.Major != want.Major {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
