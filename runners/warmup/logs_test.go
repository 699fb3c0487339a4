package warmup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// expect checks that events hold the wanted ones, whose times are in milliseconds.
func expect(t *testing.T, events []measure.Event, wanted ...string) {
	t.Helper()
	var lines []string
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%.3f %s %s: %s", 1000*e.At, e.Kind, e.Name, e.Detail))
	}
	for _, want := range wanted {
		if !slices.Contains(lines, want) {
			t.Errorf("no %q in\n%s", want, strings.Join(lines, "\n"))
		}
	}
}

func TestRecordedHotSpotLogs(t *testing.T) {
	expect(t, parseHotSpot(fixture(t, "jdk17.log"), 2009036000000),
		"0.180 compiling Workload::mix: id 7, tier 2",
		"1.278 not entrant Workload::mix: id 7, tier 2",
		"1.293 installed Workload::mix: id 8, tier 4",
		"8.135 compiling Workload::batch: id 9, tier 3, OSR at 5",
		"13.851 installed Workload::batch: id 11, tier 4, OSR at 5")
	expect(t, parseHotSpot(fixture(t, "jdk25.log"), 2009532000000),
		"1.137 installed Workload::mix: id 9, tier 3",
		"41.504 not entrant Workload::batch: id 11, tier 3, OSR at 5, OSR invalidation of lower level")
	expect(t, parseHotSpot(fixture(t, "jdk17-c2-only.log"), 2010192000000),
		"0.080 compiling Workload::mix: id 2, tier 4",
		"35.277 installed Workload::batch: id 3, tier 4, OSR at 5")
	for _, name := range []string{"jdk17.log", "jdk25.log", "jdk17-c2-only.log"} {
		log := fixture(t, name)
		want := strings.Count(log, "\n") - strings.Count(log, "(native)")
		if got := len(parseHotSpot(log, 0)); got != want {
			t.Errorf("%s: %d events from %d lines", name, got, want)
		}
	}
}

func FuzzCompilerLogs(f *testing.F) {
	f.Add(fixture(f, "jdk25.log"), "")
	f.Add(fixture(f, "node20.log"), fixture(f, "node20-trace.txt"))
	f.Fuzz(func(t *testing.T, log, trace string) {
		events, _ := parseV8(log, trace, []int64{2011056496271, 2011056513142, 2011056527589}, 2011056611216)
		// The store keeps them as JSON, which has no NaN.
		if _, err := json.Marshal(append(events, parseHotSpot(log, 0)...)); err != nil {
			t.Error(err)
		}
	})
}

func TestRecordedV8Log(t *testing.T) {
	// The closest tie puts the first batch at 303,292.6 µs on the log's clock.
	ties := []int64{2011056496271, 2011056513142, 2011056527589}
	events, watched := parseV8(fixture(t, "node20.log"), fixture(t, "node20-trace.txt"), ties, 2011056611216)
	if !watched || len(events) != 12 {
		t.Errorf("%d events, watched %v", len(events), watched)
	}
	expect(t, events,
		"3.690 installed batch: Sparkplug",
		"13.366 marked add: for TurboFan, small function, at this time or earlier",
		"14.057 installed add: TurboFan",
		"16.778 installed batch: TurboFan, OSR",
		"17.487 deoptimised batch: deopt-eager, not a Smi")
	if _, watched := parseV8("", "", ties, 0); watched {
		t.Error("an empty log counts as watched")
	}
}
