package collect

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
)

// Summarize returns the summary of a tool that states a mean and a standard
// deviation. The deviation is NaN if it is unknown.
func Summarize(mean, deviation float64, samples int) *measure.Summary {
	const confidence = 0.95
	if !textfile.Finite(mean) {
		return nil
	}
	summary := &measure.Summary{Mean: mean, Samples: max(samples, 0)}
	if samples > 1 && deviation >= 0 && textfile.Finite(deviation) {
		t := distuv.StudentsT{Sigma: 1, Nu: float64(min(samples-1, 1e6))}.Quantile((1 + confidence) / 2)
		summary.Error, summary.Confidence = t*deviation/math.Sqrt(float64(samples)), confidence
	}
	return summary
}

// Timed returns the primary series of a tool that states a mean time and a standard deviation.
func Timed(unit string, mean, deviation float64, samples int) measure.Series {
	s := measure.Series{Metric: measure.Metric{Name: "time", Unit: unit, Primary: true}, Summary: Summarize(mean, deviation, samples)}
	if s.Summary == nil {
		s.Processes = Single(mean) // to be counted as lost
	}
	return s
}

// Occurrences numbers the entries of a file that share a name.
type Occurrences map[string]int

// Next counts an entry, and returns the [Key.Setup] that keeps it apart.
func (o Occurrences) Next(name string) map[string]string {
	o[name]++
	return map[string]string{"occurrence": strconv.Itoa(o[name])}
}

// ChoosePrimary gives a row whose file marks no primary metric one: its time or
// throughput, or else its first.
func ChoosePrimary(series []measure.Series) {
	if len(series) == 0 || slices.ContainsFunc(series, func(s measure.Series) bool { return s.Metric.Primary }) {
		return
	}
	first := slices.IndexFunc(series, func(s measure.Series) bool { return s.Metric.Name == "time" || s.Metric.Name == "throughput" })
	name := series[max(first, 0)].Metric.Name
	for i := range series {
		series[i].Metric.Primary = series[i].Metric.Name == name
	}
}

// Single returns a process with one value.
func Single(value float64) []measure.Process { return []measure.Process{{Values: []float64{value}}} }
