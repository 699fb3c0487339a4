package warmup

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
)

func TestJMHIterationsAreBatches(t *testing.T) {
	testenv.Need(t, "mvn")
	jdk, err := jvm.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	const source = `package demo;
public class Bench {
    @org.openjdk.jmh.annotations.Benchmark public long clock() { return System.nanoTime(); }
}`
	classpath, err := jvmtool.CompileJMH(t.Context(), nil, jdk, jvmtool.Compilation{
		Sources: fstest.MapFS{"Bench.java": {Data: []byte(source)}}, Out: t.TempDir(),
	})
	if err != nil {
		t.Fatal(err)
	}
	h := JMH{Arms: []jmh.Arm{{Classpath: classpath, Flags: []string{"-Xbatch"}}}, Options: []string{"-i", "20"}}
	set, s := curve(t, h)
	if s.Iterations != 20 || s.Unit != "ns/op" {
		t.Errorf("%d iterations in %s", s.Iterations, s.Unit)
	}
	find(t, s, steady.Installed, "demo.Bench::clock", "tier")
	if text := fmt.Sprint(set.Arms, set.Subject); strings.Contains(text, os.TempDir()+"/") {
		t.Errorf("a temporary path reaches the report: %s", text)
	}
	first, err := build(t, h)
	if err != nil {
		t.Fatal(err)
	}
	if second, err := build(t, h); err != nil || !maps.Equal(first.Artifacts, second.Artifacts) {
		t.Errorf("building again changed the artifacts (%v)", err)
	}
}
