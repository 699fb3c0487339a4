package jmhresult_test

import (
	"fmt"
	"testing"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners/formats/jmhcsv"
)

// table reads the allocation of a benchmark from a table, with or without its rate.
// JMH adds 6,000 bytes to each iteration of a second.
func table(t *testing.T, micros, allocated float64, withRate bool) *measure.Series {
	t.Helper()
	bytes := allocated + 6000*micros/1e6
	text := "Benchmark,Mode,Threads,Samples,Score,Score Error (99.9%),Unit\n"
	line := func(label string, score float64, unit string) {
		text += fmt.Sprintf("a.b%s,avgt,1,25,%f,%f,%s\n", label, score, score/100, unit)
	}
	line("", micros, "us/op")
	if withRate {
		line(":gc.alloc.rate", bytes/micros*1e6/(1<<20), "MB/sec")
	}
	line(":gc.alloc.rate.norm", bytes, "B/op")
	set, err := jmhcsv.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return set.Rows[0].Find("gc.alloc.rate.norm", set.Arms[0].Name)
}

func TestATableShowsNoFindingForJMHsOwnAllocation(t *testing.T) {
	for _, c := range []struct {
		micros, base, head float64
		want               report.Finding
	}{
		{1000, 0, 0, report.Unclear},
		{1000, 24, 24, report.Unclear},
		{1000, 1e5, 2e5, report.Slower},
		{0.1, 16, 32, report.Slower},
		{0.1, 0, 0, report.Same},
	} {
		for _, withRate := range []bool{true, false} {
			// Head takes five times as long, so JMH's share is five times as large.
			estimate, err := compare.Ratio(table(t, c.micros, c.base, withRate), table(t, 5*c.micros, c.head, withRate), nil)
			if got := estimate.Row(measure.ID{}, 0.05, 0.05, 1).Finding; err != nil || got != c.want {
				t.Errorf("%+v, rate given %v: got %v, %v", c, withRate, got, err)
			}
		}
	}
}
