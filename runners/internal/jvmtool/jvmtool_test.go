package jvmtool

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o777)); err != nil {
		t.Fatal(err)
	}
}

func TestAMissingToolSaysWhatToInstall(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "MAVEN_HOME", "M2_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	_, noMaven := Resolve(t.Context(), nil, "a:b:1")
	noCompiler := Compile(t.Context(), &jvm.JDK{Home: t.TempDir()}, Compilation{})
	for err, want := range map[error]string{noMaven: "install maven", noCompiler: "only a runtime"} {
		if !errors.Is(err, jvm.ErrNotInstalled) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func realJDK(t *testing.T) *jvm.JDK {
	t.Helper()
	testenv.Need(t, "javac")
	jdk, err := jvm.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return jdk
}

func TestCompiledSourcesRunAndErrorsCiteThem(t *testing.T) {
	jdk, out := realJDK(t), t.TempDir()
	source := &fstest.MapFile{Data: []byte("\ufeffpackage p;\r\nclass A { public static void main(String[] a) { System.out.print(\"é€\".length()); } }")}
	compilation := Compilation{Sources: fstest.MapFS{"p/A.java": source}, Out: out}
	if err := Compile(t.Context(), jdk, compilation); err != nil {
		t.Fatal(err)
	}
	got, err := process.Output(t.Context(), process.Command{Args: []string{jdk.Tool("java"), "-cp", Classpath(out), "p.A"}})
	if string(got) != "2" {
		t.Errorf("printed %q, %v", got, err)
	}
	source.Data = []byte("package p;\nclass A { int x = y; }")
	var refusal *CompileError
	if err := Compile(t.Context(), jdk, compilation); !errors.As(err, &refusal) || !strings.HasPrefix(refusal.Output, "p/A.java:2: error") {
		t.Errorf("got %v", err)
	}
}

func TestResolveFindsDependenciesAndRemembersThem(t *testing.T) {
	testenv.Need(t, "mvn")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	const jmh = "org.openjdk.jmh:jmh-core:1.37"
	jars, err := Resolve(t.Context(), nil, jmh)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, jar := range jars {
		names = append(names, filepath.Base(jar))
	}
	if want := []string{"jmh-core-1.37.jar", "jopt-simple-5.0.4.jar", "commons-math3-3.6.1.jar"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	again, err := Resolve(t.Context(), func(string) { t.Error("Maven ran again") }, jmh)
	if err != nil || !slices.Equal(again, jars) {
		t.Errorf("the second call gave %v, %v", again, err)
	}
	for _, bad := range []string{"jmh-core", "a:b", "a:b:1</version>"} {
		if _, err := Resolve(t.Context(), nil, bad); err == nil || !strings.Contains(err.Error(), "group:artifact:version") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}

// jar writes a jar from pairs of a name and a content.
func jar(t *testing.T, path string, modified time.Time, members ...string) string {
	t.Helper()
	var data strings.Builder
	w := zip.NewWriter(&data)
	for pair := range slices.Chunk(members, 2) {
		file, _ := w.CreateHeader(&zip.FileHeader{Name: pair[0], Modified: modified})
		_, _ = file.Write([]byte(pair[1]))
	}
	_ = w.Close()
	write(t, path, data.String())
	return path
}

func TestHashFollowsContentAndNotTheBuild(t *testing.T) {
	const manifest, pom = "META-INF/MANIFEST.MF", "META-INF/maven/g/a/pom.properties"
	hash := func(path string) string {
		t.Helper()
		sum, err := Hash(path)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	one, two, then, now := t.TempDir(), t.TempDir(), time.Unix(1e9, 0), time.Now()
	jar(t, one+"/lib/l.jar", then, "L.class", "l")
	jar(t, two+"/lib/l.jar", now, "L.class", "l")
	first := jar(t, one+"/a.jar", then, manifest, "Build-Time: 1\r\nClass-Path: li\r\n b/l.jar\r\n", pom, "#Mon\nv=1\n", "A.class", "a")
	second := jar(t, two+"/b.jar", now, "A.class", "a", pom, "#Tue\nv=1\n", manifest, "Build-Time: 2\r\nClass-Path: lib/l.jar\r\n")
	if hash(first) != hash(second) {
		t.Error("a rebuild changed the hash")
	}
	jar(t, two+"/lib/l.jar", now, "L.class", "changed")
	if hash(first) == hash(second) {
		t.Error("a change in a jar that the manifest adds went unnoticed")
	}
	write(t, one+"/classes/L.class", "changed")
	if hash(one+"/classes") != hash(two+"/lib/l.jar") || hash(one+"/classes") == hash(one+"/lib/l.jar") {
		t.Error("a folder is not hashed by its content")
	}
	write(t, one+"/cut.jar", "PK")
	if _, err := Hash(one + "/cut.jar"); err == nil || !strings.Contains(err.Error(), "cut.jar is not a jar") {
		t.Errorf("got %v", err)
	}
}
