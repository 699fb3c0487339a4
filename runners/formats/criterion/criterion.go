// Package criterion reads the samples that Criterion.rs saves under
// target/criterion.
package criterion

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/resultpath"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

const (
	source     = "Criterion"
	sampleFile = "sample.json"
)

// sample holds, for each sample, a count of iterations and their total nanoseconds.
type sample struct{ Iters, Times []textfile.Float }

// Parse reads one sample.json, which does not hold its benchmark's name. The
// samples are one process, weighed as in Criterion's slope.
func Parse(data []byte) (*measure.Set, error) {
	b := collect.New(source)
	if err := add(b, collect.Key{ID: measure.ID{Name: "benchmark"}}, data); err != nil {
		return nil, err
	}
	return b.Set()
}

// Read reads every benchmark under a folder: target/criterion, a part of it, or
// one baseline of one benchmark. The baseline is a name given to
// --save-baseline, or empty for the last run.
func Read(dir, baseline string) (*measure.Set, error) {
	folders, err := find(dir, baseline)
	if err != nil {
		return nil, err
	}
	b := collect.New(source)
	occurrences := map[string]string{}
	for _, folder := range folders {
		key := identify(dir, folder)
		name := key.Name
		if other, ok := occurrences[name]; ok {
			return nil, fmt.Errorf("%s is in both %s and %s; name one target/criterion folder", name, other, folder)
		}
		occurrences[name] = folder
		path := filepath.Join(folder, sampleFile)
		data, err := textfile.Read(path, nil)
		if err == nil {
			err = add(b, key, data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return b.Set()
}

func find(dir, baseline string) ([]string, error) {
	if _, err := os.Stat(filepath.Join(dir, sampleFile)); err == nil && baseline == "" {
		return []string{dir}, nil
	}
	baseline = cmp.Or(baseline, "new") // where Criterion keeps the last run
	baselines := map[string][]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == sampleFile {
			folder := filepath.Join(dir, filepath.Dir(path))
			baselines[filepath.Base(folder)] = append(baselines[filepath.Base(folder)], folder)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(baselines) == 0:
		return nil, resultpath.ErrNotCriterion
	case baselines[baseline] == nil:
		return nil, fmt.Errorf("no Criterion baseline is named %q; add @NAME to the folder, with one of: %s",
			baseline, strings.Join(slices.Sorted(maps.Keys(baselines)), ", "))
	}
	return baselines[baseline], nil
}

// identify prefers the saved ID, since folder names lose some characters.
func identify(dir, folder string) collect.Key {
	type id struct {
		FullID string `json:"full_id"`
		// Throughput is the work of an iteration, such as {"Bytes": 1024}.
		Throughput map[string]any
	}
	if data, err := textfile.Read(filepath.Join(folder, "benchmark.json"), nil); err == nil {
		if ids, err := textfile.JSON[id](data); err == nil && ids[0].FullID != "" {
			return collect.Key{ID: measure.ID{Name: ids[0].FullID}, Context: work(ids[0].Throughput)}
		}
	}
	return collect.Key{ID: measure.ID{Name: folderName(dir, folder)}}
}

// work returns the context that states an iteration's work, or nil.
func work(throughput map[string]any) map[string]string {
	for kind, amount := range throughput {
		if both, ok := amount.(map[string]any); ok { // ElementsAndBytes
			kind, amount = "Bytes", both["bytes"]
		}
		unit := map[string]string{"Bytes": "B", "BytesDecimal": "B", "Elements": "elem", "Bits": "bit"}[kind]
		if n, _ := amount.(float64); n > 0 && unit != "" {
			return map[string]string{collect.Work: fmt.Sprintf("%.0f %s", n, unit)}
		}
	}
	return nil
}

func folderName(dir, folder string) string {
	if name, err := filepath.Rel(dir, filepath.Dir(folder)); err == nil && name != "." && name != ".." {
		return filepath.ToSlash(name)
	}
	folder, _ = filepath.Abs(folder)
	return filepath.Base(filepath.Dir(folder))
}

func decode(data []byte) (sample, error) {
	// Older versions wrote a pair of lists.
	if bytes.HasPrefix(bytes.TrimSpace(charset.Decode(data)), []byte("[")) {
		pairs, err := textfile.JSON[[2][]textfile.Float](data)
		if err != nil {
			return sample{}, err
		}
		return sample{pairs[0][0], pairs[0][1]}, nil
	}
	samples, err := textfile.JSON[sample](data)
	if err != nil {
		return sample{}, err
	}
	return samples[0], nil
}

func add(b *collect.Builder, key collect.Key, data []byte) error {
	s, err := decode(data)
	if err != nil {
		return err
	}
	if len(s.Iters) != len(s.Times) || len(s.Times) == 0 {
		return fmt.Errorf(`%d "iters" and %d "times"; use the file as Criterion wrote it`, len(s.Iters), len(s.Times))
	}
	values, weights := make([]float64, len(s.Times)), make([]float64, len(s.Times))
	for i := range values {
		weights[i] = float64(s.Iters[i] * s.Iters[i])
		if values[i] = float64(s.Times[i] / s.Iters[i]); !textfile.Finite(values[i]) || !textfile.Finite(weights[i]) || weights[i] == 0 {
			return fmt.Errorf("sample %d has no time or no iterations; run the benchmark again", i+1)
		}
	}
	b.Add(key, measure.Series{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true}, Processes: []measure.Process{{Values: evenOut(values, weights)}}})
	return nil
}

// evenOut regroups weighted values, in order, into as many values of equal weight as they
// are worth. Their plain mean is the weighted one, so every analysis and export can use them.
//
// Criterion's samples grow in length, and the first are so short that one pause multiplies
// them. Its slope is their mean, weighted by the squares of their iterations.
func evenOut(values, weights []float64) []float64 {
	if slices.Min(weights) == slices.Max(weights) {
		return values
	}
	total := floats.Sum(weights)
	groups := make([]float64, int(math.Round(total*total/floats.Dot(weights, weights))))
	start := 0.0 // in groups
	for i, v := range values {
		end := start + weights[i]/total*float64(len(groups))
		for g := int(start); g < len(groups) && float64(g) < end; g++ {
			groups[g] += v * (min(end, float64(g+1)) - max(start, float64(g)))
		}
		start = end
	}
	return groups
}
