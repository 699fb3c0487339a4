package gctrace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not mention %q", err, part)
		}
	}
}

func findJDK(t *testing.T) *jvm.JDK {
	testenv.Need(t, "javac")
	return must(jvm.Find(t.Context(), ""))
}

// compileFixture compiles one file of testdata, and returns its folder of classes.
func compileFixture(t *testing.T, name string, classpath ...string) string {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, dir, name, must(os.ReadFile(filepath.Join("testdata", name))))
	if err := jvmtool.Compile(t.Context(), findJDK(t), jvmtool.Compilation{
		Sources: os.DirFS(dir), Out: dir, Classpath: classpath, Flags: []string{"-Xlint:all", "-Werror"},
	}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// dumpOf has a JVM dump one of the heaps of testdata/Heaps.java.
func dumpOf(t *testing.T, jdk *jvm.JDK, classes, heap string, size int, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), heap+".hprof")
	args := slices.Concat([]string{jdk.Tool("java"), "-Xms1g"}, flags, []string{"-cp", classes, "Heaps", heap, strconv.Itoa(size), path})
	must(process.Run(t.Context(), process.Command{Args: args}))
	return path
}

func writeFile(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return b.Bytes()
}

func summarize(t *testing.T, path string, tracers ...int) *heapshape.Summary {
	t.Helper()
	run, err := Files(t.Context(), heapshape.Options{Tracers: tracers}, path)
	if err != nil {
		t.Fatal(err)
	}
	return run.Summary()
}

func TestAListOfFourMillionNodesIsBlamed(t *testing.T) {
	const nodes = 4_194_304
	s := summarize(t, dumpOf(t, findJDK(t), compileFixture(t, "Heaps.java"), "list", nodes, "-XX:+UseSerialGC"), 4, 64, 1024)
	// An independent reader gave these. The JVM's own objects move them a little.
	for n, want := range map[int]float64{4: 25.1, 64: 1.57, 1024: 0.10} {
		if math.Abs(s.Worst[n]/want-1) > 0.025 {
			t.Errorf("ITU on %d tracers is %v, want about %v", n, s.Worst[n], want)
		}
	}
	c := s.Culprits[0]
	if c.Class != "Heaps$Node" || c.Field != "next" || c.Share < 99.9 || c.Chain != nodes-1 || c.Path[len(c.Path)-2] != "class Heaps.head" {
		t.Errorf("culprit %+v", c)
	}
	t.Logf("depth %d, ITU %v", s.Depth, s.Worst)
}

func TestDumpsOfEachJDKAndCollectorAreRead(t *testing.T) {
	classes := compileFixture(t, "Heaps.java")
	for _, jdk := range jvm.All(t.Context()) {
		if jdk.Major < findJDK(t).Major {
			continue
		}
		// ZGC writes objects in the order of a traversal, not of their addresses.
		for _, collector := range []string{"-XX:+UseG1GC", "-XX:+UseZGC"} {
			g := must(readGraph(t.Context(), dumpOf(t, jdk, classes, "list", 5000, collector)))
			counts := map[string]int{}
			for _, typ := range g.Type {
				counts[g.TypeNames[typ]]++
			}
			shape := must(heapshape.Analyze(g, heapshape.Options{}))
			if counts["Heaps$Node"] != 5000 || counts["Heaps$Weakly"] != 1 || counts["class Heaps"] != 1 || shape.Culprits[0].Chain != 4999 {
				t.Errorf("%v %s: %d nodes, culprit %+v", jdk, collector, counts["Heaps$Node"], shape.Culprits[0])
			}
			weakly := slices.IndexFunc(g.Type, func(typ uint32) bool { return g.TypeNames[typ] == "Heaps$Weakly" })
			if !slices.Contains(g.Refs, uint32(weakly)) {
				t.Errorf("%v %s: a weak referent is not referred to", jdk, collector)
			}
			if collector == "-XX:+UseG1GC" && (counts["Heaps$Dead"] != 1 || shape.Live >= shape.Objects) {
				t.Errorf("%v: dead objects were not kept", jdk)
			}
		}
	}
}

func TestADumpIsReadPackedAndRefusedWhenDamaged(t *testing.T) {
	path := dumpOf(t, findJDK(t), compileFixture(t, "Heaps.java"), "list", 100)
	data, dir, want := must(os.ReadFile(path)), t.TempDir(), summarize(t, path)
	// A JVM gzips a dump in many members.
	packed := slices.Concat(gzipped(data[:1000]), gzipped(data[1000:]))
	if got := summarize(t, writeFile(t, dir, "packed", packed)); !cmp.Equal(got.Levels, want.Levels) || got.Objects != want.Objects {
		t.Errorf("packed, the dump has %d objects, not %d", got.Objects, want.Objects)
	}
	if !bytes.Contains(data, []byte("correct horse")) || bytes.Contains(must(json.Marshal(want)), []byte("horse")) {
		t.Error("the password must be in the dump and not in the summary")
	}
	flipped := slices.Clone(packed)
	flipped[len(flipped)-6] ^= 0xFF
	for message, content := range map[string][]byte{
		"the dump is truncated":      data[:len(data)/2],
		"the gzip file is truncated": packed[:len(packed)/2],
		"the gzip file is corrupt":   flipped,
		"the file is empty":          nil,
		"neither an HPROF dump":      gzipped([]byte("hello")),
	} {
		_, err := readGraph(t.Context(), writeFile(t, dir, "damaged.hprof", content))
		wantError(t, err, "damaged.hprof: ", message)
	}
	_, err := readGraph(t.Context(), dir)
	wantError(t, err, "folder")
}

func TestASnapshotFromNodeIsReadHoweverItWasSaved(t *testing.T) {
	dir := t.TempDir()
	must(process.Run(t.Context(), process.Command{Dir: dir, Args: []string{testenv.Need(t, "node"), "-e", `
		class Link { constructor(next) { this.next = next } }
		let head = null
		for (let i = 0; i < 20000; i++) head = new Link(head)
		globalThis.sessions = {hunter2: head}
		head = null
		require("v8").writeHeapSnapshot("node.heapsnapshot")`}}))
	path := filepath.Join(dir, "node.heapsnapshot")
	data, want := must(os.ReadFile(path)), summarize(t, path)
	var header struct {
		Snapshot struct {
			NodeCount int `json:"node_count"`
		}
	}
	must(0, json.Unmarshal(data, &header))
	if c := want.Culprits[0]; want.Objects != header.Snapshot.NodeCount || want.Depth < 20000 || c.Class != "Link" || c.Field != "next" {
		t.Errorf("%d of %d objects, depth %d, culprit %+v", want.Objects, header.Snapshot.NodeCount, want.Depth, c)
	}
	if bytes.Contains(must(json.Marshal(want)), []byte("hunter2")) {
		t.Errorf("a dictionary's key is in the summary: %q", want.Culprits[0].Path)
	}
	for name, content := range map[string][]byte{
		"gzip":   gzipped(data),
		"mark":   slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))),
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)),
	} {
		if got := summarize(t, writeFile(t, dir, name, content)); !cmp.Equal(got.Culprits, want.Culprits) || got.Live != want.Live {
			t.Errorf("%s: %d live objects, want %d", name, got.Live, want.Live)
		}
	}
}

func TestASurveySurvivesJSONAndIsSetBesideTheSlides(t *testing.T) {
	options := heapshape.Options{Shortcuts: heapshape.DefaultShortcuts(), Speculation: heapshape.DefaultSpeculation()}
	survey := heapshape.Survey{{Name: "pmd", Options: options, Snapshots: []*heapshape.Shape{must(heapshape.Analyze(heapshape.Lists(1, 500), options))}}}
	var loaded heapshape.Survey
	must(0, json.Unmarshal(must(json.Marshal(survey)), &loaded))
	if diff := cmp.Diff(survey, loaded); diff != "" {
		t.Error(diff)
	}
	if row := Published(survey).Table.Rows[0]; row[1].Text != "499" || row[2].Text != "18,482" || row[4].Text != "5,874" || row[7].Text != "lower" {
		t.Errorf("row %+v", row)
	}
}
