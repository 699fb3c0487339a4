package gotext

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

// The entries of a row's context.
const (
	packageKey = "pkg"
	procsKey   = collect.Procs
)

// cutSuffix splits "Sort/small-8" into "Sort/small" and "8".
func cutSuffix(name string) (stem, suffix string) {
	const maxProcs = 4096
	i := strings.LastIndexByte(name, '-')
	if i <= 0 || i == len(name)-1 || name[i+1] < '1' || name[i+1] > '9' {
		return name, ""
	}
	if n, err := strconv.Atoi(name[i+1:]); err != nil || n > maxProcs {
		return name, ""
	}
	return name[:i], name[i+1:]
}

// procsSuffixes returns the suffixes of names that are GOMAXPROCS. Go adds none
// when GOMAXPROCS is 1, and then the 64 of "Hash/size-64" is part of the name.
// A function's name cannot hold a dash, and -cpu applies to every benchmark.
// whole holds the names that also appear with such a suffix, and so have none.
func procsSuffixes(benchmarks []*benchmark) (procs, whole map[string]bool) {
	procs, whole = map[string]bool{}, map[string]bool{}
	stems, carriers := make(map[string]bool, len(benchmarks)), map[string]int{}
	seen := make(map[string]bool, len(benchmarks))
	listed := false // there is a sign of a -cpu list
	for _, b := range benchmarks {
		if seen[b.name] {
			continue
		}
		seen[b.name] = true
		stem, suffix := cutSuffix(b.name)
		stems[stem] = true
		carriers[suffix]++
		if suffix != "" && !strings.Contains(stem, "/") {
			procs[suffix] = true
		}
		listed = listed || suffix == "" || strings.Contains(stem[strings.LastIndexByte(stem, '/')+1:], "=")
	}
	for suffix, count := range carriers {
		if suffix != "" && count == len(stems) && (listed || len(carriers) == 1) {
			procs[suffix] = true
		}
	}
	for _, b := range benchmarks {
		if stem, suffix := cutSuffix(b.name); procs[suffix] && seen[stem] {
			whole[stem] = true
		}
	}
	return procs, whole
}

// identify turns the "/key=value" parts of a name into parameters.
func identify(name string) measure.ID {
	if !strings.Contains(name, "=") {
		return measure.ID{Name: name}
	}
	id := measure.ID{Params: map[string]string{}}
	parts := strings.Split(name, "/")
	kept := parts[:1]
	for _, part := range parts[1:] {
		key, value, ok := strings.Cut(part, "=")
		if _, taken := id.Params[key]; ok && key != "" && !taken && key != packageKey && key != procsKey {
			id.Params[key] = value
		} else {
			kept = append(kept, part)
		}
	}
	id.Name = strings.Join(kept, "/")
	return id
}

// identifyAll returns an ID for each distinct name. Names that differ only in
// the order of their parts stay whole.
func identifyAll(names []string) []measure.ID {
	ids, keys := make([]measure.ID, len(names)), make([]string, len(names))
	owners, shared := make(map[string]string, len(names)), map[string]bool{}
	for i, name := range names {
		if ids[i] = identify(name); len(ids[i].Params) == 0 {
			continue
		}
		keys[i] = ids[i].Key()
		if owner, ok := owners[keys[i]]; ok && owner != name {
			shared[keys[i]] = true
		}
		owners[keys[i]] = name
	}
	for i, key := range keys {
		if shared[key] {
			ids[i] = measure.ID{Name: names[i]}
		}
	}
	return ids
}

var (
	timePerOp = regexp.MustCompile(`^(?:ns|us|µs|ms|s|sec)/op$`)
	// A unit may be qualified, as in "p99-ns" and "peak-RSS-bytes".
	cost = regexp.MustCompile(`^(?:.*-)?(?:ns|us|µs|ms|sec|[kKMG]?i?B|bytes|allocs)(?:/.+)?$`)
	rate = regexp.MustCompile(`^(?:.*-)?(?:[kKMG]?i?B|bytes|ops)/(?:s|sec)$`)
)

// unitLine reads the fields of a line such as "Unit x/op better=lower".
func (p *parser) unitLine(fields []string) {
	for i, field := range fields {
		if key, value, ok := strings.Cut(field, "="); ok && i >= 2 {
			if p.metadata[fields[1]] == nil {
				p.metadata[fields[1]] = map[string]string{}
			}
			p.metadata[fields[1]][key] = value
		}
	}
}

// describe returns the metric that a unit stands for. Besides the standard
// "better" and "assume", metadata may hold the keys that [Write] adds.
func describe(unit string, metadata map[string]string) measure.Metric {
	m := measure.Metric{Name: unit, Unit: unit}
	switch {
	case timePerOp.MatchString(unit):
		m.Name, m.Primary = "time", true
	case unit == "B/op" || unit == "allocs/op":
		m.Exact = true
	case rate.MatchString(unit):
		m.HigherIsBetter = true
	case !cost.MatchString(unit):
		m.Neutral = true
	}
	for key, value := range metadata {
		if text, err := url.PathUnescape(value); err == nil {
			value = text
		}
		switch key {
		case "better":
			if !direction.Set(&m, value) {
				direction.Set(&m, "unknown")
			}
		case "assume":
			m.Exact = value == "exact"
		case "metric":
			m.Name = value
		case "unit":
			m.Unit = value
		case "primary":
			m.Primary = value == "true"
		case "summed":
			m.Summed = value == "true"
		}
	}
	m.Negligible = jmhresult.Negligible(m.Name)
	return m
}
