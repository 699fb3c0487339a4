package profile

import (
	"bytes"
	"testing"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/formats/collapsed"
	"github.com/perfnb/perfnb/internal/formats/cpuprofile"
	"github.com/perfnb/perfnb/internal/formats/jfr"
	"github.com/perfnb/perfnb/internal/formats/perfscript"
	"github.com/perfnb/perfnb/internal/formats/pprof"
	"github.com/perfnb/perfnb/internal/formats/speedscope"
	"github.com/perfnb/perfnb/internal/textfile"
)

// fuzz checks that a parser gives an error, or a profile that can be saved and shown.
func fuzz(f *testing.F, parse func([]byte) (*hotspots.Profile, error), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := parse(data)
		if err != nil || len(p.Kinds()) == 0 {
			return
		}
		var written bytes.Buffer
		must(0, pprof.Write(&written, p))
		again := must(pprof.Parse(written.Bytes()))
		for _, kind := range p.Kinds() {
			if again.Count(kind) != p.Count(kind) {
				t.Errorf("%d %s samples became %d", p.Count(kind), kind, again.Count(kind))
			}
		}
		if a, err := hotspots.Analyze(p, hotspots.Options{}); err == nil {
			a.Blocks()
		}
	})
}

func profileOf(r *jfr.Recording, err error) (*hotspots.Profile, error) {
	if err != nil {
		return nil, err
	}
	return r.Profile, nil
}

// FuzzRead covers detection and decompression.
func FuzzRead(f *testing.F) {
	fuzz(f, func(data []byte) (*hotspots.Profile, error) { return profileOf(decode(bytes.NewReader(data))) },
		folded, v8, zipped(folded), script, sampledScope, chunkedTrace, heapProfile, "FLR\x00",
		flatScript, eventedScope, timedTrace, hermesTrace, heapz, pprofOf(3, "samples/count", "cpu/microseconds"), "a;b 2000000\na (a.py:1) 3000000\n")
}

func FuzzJFR(f *testing.F) {
	fuzz(f, func(data []byte) (*hotspots.Profile, error) { return profileOf(jfr.Read(bytes.NewReader(data))) },
		string(must(textfile.Read("testdata/work.jfr.gz", nil))))
}

func FuzzCollapsed(f *testing.F) {
	fuzz(f, func(data []byte) (*hotspots.Profile, error) { return collapsed.Read(bytes.NewReader(data)) },
		folded, "a;b 2000000\na (a.py:1) 3000000\n", "[t tid=1];[truncated];java/util/Map.get_[j] 1\n")
}

func FuzzPerfScript(f *testing.F) {
	fuzz(f, func(data []byte) (*hotspots.Profile, error) { return perfscript.Read(bytes.NewReader(data)) }, script, flatScript)
}

func FuzzSpeedscope(f *testing.F)  { fuzz(f, speedscope.Parse, sampledScope, eventedScope) }
func FuzzCPUProfile(f *testing.F)  { fuzz(f, cpuprofile.Parse, v8) }
func FuzzHeapProfile(f *testing.F) { fuzz(f, cpuprofile.ParseHeap, heapProfile) }
func FuzzTrace(f *testing.F)       { fuzz(f, cpuprofile.ParseTrace, chunkedTrace, timedTrace, hermesTrace) }

func FuzzPprof(f *testing.F) {
	fuzz(f, pprof.Parse, pprofOf(3, "alloc_objects/count", "alloc_space/bytes"), pprofOf(3, "samples/count", "cpu/microseconds"), heapz)
}
