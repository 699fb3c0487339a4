//go:build bench

package gctrace

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// heapLibrary returns VisualVM's heap library. Where Debian's package is not
// installed it unpacks that under .tools, without the desktop that it needs.
func heapLibrary(t *testing.T) string {
	const jar = "usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
	unpacked := filepath.Join(testenv.Root(), ".tools", "visualvm")
	for _, root := range []string{"/", unpacked} {
		if _, err := os.Stat(filepath.Join(root, jar)); err == nil {
			return filepath.Join(root, jar)
		}
	}
	dir := t.TempDir()
	must(process.Run(t.Context(), process.Command{Args: []string{testenv.Need(t, "apt-get"), "download", "visualvm"}, Dir: dir}))
	must(0, os.MkdirAll(unpacked, 0o777))
	must(process.Run(t.Context(), process.Command{Args: []string{"dpkg-deb", "-x", must(filepath.Glob(dir + "/*.deb"))[0], unpacked}}))
	return filepath.Join(unpacked, jar)
}

type peerResult struct {
	instances, classes int
	// seconds leaves out the start of the JVM.
	seconds float64
}

// visualVM loads a dump, and finds the nearest GC root of an instance of a class.
func visualVM(t *testing.T, dump, class string) (r peerResult) {
	library := heapLibrary(t)
	classpath := jvmtool.Classpath(library, compileFixture(t, "VisualVM.java", library))
	output := must(process.Output(t.Context(), process.Command{Args: []string{findJDK(t).Tool("java"), "-cp", classpath, "VisualVM", dump, class}}))
	var depth int
	must(fmt.Sscan(string(output), &r.instances, &r.classes, &depth, &r.seconds))
	return r
}

func TestTargetHeapCountsEqualVisualVMs(t *testing.T) {
	classes := compileFixture(t, "Heaps.java")
	for _, jdk := range jvm.All(t.Context()) {
		if jdk.Major < findJDK(t).Major {
			continue
		}
		for _, heap := range []string{"list", "map"} {
			dump := dumpOf(t, jdk, classes, heap, 20_000)
			g, want := must(readGraph(t.Context(), dump)), visualVM(t, dump, "java.lang.String")
			classObjects := 0
			for _, typ := range g.Type {
				if strings.HasPrefix(g.TypeNames[typ], "class ") {
					classObjects++
				}
			}
			t.Logf("%v, %s: %d instances and %d classes; VisualVM has %d and %d",
				jdk, heap, g.Len()-classObjects, classObjects, want.instances, want.classes)
			if g.Len()-classObjects != want.instances || classObjects != want.classes {
				t.Error("the counts differ")
			}
		}
	}
}

type cost struct {
	objects        int
	seconds, bytes float64
}

// costOf runs the default perfnb heap on a dump. Its time is the median of five.
func costOf(t *testing.T, perfnb, dump string) cost {
	var seconds []float64
	for range 5 {
		seconds = append(seconds, must(process.Run(t.Context(), process.Command{Args: []string{perfnb, "heap", dump}})).Wall.Seconds())
	}
	slices.Sort(seconds)
	var summary heapshape.Summary
	must(0, json.Unmarshal(must(process.Output(t.Context(), process.Command{Args: []string{perfnb, "heap", dump, "--json"}})), &summary))

	// All that is ever allocated bounds the heap, whenever the collector runs.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(Files(t.Context(), heapshape.Options{}, dump)).Blocks()
	runtime.ReadMemStats(&after)
	c := cost{summary.Objects, seconds[len(seconds)/2], float64(after.TotalAlloc - before.TotalAlloc)}
	t.Logf("%d objects in %d MB: %.3f s, %.1f bytes allocated an object",
		c.objects, must(os.Stat(dump)).Size()/1e6, c.seconds, c.bytes/float64(c.objects))
	return c
}

func TestTargetHeapIsTenTimesAsFastAsVisualVM(t *testing.T) {
	perfnb := filepath.Join(t.TempDir(), "perfnb")
	must(process.Run(t.Context(), process.Command{Args: []string{"go", "build", "-o", perfnb, "./cmd/perfnb"}, Dir: testenv.Root()}))
	jdk, classes := findJDK(t), compileFixture(t, "Heaps.java")
	tenth := costOf(t, perfnb, dumpOf(t, jdk, classes, "map", 150_000))
	dump := dumpOf(t, jdk, classes, "map", 1_500_000)
	full := costOf(t, perfnb, dump)
	peer := visualVM(t, dump, "java.util.ArrayList")
	t.Logf("VisualVM takes %.1f s, which is %.1f times as long", peer.seconds, peer.seconds/full.seconds)
	if full.objects != peer.instances+peer.classes {
		t.Errorf("%d objects, and VisualVM has %d", full.objects, peer.instances+peer.classes)
	}
	if peer.seconds < 10*full.seconds {
		t.Error("want at least 10 times")
	}
	if full.bytes > 48*float64(full.objects) {
		t.Error("want at most 48 bytes an object")
	}
	// The allowance is for the processor's caches, which hold more of a small heap.
	growth := float64(full.objects) / float64(tenth.objects)
	t.Logf("%.1f times the objects take %.1f times the time and %.1f times the memory", growth, full.seconds/tenth.seconds, full.bytes/tenth.bytes)
	if full.seconds > 1.5*growth*tenth.seconds || full.bytes > 1.2*growth*tenth.bytes {
		t.Error("want linear growth")
	}
}
