// Package reassess analyses stored measurements again: alone, or merged from several hosts.
package reassess

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/raw"
	"github.com/perfnb/perfnb/internal/lists"
)

// FromRaw analyses again the raw data among an assessment's blocks.
func FromRaw(block *report.Raw) (*assess.Assessment, error) {
	var r raw.Measurements
	err := json.Unmarshal(block.Data, &r)
	if r.Version > raw.Version {
		return nil, fmt.Errorf("%s is in measurements format %d, and this perfnb reads up to %d; upgrade perfnb", block.Name, r.Version, raw.Version)
	}
	if err == nil && (block.Format != raw.Format || r.Set == nil) {
		err = errors.New("it holds no measurements")
	}
	if err == nil {
		err = r.Set.Validate()
	}
	if err == nil && r.Version < 2 && isNewer(r.Set) {
		err = fmt.Errorf("it claims format %d, but holds what only a later perfnb writes", r.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", block.Name, err)
	}
	r.Set.FirstRules = r.Version < 2
	options := assess.Options{Title: r.Title, Margin: r.Margin, Alpha: r.Alpha, Exploratory: r.Exploratory}
	if len(r.Hypotheses) > 0 {
		if options.Hypotheses, err = verdict.Parse(block.Name, strings.Join(r.Hypotheses, "\n")); err != nil {
			return nil, err
		}
	}
	return assess.New(r.Set, options)
}

// isNewer reports whether a set has something that the first release did not record.
func isNewer(set *measure.Set) bool {
	return set.Design != nil && (set.Design.Experiment != nil || set.Design.Revisions.Base != "") || set.HasUnmeasuredRows() ||
		slices.ContainsFunc(set.Rows, func(row measure.Row) bool { return row.Settings != nil })
}

// Today analyses by the present rules what was analysed by the first release's.
func Today(old *assess.Assessment) (*assess.Assessment, error) {
	set := *old.Set
	set.FirstRules = false
	return assess.New(&set, old.Options)
}

// AsMeasured analyses a stored experiment with the hypotheses and the margin of its latest run.
func AsMeasured(set *measure.Set) (a *assess.Assessment, err error) {
	var asked struct {
		Margin, Alpha float64
		Hypotheses    []string
	}
	if value := set.Design.Experiment; value == nil { // The first release kept only their log.
		for _, forms := range lists.Group(set.Design.Declarations, func(d measure.Declaration) string { return d.ID }) {
			asked.Hypotheses = append(asked.Hypotheses, forms[len(forms)-1].Text)
		}
	} else if err := json.Unmarshal(value, &asked); err != nil {
		return nil, fmt.Errorf("the settings of %s cannot be read: %w", set.Name, err)
	}
	options := assess.Options{Margin: asked.Margin, Alpha: asked.Alpha}
	if len(asked.Hypotheses) > 0 {
		if options.Hypotheses, err = verdict.Parse(set.Name, strings.Join(asked.Hypotheses, "\n")); err != nil {
			return nil, err
		}
	}
	return assess.New(set, options)
}

// Merge analyses together the shards of one experiment, or whole runs of it on
// several hosts. The first part is called host 1. Each has a name, for errors.
// It fails if the parts are of different experiments.
func Merge(parts []*assess.Assessment, names []string) (*assess.Assessment, error) {
	if len(parts) == 0 || len(parts) != len(names) {
		return nil, errors.New("a merge needs at least one part, and a name for each")
	}
	sets := make([]*measure.Set, len(parts))
	for i, part := range parts {
		switch sets[i] = part.Set; {
		case part.Set.Design == nil:
			return nil, fmt.Errorf("%s was not measured in rounds, so it has no hosts to join; compare its files instead", names[i])
		case part.Set.Hosts != nil:
			return nil, fmt.Errorf("%s is a merge already; give the parts that it was made from", names[i])
		}
		if difference := hosts.Difference(identity(parts[0], part), identity(part, parts[0])); difference != "" {
			return nil, fmt.Errorf("%s and %s are of different experiments: %s; run the same command on every host", names[0], names[i], difference)
		}
	}
	merged, err := hosts.Merge(sets)
	if err != nil {
		return nil, err
	}
	return assess.New(merged, parts[0].Options)
}

// identity lists what a part must have in common with another to be merged with it.
func identity(a, other *assess.Assessment) []hosts.Aspect {
	return slices.Concat([]hosts.Aspect{
		{Name: "hypotheses", Values: lists.Map(a.Options.Hypotheses, verdict.Hypothesis.String)},
		{Name: "margin", Values: []string{report.Percent(a.Options.Margin)}},
		{Name: "error rate", Values: []string{fmt.Sprint(a.Options.Alpha)}},
		{Name: "being exploratory", Values: []string{fmt.Sprint(a.Options.Exploratory)}},
	}, hosts.Identity(a.Set, other.Set))
}
