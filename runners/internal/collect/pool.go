package collect

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
)

type seriesKey struct {
	row         int
	metric, arm string
}

// narrow is how many of a row's series are searched before the index is used.
const narrow = 32

func (b *Builder) addSeries(index int, s measure.Series) {
	row := &b.set.Rows[index]
	key := seriesKey{index, s.Metric.Name, s.Arm}
	known := (&measure.Row{Series: row.Series[:min(len(row.Series), narrow)]}).Find(key.metric, key.arm)
	if i, ok := b.series[key]; ok {
		known = &row.Series[i]
	}
	if known == nil {
		if len(row.Series) >= narrow {
			b.series[key] = len(row.Series)
		}
		row.Series = append(row.Series, s)
		return
	}
	factor := 1.0
	if s.Metric.Unit != known.Metric.Unit {
		var ok bool
		if factor, ok = measure.Convert(s.Metric.Unit, known.Metric.Unit); !ok {
			b.err = fmt.Errorf("%s has %s in both %q and %q, which cannot be converted; give each its own metric name, or read them apart",
				row.ID, s.Metric.Name, known.Metric.Unit, s.Metric.Unit)
			return
		}
	}
	known.Processes = append(processesOf(known), scaled(processesOf(&s), factor)...)
	known.Metric.Resolution = max(known.Metric.Resolution, s.Metric.Resolution*factor)
	// The tool's own result describes only one of the runs.
	known.Summary = nil
}

// processesOf lets a run that left only its mean count as one process.
func processesOf(s *measure.Series) []measure.Process {
	if len(s.Processes) > 0 {
		return s.Processes
	}
	return []measure.Process{{Values: []float64{s.Summary.Mean}}}
}

func scaled(processes []measure.Process, factor float64) []measure.Process {
	for _, p := range processes {
		for _, values := range [][]float64{p.Values, p.Warmup} {
			for i := range values {
				values[i] *= factor
			}
		}
	}
	return processes
}

// Single returns a process with one value, or none if the value is not finite.
func Single(value float64) []measure.Process {
	if !textfile.Finite(value) {
		return nil
	}
	return []measure.Process{{Values: []float64{value}}}
}
