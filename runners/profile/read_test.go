package profile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pprofile "github.com/google/pprof/profile"
	"golang.org/x/text/encoding/unicode"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/formats"
	"github.com/perfnb/perfnb/internal/testenv"
)

// listing writes out each sample of a profile.
func listing(p *hotspots.Profile) string {
	var lines []string
	for s := range p.Samples() {
		var names []string
		for _, f := range p.Frames(s.Stack) {
			names = append(names, strings.TrimSpace(f.Name+" "+f.Overload))
		}
		if s.Truncated {
			names = slices.Insert(names, 0, "…")
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(s.Kind, s.Thread, strings.Join(names, ">"), s.Class, s.Count, s.Weight)), " "))
	}
	return strings.Join(lines, " | ")
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

func pprofOf(value int64, types ...string) string {
	p := &pprofile.Profile{Sample: []*pprofile.Sample{{}}}
	for _, t := range types {
		name, unit, _ := strings.Cut(t, "/")
		p.SampleType, p.Sample[0].Value = append(p.SampleType, &pprofile.ValueType{Type: name, Unit: unit}), append(p.Sample[0].Value, value)
	}
	var out bytes.Buffer
	must(0, p.WriteUncompressed(&out))
	return out.String()
}

const (
	folded = "main;größe 3\nmain;größer;x 2\nmain 1\nmain;größe 4\n"
	v8     = `{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2, 4]},
		{"id": 2, "callFrame": {"functionName": "", "url": "file:///src/app.js", "lineNumber": 0}, "children": [3]},
		{"id": 3, "callFrame": {"functionName": "f", "url": "file:///src/node_modules/lib/index.js", "lineNumber": 11, "columnNumber": 7}},
		{"id": 4, "callFrame": {"functionName": "(idle)"}}],
		"samples": [3, 3, 4, 2], "timeDeltas": [900, 1, 2, 3]}`
)

func TestReadTellsFormatsByContent(t *testing.T) {
	const stacks = "cpu main>größe 7 0 | cpu main>größer>x 2 0 | cpu main 1 0"
	const nodes = "cpu (anonymous) app.js:1:1 1 2000 | cpu (anonymous) app.js:1:1>f lib/index.js:12:8 2 4000 | " +
		"wall (anonymous) app.js:1:1 1 2000 | wall (anonymous) app.js:1:1>f lib/index.js:12:8 2 4000 | wall (idle) 1 2000"
	utf16 := func(text string) string {
		return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	}
	for name, c := range map[string][2]string{
		"collapsed":     {folded, stacks},
		"gzip":          {zipped(folded), stacks},
		"Windows":       {"\uFEFF" + strings.ReplaceAll(folded, "\n", " \r\n"), stacks},
		"CR":            {strings.ReplaceAll(folded, "\n", "\r"), stacks},
		"UTF-16":        {utf16(folded), stacks},
		"Latin-1":       {strings.ReplaceAll(folded, "öß", "\xf6\xdf"), stacks},
		"comments":      {"# recorded 2 of 3\n\n" + strings.ReplaceAll(folded, " ", "\t"), stacks},
		"spaces":        {"<module> (a.py:1);operator new(unsigned long) 5.0", "cpu <module> a.py>operator new(unsigned long) 5 0"},
		"Go":            {"net/http.(*Server).Serve;net/http.Get 1", "cpu net/http.(*Server).Serve>net/http.Get 1 0"},
		"annotations":   {"[GC Thread#1 tid=7];java/util/Map.get_[j] 1\n[GC Thread#1 tid=8];java/util/Map.get_[i] 2", "cpu GC Thread#1 java.util.Map.get 1 0 | cpu GC Thread#1 java.util.Map.get 2 0"},
		"V8":            {v8, nodes},
		"V8 in UTF-16":  {utf16(v8), nodes},
		"V8, answer":    {`{"profile": ` + v8 + "}", nodes},
		"V8, old":       {`{"head": {"functionName": "(root)", "children": [{"functionName": "f", "hitCount": 4}]}, "startTime": 1, "endTime": 2}`, "cpu f 4 1000000000 | wall f 4 1000000000"},
		"pprof":         {pprofOf(3, "samples/count", "cpu/microseconds"), "cpu 3 3000"},
		"pprof, wall":   {zipped(zipped(pprofOf(3, "samples/count", "time/nanoseconds"))), "wall 3 3"},
		"pprof, counts": {pprofOf(3, "samples/count", "cycles/count"), "cpu 3 0"},
	} {
		if r, err := Read(t.Context(), writeFile(t, "misnamed.jfr", []byte(c[0]))); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := listing(r.Profile); got != c[1] {
			t.Errorf("%s gives\n%s, want\n%s", name, got, c[1])
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	long := zipped(strings.Repeat(folded, 10_000))
	for text, want := range map[string]string{
		"":                                   "the file is empty",
		"a;b 1\na;c\n":                       `line 2: "a;c" does not end in a whole number`,
		"a;b 1.5\n":                          "line 1",
		"a;b -1\n":                           "line 1",
		"a;b 1 2\na;c 3 4\n":                 "two counts",
		"a;b 0\n":                            "no CPU, wall or allocation samples",
		long[:len(long)-20]:                  "cut short",
		"PERFILE2\x00":                       "perf script",
		"<!DOCTYPE html>":                    "web page",
		`[{"benchmark": "a"}]`:               "JSON",
		`{"results": []}`:                    "not a known profile",
		v8[:200]:                             "truncated",
		"\x01\x02\x03":                       "not a whole pprof profile",
		pprofOf(1, "goroutine/count"):        "only goroutine (count)",
		pprofOf(1<<40, "cpu/seconds"):        "too large",
		pprofOf(-1, "cpu/nanoseconds"):       "negative values",
		strings.Replace(v8, "[3,", "[9,", 1): "sample 1 is of node 9",
	} {
		path := writeFile(t, "p", []byte(text))
		if _, err := Read(t.Context(), path); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %s", text, err, want)
		}
	}
}

func TestAFolderIsTheProcessesInIt(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.folded": "f 1", "b.collapsed.gz": zipped("f 2"), "idle.folded": "f 0", "notes.md": "hello"} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if p := must(Read(t.Context(), dir)).Profile; len(p.Processes) != 2 || listing(p) != "cpu f 1 0 | cpu f 2 0" {
		t.Errorf("%d processes: %s", len(p.Processes), listing(p))
	}
}

func TestAWorkerThatWasNeverIdleHasWallTimeToo(t *testing.T) {
	busy := writeFile(t, "worker.cpuprofile", []byte(strings.Replace(v8, "[3, 3, 4, 2]", "[3, 3, 3, 3]", 1)))
	if alone := must(hotspots.Analyze(must(Read(t.Context(), busy)).Profile, hotspots.Options{})); len(alone.Others) != 0 {
		t.Errorf("its samples are shown again as %s", alone.Others[0].Kind)
	}
	both := must(hotspots.Analyze(must(Read(t.Context(), busy, writeFile(t, "main.cpuprofile", []byte(v8)))).Profile, hotspots.Options{}))
	if both.Samples != 7 || len(both.Others) != 1 || both.Others[0].Samples != 8 {
		t.Errorf("%d CPU samples, beside %+v", both.Samples, both.Others)
	}
}

func TestWrittenProfilesAreReadBack(t *testing.T) {
	p := hotspots.New("p")
	p.Processes = []hotspots.Process{{Operations: 12.5, Duration: 7}, {Operations: 3e9}}
	p.Warnings = []measure.Warning{{Code: "doubt", Message: `It "may" be.`}}
	outer := p.Push(0, p.Intern(hotspots.Frame{Name: "A.f", Overload: "(int, long)", Line: 3}))
	inner := p.Push(outer, p.Intern(hotspots.Frame{Name: "g;h"}))
	p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: inner, Thread: "one", Count: 2, Weight: 20})
	p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: outer, Thread: "two", Truncated: true, Process: 1, Count: 3, Weight: 30})
	p.Add(hotspots.Sample{Kind: hotspots.Wall, Stack: outer, Count: 4, Weight: 80})
	p.Add(hotspots.Sample{Kind: hotspots.Allocation, Stack: inner, Class: "int[]", Count: 5, Weight: 1000, Spread: 1.5})
	again := func(name string) *hotspots.Profile {
		path := filepath.Join(t.TempDir(), name)
		must(0, formats.Write(path, p, ""))
		return must(Read(t.Context(), path)).Profile
	}
	whole := func(p *hotspots.Profile) []any {
		return []any{listing(p), slices.Collect(p.Samples()), p.Frames(inner), p.Processes, p.Warnings}
	}
	if diff := cmp.Diff(whole(p), whole(again("p.pprof"))); diff != "" {
		t.Error(diff)
	}
	if got, want := listing(again("p.collapsed")), "cpu one A.f>g,h 2 0 | cpu two …>A.f 3 0"; got != want {
		t.Errorf("collapsed stacks give %s, want %s", got, want)
	}
}

func TestTheSampleOfNode10IsRead(t *testing.T) {
	a := must(hotspots.Analyze(must(Read(t.Context(), testenv.Shared(t, "samples/profiles"))).Profile, hotspots.Options{}))
	if d, b := must(a.Method("d")), must(a.Method("b")); a.Samples != 29 || d.Self != 28 || b.Self != 0 || b.Total != 14 {
		t.Errorf("%d samples; d is %+v and b is %+v", a.Samples, d, b)
	}
}
