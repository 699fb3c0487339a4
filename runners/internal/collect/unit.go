package collect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

var (
	perTime = regexp.MustCompile(`(?i)/(?:[nuµm]?s|sec|second|min|hr)$|^(?:[frqt]ps|iops|hz|[kmg]bps)$`)
	perWork = regexp.MustCompile(`/(?:op|iter)$`)
	// waste matches what a program should do less of, even in a second.
	waste = regexp.MustCompile(`(?i)err(?:or|s?\b)|fail|miss(?:es|ed)?\b|drop|fault|alloc|leak|garbage|retr(?:y|ies)|timeout`)
	// spellings maps units, in lower case, to those that [measure.Convert] knows.
	spellings = map[string]string{
		"nanoseconds": "ns", "microseconds": "us", "milliseconds": "ms", "secs": "s", "nsec": "ns", "usec": "us", "msec": "ms", "minutes": "min",
		"bytes": "bytes", "kb": "kB", "mb": "MB", "gb": "GB", "kib": "KiB", "mib": "MiB", "gib": "GiB", "kilobytes": "kB", "megabytes": "MB", "gigabytes": "GB",
	}
)

// Unit returns the usual spelling of a unit that a person wrote.
func Unit(text string) string {
	text = strings.TrimSpace(text)
	lower := strings.TrimSuffix(strings.ToLower(text), ".")
	switch {
	case IsTime(lower):
		return lower
	case IsSize(text):
		return text
	}
	return cmp.Or(spellings[lower], text)
}

// IsTime reports whether a unit is a time, or a time for each operation.
func IsTime(unit string) bool { return converts(unit, "s") }

// IsSize reports whether a unit is an amount of memory.
func IsSize(unit string) bool { return converts(unit, "B") }

// IsRate reports whether a unit is work in a time, of which more is better.
func IsRate(unit string) bool { return perTime.MatchString(unit) && !converts(unit, "s/s") }

// MayBeWaste reports whether a rate may be one of which less is better, as errors/s is.
// The name matters only beside bytes, since a benchmark of allocation has a throughput too.
func MayBeWaste(name, unit string) bool {
	top, _, _ := strings.Cut(unit, "/")
	return waste.MatchString(top) || (IsSize(Unit(top)) && waste.MatchString(name))
}

// IsCost reports whether less of a unit is better.
func IsCost(unit string) bool {
	top, _, _ := strings.Cut(unit, "/")
	return !IsRate(unit) && (IsTime(top) || IsSize(top) || perWork.MatchString(unit))
}

func converts(from, to string) bool {
	_, ok := measure.Convert(from, to)
	return ok
}

// Metric describes a value of which only the name and the unit are known. It has a direction only if
// those leave no doubt. A size does not: it may be a file's, or what was served or saved.
func Metric(name, unit string) measure.Metric {
	m := measure.Metric{Name: cmp.Or(unit, "value"), Unit: unit}
	switch top, _, _ := strings.Cut(unit, "/"); {
	case IsRate(unit) && !MayBeWaste(name, unit):
		m.Name, m.HigherIsBetter = "throughput", true
	case IsTime(Unit(top)):
		m.Name = "time"
	case IsSize(unit):
		m.Name, m.Neutral, m.DirectionUnknown = "size", true, true
	case !perWork.MatchString(unit) || (top != "B" && top != "allocs" && top != "cycles" && top != "instructions"):
		m.Neutral, m.DirectionUnknown = true, true
	}
	return m
}
