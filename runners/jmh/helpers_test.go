package jmh

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "jmh test "); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func needJava(t *testing.T) {
	t.Helper()
	testenv.Need(t, "javac")
	testenv.Need(t, "mvn")
}

var compileZoo = sync.OnceValues(func() ([]string, error) { return compileTestdata("zoo") })

func compileTestdata(name string) ([]string, error) {
	jdk, err := jvm.Find(context.Background(), "")
	if err != nil {
		return nil, err
	}
	return jvmtool.CompileJMH(context.Background(), nil, jdk, jvmtool.Compilation{Sources: os.DirFS("testdata/" + name), Out: filepath.Join(scratch, name)})
}

// zoo returns the classpath of testdata/zoo: its classes and then JMH's jars.
func zoo(t *testing.T) []string {
	t.Helper()
	needJava(t)
	classpath, err := compileZoo()
	if err != nil {
		t.Fatal(err)
	}
	return classpath
}

func build(t *testing.T, h runners.Harness) (*runners.Suite, error) {
	t.Helper()
	return h.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}})
}

func mustBuild(t *testing.T, h runners.Harness) *runners.Suite {
	t.Helper()
	return mustBuildIn(t, h, runners.Workspace{Say: func(string) {}})
}

// mustBuildIn builds at quick effort, in a workspace to which it adds the folder.
func mustBuildIn(t *testing.T, h runners.Harness, workspace runners.Workspace) *runners.Suite {
	t.Helper()
	workspace.Dir, workspace.Effort = t.TempDir(), runners.Quick
	suite, err := h.Build(t.Context(), workspace)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = suite.Close() })
	return suite
}

func rowNames(suite *runners.Suite) []string {
	var names []string
	for _, id := range suite.Rows {
		names = append(names, id.String())
	}
	return names
}

// fork returns one process's readings by metric.
func fork(t *testing.T, suite *runners.Suite, row string, arm int) map[string]runners.Reading {
	t.Helper()
	readings, err := suite.Measure(t.Context(), slices.Index(rowNames(suite), row), arm)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]runners.Reading{}
	for _, r := range readings {
		byName[r.Metric.Name] = r
	}
	return byName
}

func expectError(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func warning(suite *runners.Suite, code string) string {
	for _, w := range suite.Warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

func omissions(suite *runners.Suite) (lines []string) {
	for _, row := range suite.Omitted {
		lines = append(lines, fmt.Sprintf("%s: %s, %s", row.ID, row.Omission.Reason, row.Omission.Detail))
	}
	return lines
}
