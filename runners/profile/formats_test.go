package profile

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
)

const (
	script = "web server 71/72 [001] 8.000250:     250000 cpu-clock:u: \n\t    4011a0 decode+0x1c (/srv/web)\n\t    401020 serve+0x8 (/srv/web)\n\n" +
		"web server 71/72 [001] 8.000500:     250000 cpu-clock:u: \n\t    7f10 [unknown] (/usr/lib/libz.so.1)\n\t    401020 serve+0x8 (/srv/web)\n\n"
	flatScript   = "   gzip  9 5.1:   700 cycles:P:   55aa deflate+0x4 (/bin/gzip)\n   gzip  9 5.2:   300 cycles:P:   55bb crc (/bin/gzip)\n"
	sampledScope = `{"shared": {"frames": [{"name": "run"}, {"name": "sort"}]},
		"profiles": [{"type": "sampled", "name": "x", "unit": "none", "samples": [[0, 1], [0]], "weights": [6, 2]}]}`
	eventedScope = `{"shared": {"frames": [{"name": "run"}, {"name": "sort"}]}, "profiles": [{"type": "evented", "unit": "microseconds", "events": [
		{"type": "O", "frame": 0, "at": 0}, {"type": "O", "frame": 1, "at": 1}, {"type": "C", "frame": 1, "at": 4}, {"type": "C", "frame": 0, "at": 4}]}]}`
	heapProfile = `{"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": [
		{"callFrame": {"functionName": "fill", "url": "b.js", "lineNumber": 2, "columnNumber": 4}, "selfSize": 65536, "children": []}]}}`
	chunkedTrace = `{"traceEvents": [{"pid": 1, "tid": 2, "ph": "M", "name": "thread_name", "args": {"name": "ui"}},
		{"pid": 1, "tid": 2, "ts": 1, "ph": "P", "name": "Profile", "id": "0x1", "args": {"data": {"startTime": 0}}},
		{"pid": 1, "tid": 3, "ts": 2, "ph": "P", "name": "ProfileChunk", "id": "0x1", "args": {"data": {"timeDeltas": [5, 5], "cpuProfile": {"samples": [2, 2],
			"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}}, {"id": 2, "parent": 1, "callFrame": {"functionName": "paint"}}]}}}},
		{"pid": 1, "tid": 3, "ts": 3, "ph": "P", "name": "ProfileChunk", "id": "0x1", "args": {"data": {"timeDeltas": [5], "cpuProfile": {"samples": [2]}}}}]}`
	timedTrace = `[{"pid": 1, "tid": 1, "ts": 0, "ph": "B", "name": "task"}, {"pid": 1, "tid": 1, "ts": 1, "dur": 3, "ph": "X", "name": "layout"},
		{"pid": 1, "tid": 1, "ts": 4, "ph": "E"},`
	hermesTrace = `{"traceEvents": [], "samples": [{"tid": 1, "sf": 2}], "stackFrames": {"1": {"name": "run"}, "2": {"name": "sort", "parent": 1}}}`
	heapz       = "--- heapz 1 ---\nformat = java\nresolution = bytes\n  2048 1 @ 0x00000005 0x00000006\n\n" +
		" 0x00000005 shop.Basket.add (Basket.java:7)\n 0x00000006 shop.Basket.main (Basket.java:2)\n"
)

func readText(t *testing.T, text string) *hotspots.Profile {
	t.Helper()
	r, err := Read(t.Context(), writeFile(t, "p", []byte(text)))
	if err != nil {
		t.Fatal(err)
	}
	return r.Profile
}

func hasWarning(warnings []measure.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w measure.Warning) bool { return w.Code == code })
}

func TestOtherProfilersFormats(t *testing.T) {
	whole := `[{"pid": 1, "tid": 1, "ts": 1, "ph": "I", "name": "CpuProfile", "args": {"data": {"cpuProfile": ` + v8 + `}}}]`
	for name, c := range map[string][2]string{
		"perf script":          {script, "cpu web server serve>decode 1 250000 | cpu web server serve>[libz.so.1] 1 250000"},
		"perf without -g":      {flatScript, "cpu gzip deflate 1 700 | cpu gzip crc 1 300"},
		"perf, other binaries": {"app 9 5.1: 7 cycles:\n\t49 [unknown] ([kernel.kallsyms])\n\t4a step+0x4 (bpf_prog_1_step)\n\t4b main+0x1f (./app)\n", "cpu app main>step>[kernel.kallsyms] 1 7"},
		"indexes with a point": {strings.Replace(sampledScope, "[0, 1]", "[0.0, 1.0]", 1), "cpu run>sort 6 0 | cpu run 2 0"},
		"after comments":       {"// From CI.\n# [run 2]\n/* {a} */\n" + sampledScope, "cpu run>sort 6 0 | cpu run 2 0"},
		"speedscope, sampled":  {sampledScope, "cpu run>sort 6 0 | cpu run 2 0"},
		"speedscope, evented":  {eventedScope, "wall run 1 1000 | wall run>sort 1 3000"},
		"V8 heap profile":      {heapProfile, "allocation fill b.js:3:5 1 65536"},
		"trace in chunks":      {chunkedTrace, "cpu ui paint 3 15000 | wall ui paint 3 15000"},
		// Each sample lasts until the next: 1, 2 and 3 µs, and the last one their mean.
		"trace with a whole": {whole, "cpu (anonymous) app.js:1:1>f lib/index.js:12:8 2 3000 | cpu (anonymous) app.js:1:1 1 2000 | " +
			"wall (anonymous) app.js:1:1>f lib/index.js:12:8 2 3000 | wall (idle) 1 3000 | wall (anonymous) app.js:1:1 1 2000"},
		"trace of events":  {timedTrace, "wall task 1 1000 | wall task>layout 1 3000"},
		"trace of samples": {hermesTrace, "cpu run>sort 1 0"},
	} {
		if got := listing(readText(t, c[0])); got != c[1] {
			t.Errorf("%s gives\n%s, want\n%s", name, got, c[1])
		}
	}
	if m := must(must(hotspots.Analyze(readText(t, heapz), hotspots.Options{})).Method("shop.Basket.add")); m.SelfShare.Value != 1 || readText(t, heapz).Count(hotspots.Allocation) != 1 {
		t.Errorf("pprof's legacy format gives %+v", m)
	}
}

func TestATraceThatLostAChunkSaysSo(t *testing.T) {
	p := readText(t, strings.NewReplacer(`"parent": 1`, `"parent": 7`, `"samples": [2]`, `"samples": [8]`).Replace(chunkedTrace))
	if got := listing(p); !strings.HasPrefix(got, "cpu ui (lost)>paint 2 10000 | cpu ui (lost) 1 5000 |") || !hasWarning(p.Warnings, "lost-chunks") {
		t.Errorf("got %s, with the warnings %v", got, p.Warnings)
	}
}

func TestPySpysLinesAreOneFunction(t *testing.T) {
	a := must(hotspots.Analyze(readText(t, "top (job.py:20);sum (job.py:3) 10\ntop (job.py:20);sum (job.py:4) 20\ntop (job.py:21);nap (job.py:9) 10\n"), hotspots.Options{}))
	if sum, top := must(a.Method("sum")), must(a.Method("top")); len(a.Methods) != 3 || sum.Self != 30 || top.Total != 40 {
		t.Errorf("got %+v", a.Methods)
	}
}

func TestPeriodsAreNotSamples(t *testing.T) {
	base, head := readText(t, "a;x 3000000\na;y 2250000\na;z 500000\n"), readText(t, "a;x 2500000\na;y 2750000\na;z 500000\n")
	got := must(hotspots.Compare(base, head, hotspots.Options{}))
	want := must(hotspots.Compare(readText(t, "a;x 12\na;y 9\na;z 2\n"), readText(t, "a;x 10\na;y 11\na;z 2\n"), hotspots.Options{}))
	if base.Count(hotspots.CPU) != 23 || !hasWarning(got.Warnings, "few-samples") {
		t.Errorf("%d samples, and the warnings %v", base.Count(hotspots.CPU), got.Warnings)
	}
	for i, c := range got.Changes {
		if c.Finding != hotspots.Inconclusive || c.Self != want.Changes[i].Self {
			t.Errorf("got %+v, want %+v", c, want.Changes[i])
		}
	}
}

func TestCyclesHaveSharesButNoIntervals(t *testing.T) {
	base, head := readText(t, "a;x 60000011\na;y 39999988\na 1\n"), readText(t, "a;x 50000021\na;y 49999978\na 1\n")
	a := must(hotspots.Analyze(base, hotspots.Options{}))
	if share := must(a.Method("x")).SelfShare; a.Samples != 0 || math.Abs(share.Value-0.6) > 1e-6 || share.Low != 0 || share.High != 1 {
		t.Errorf("%d samples, and x has %+v", a.Samples, share)
	}
	for _, c := range must(hotspots.Compare(base, head, hotspots.Options{})).Changes {
		if c.Finding != hotspots.Inconclusive {
			t.Errorf("%s is %s", c.Name, c.Finding)
		}
	}
}

func TestOraclesOldJFRIsNamed(t *testing.T) {
	_, err := Read(t.Context(), writeFile(t, "p", []byte("FLR\x00\x00\x00\x00\x09"+strings.Repeat("\x00", 64))))
	if err == nil || !strings.Contains(err.Error(), "Oracle JDK") || !strings.Contains(err.Error(), "record with OpenJDK") {
		t.Errorf("got %v", err)
	}
}
