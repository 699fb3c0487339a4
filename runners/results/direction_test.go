package results_test

import (
	"fmt"
	"testing"

	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/longform"
)

func TestOnlyAPlainUnitGivesADirection(t *testing.T) {
	entry := func(name, unit string) string {
		return fmt.Sprintf(`[{"name": %q, "unit": %q, "value": 2}]`, name, unit)
	}
	for text, want := range map[string]string{
		entry("a", "ms"): "lower", entry("a", "ns/iter"): "lower", entry("a", "allocs/op"): "lower",
		entry("a", "ops/sec"): "higher", entry("alloc small", "ops/s"): "higher", entry("copy", "MB/s"): "higher", entry("a", "queries/s"): "higher",
		entry("a", "MB"): "unknown", entry("a", "Percent"): "unknown", entry("a", "hits/op"): "unknown", entry("a", ""): "unknown",
		entry("a", "errors/s"): "unknown", entry("allocation rate", "MB/s"): "unknown",
		`[{"name": "a", "unit": "MB", "value": 2, "better": "Higher"}]`: "higher",
		`{"a": {"file-size": {"value": 2}}}`:                            "lower",
		`{"a": {"Max Bytes": {"value": 2}}}`:                            "unknown",
		"name,value,unit\na,2,MB\n":                                     "lower",
		"name,value,unit\na,2,failures/s\n":                             "unknown",
		"name,score\na,2\n":                                             "unknown",
	} {
		set := read(t, save(t, text))
		// A direction outlasts the export, or a size would come back as a cost.
		for _, path := range []string{save(t, text), save(t, written(t, longform.Write, set)), save(t, written(t, gotext.Write, set))} {
			if got := direction.Of(read(t, path).Rows[0].Series[0].Metric); got != want {
				t.Errorf("%s gives %s, want %s", contents(t, path), got, want)
			}
		}
	}
}
