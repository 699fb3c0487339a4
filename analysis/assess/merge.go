package assess

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/internal/hosts"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// Merge analyses together the shards of one experiment, or whole runs of it on
// several hosts. The first part is called host 1. Each has a name, for errors.
// It fails if the parts are of different experiments.
func Merge(parts []*Assessment, names []string) (*Assessment, error) {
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
		if difference := hosts.Difference(parts[0].identity(part), part.identity(parts[0])); difference != "" {
			return nil, fmt.Errorf("%s and %s are of different experiments: %s; run the same command on every host", names[0], names[i], difference)
		}
	}
	merged, err := hosts.Merge(sets)
	if err != nil {
		return nil, err
	}
	return New(merged, parts[0].options)
}

func (a *Assessment) identity(other *Assessment) []hosts.Aspect {
	var hypotheses []string
	for _, h := range a.options.Hypotheses {
		hypotheses = append(hypotheses, h.String())
	}
	return slices.Concat([]hosts.Aspect{
		{Name: "hypotheses", Values: hypotheses},
		{Name: "margin", Values: []string{report.Percent(a.options.Margin)}},
		{Name: "error rate", Values: []string{fmt.Sprint(a.options.Alpha)}},
		{Name: "being exploratory", Values: []string{fmt.Sprint(a.options.Exploratory)}},
	}, hosts.Identity(a.Set, other.Set))
}
