package spec

import (
	"encoding/json"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Stores and bundles of the first release hold no value. This file recovers what
// it can from the text that they show.

func valueOf(design *measure.Design) json.RawMessage {
	if design.Experiment != nil {
		return design.Experiment
	}
	value, _ := json.Marshal(struct { // Text and a number can be written.
		Effort string `json:"effort,omitempty"`
		Rounds int    `json:"rounds,omitempty"`
	}{design.Effort, design.FixedRounds})
	return value
}

// Revisions returns the commits that a set compared, which are empty if it has none.
func Revisions(set *measure.Set) (r measure.Revisions) {
	switch {
	case set.Design == nil:
		return r
	case set.Design.Experiment != nil:
		return set.Design.Revisions
	}
	for _, fact := range set.Subject {
		switch commit, _, _ := strings.Cut(fact.Value, " "); fact.Name {
		case "Base commit":
			r.Base = commit
		case "Head commit":
			r.Head, r.Uncommitted = commit, strings.HasSuffix(fact.Value, " (with uncommitted work)")
		}
	}
	if r.Hash = set.Design.Artifacts["revisions"]; r.Base != "" {
		for _, arm := range set.Arms {
			label, _, _ := strings.Cut(arm.Detail, ", ")
			r.Labels = append(r.Labels, label)
		}
	}
	return r
}
