package command

import (
	"testing"

	"github.com/perfnb/perfnb/internal/journal"
)

// FuzzMetric checks that any --metric and any output give an error, or readings that can be stored.
func FuzzMetric(f *testing.F) {
	f.Add(`latency=took (\S+) (\w+)`, "took 900 us\ntook 1,100.5 ms\n")
	f.Add(`speed:Mbit/s:higher=(.+)`, "1e3\n12.5")
	f.Add(`rate=(\S+) (\S+)`, "3 MiB/s 4 GB/s")
	f.Fuzz(func(t *testing.T, flag, output string) {
		m, err := parseMetric(flag)
		if err != nil {
			return
		}
		figures, err := compileMetrics([]Metric{m})
		if err != nil {
			return
		}
		if readings, err := readFigures(figures, []byte(output)); err == nil {
			if err := journal.CheckReadings(readings); err != nil {
				t.Error(err)
			}
		}
	})
}
