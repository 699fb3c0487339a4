// Package namevalue reads the JSON in which any program can give a value for each name:
// the custom format of github-action-benchmark, and the Bencher Metric Format.
package namevalue

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type entry struct {
	Name, Unit string
	Value      *textfile.Float
	// Better is perfnb's own addition, which both tools ignore.
	Better  string
	measure string // Bencher's
}

// bencherMeasures describes Bencher's built-in measures. Others keep their units on its server.
var bencherMeasures = map[string]entry{
	"latency": {Unit: "ns"}, "throughput": {Unit: "ops/s"}, "build-time": {Unit: "s"},
	"file-size": {Unit: "B", Better: "lower"}, "allocated": {Unit: "B", Better: "lower"}, "instructions": {Unit: "instructions", Better: "lower"},
}

// Parse reads either format. A file is one process, with one value for each name. Its
// ranges and bounds are not used, since neither format says what they mean.
func Parse(data []byte) (*measure.Set, error) {
	source, decode := "Bencher JSON", decodeBencher
	if bytes.HasPrefix(bytes.TrimSpace(charset.Decode(data)), []byte("[")) {
		source, decode = "github-action-benchmark JSON", textfile.JSON[[]entry]
	}
	files, err := decode(data)
	if err != nil {
		return nil, err
	}
	b := collect.New(source)
	for _, entries := range files {
		for i, e := range entries {
			// People type these files too.
			if entries[i].Name = strings.TrimSpace(strings.ReplaceAll(e.Name, "\u00a0", " ")); entries[i].Name == "" || e.Value == nil {
				return nil, fmt.Errorf(`entry %d (%q) lacks a "name" or a number for its "value"; give it both`, i+1, textfile.Excerpt(e.Name))
			} else if e.Better != "" && !direction.Set(new(measure.Metric), e.Better) {
				return nil, fmt.Errorf(`entry %d (%q) has %q for "better"; write %s`, i+1, textfile.Excerpt(e.Name), textfile.Excerpt(e.Better), direction.Words)
			}
		}
		for _, same := range lists.Group(entries, func(e entry) string { return e.Name }) {
			add(b, same)
		}
	}
	return b.Set()
}

func decodeBencher(data []byte) ([][]entry, error) {
	files, err := textfile.JSON[map[string]map[string]entry](data)
	return lists.Map(files, func(file map[string]map[string]entry) (entries []entry) {
		for _, name := range slices.Sorted(maps.Keys(file)) {
			for _, title := range slices.Sorted(maps.Keys(file[name])) {
				slug := strings.ReplaceAll(strings.ToLower(title), " ", "-")
				e, known := file[name][title], bencherMeasures[slug]
				entries = append(entries, entry{Name: name, Unit: known.Unit, Value: e.Value, Better: cmp.Or(e.Better, known.Better), measure: slug})
			}
		}
		return entries
	}), err
}

// add takes the entries of one name.
func add(b *collect.Builder, entries []entry) {
	all := lists.Map(entries, func(e entry) measure.Series {
		m := collect.Metric(e.Name, collect.Unit(e.Unit))
		if e.measure != "latency" {
			m.Name = cmp.Or(e.measure, m.Name)
		}
		direction.Set(&m, e.Better)
		return measure.Series{Metric: m, Processes: collect.Single(e.Value.Value())}
	})
	collect.ChoosePrimary(all)
	occurrences := collect.Occurrences{}
	for _, s := range all {
		b.Add(collect.Key{ID: measure.ID{Name: entries[0].Name}, Setup: occurrences.Next(s.Metric.Name)}, s)
	}
}
