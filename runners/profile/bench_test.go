//go:build bench

package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/process"
)

func buildPerfnb(t *testing.T) string {
	perfnb := filepath.Join(scratch, "perfnb")
	must(process.Run(t.Context(), process.Command{Args: []string{"go", "build", "-o", perfnb, "./cmd/perfnb"}, Dir: testenv.Root()}))
	return perfnb
}

// chunksOf records a command on JDK 25, and returns the file and its number of samples.
func chunksOf(t *testing.T, args ...string) ([]byte, int64) {
	dir := t.TempDir()
	r := must(Command(t.Context(), Options{Period: time.Millisecond, Keep: dir}, java(t, findJDK(t, "25"), args...)))
	return must(os.ReadFile(must(profilesIn(dir))[0])), r.Profile.Count(hotspots.CPU)
}

func TestTargetProfileIsFiveTimesAsFastAsJFRView(t *testing.T) {
	perfnb, jdk := buildPerfnb(t), findJDK(t, "25")
	// The file is one whole recording. Copies of a short one would be no test,
	// because the JDK does not parse a constant that the chunk before had.
	file := os.Getenv("PERFNB_BENCH_JFR")
	if file == "" {
		data, _ := chunksOf(t, "Compile", "300", "testdata/Work.java", t.TempDir())
		file = writeFile(t, "large.jfr", data)
	}

	var ours, theirs []float64
	var view bytes.Buffer
	for range 5 {
		view.Reset()
		theirs = append(theirs, must(process.Run(t.Context(), process.Command{
			Args: []string{jdk.Tool("jfr"), "-J-Duser.language=en", "view", "--width", "160", "hot-methods", file}, Stdout: &view,
		})).Wall.Seconds())
		ours = append(ours, must(process.Run(t.Context(), process.Command{Args: []string{perfnb, "profile", file}})).Wall.Seconds())
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	var a hotspots.Analysis
	must(0, json.Unmarshal(must(process.Output(t.Context(), process.Command{Args: []string{perfnb, "profile", file, "--json"}})), &a))
	t.Logf("%d samples in %d MB: %.2f s, and jfr view takes %.2f s, which is %.1f times as long", a.Samples, must(os.Stat(file)).Size()/1e6, ours[2], theirs[2], theirs[2]/ours[2])
	// The JDK lists inlined methods by themselves.
	listed := slices.ContainsFunc(append(a.Methods[0].Inlined, a.Methods[0].Name), func(name string) bool { return strings.Contains(view.String(), name) })
	if want := summary(t, jdk, file)["jdk.ExecutionSample"]; a.Samples != want || !listed {
		t.Errorf("the hottest method is %s; jfr summary has %d samples, and jfr view gives\n%s", a.Methods[0].Name, want, &view)
	}
	if theirs[2] < 5*ours[2] {
		t.Error("want at least 5 times")
	}
}

func TestTargetProfileOfAMillionDeepSamplesTakesBoundedMemory(t *testing.T) {
	const samples, depth, limit = 1_000_000, 1000, 512 << 20
	perfnb := buildPerfnb(t)
	chunk, inChunk := chunksOf(t, "Work", "1500", "1", fmt.Sprint(depth))
	// Each of a thousand stacks leaves the common path at a depth of its own.
	var folded bytes.Buffer
	for stack := range depth {
		for frame := range depth {
			fmt.Fprintf(&folded, "%c%d;", "ab"[min(1, max(0, frame-stack))], frame%50)
		}
		fmt.Fprintln(&folded, "leaf 1")
	}
	for name, input := range map[string]struct {
		data    []byte
		samples int64
	}{"JFR": {chunk, inChunk}, "collapsed stacks": {folded.Bytes(), depth}} {
		var copies []io.Reader
		for n := int64(0); n < samples; n += input.samples {
			copies = append(copies, bytes.NewReader(input.data))
		}
		var output bytes.Buffer
		usage := must(process.Measure(t.Context(), process.Command{Args: []string{perfnb, "profile", "--json", "-"}, Stdin: io.MultiReader(copies...), Stdout: &output}, false))
		var a hotspots.Analysis
		must(0, json.Unmarshal(output.Bytes(), &a))
		t.Logf("%s: %d samples in %d MB take %.1f s and %d MB of memory", name, a.Samples, len(copies)*len(input.data)/1e6, usage.Wall.Seconds(), usage.PeakMemory/1e6)
		if a.Samples != int64(len(copies))*input.samples || a.Truncated > 0 || usage.PeakMemory > limit {
			t.Errorf("%s: want every sample whole, in at most %d MiB", name, limit>>20)
		}
	}
}
