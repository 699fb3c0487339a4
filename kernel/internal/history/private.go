package history

import (
	"maps"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

// scrubber keeps secrets and home folders out of a history, which is made to be pushed. It leaves
// other variables and the names of the host and the user alone: they differ between the
// jobs of one history, whose rows and flags must still read the same.
type scrubber struct{ *scrub.Scrubber }

// newScrubber also learns the secrets in some words of a command line.
func newScrubber(words ...string) scrubber {
	id := scrub.Here()
	id.Users, id.Hosts = nil, nil
	maps.DeleteFunc(id.Environment, func(name, _ string) bool { return !scrub.Secret(name) })
	for _, word := range words {
		if name, value, _ := strings.Cut(word, "="); scrub.Secret(name) && value != "" && value[0] != '$' {
			id.Secrets[value] = name
		}
	}
	if typed := strings.Join(words, "\n"); typed != "" {
		id.Learn([]string{typed}, nil)
		id.LearnBare(typed, nil)
	}
	return scrubber{scrub.New(id, nil)}
}

func (s scrubber) id(id measure.ID) measure.ID {
	clean := measure.ID{Name: s.Text(id.Name), Params: maps.Clone(id.Params)}
	for name, value := range clean.Params {
		clean.Params[name] = s.Text(value)
	}
	return clean
}

// line quotes some words for a shell.
func (s scrubber) line(words []string) string {
	clean := make([]string, len(words))
	for i, word := range words {
		clean[i] = s.After(words[max(i-1, 0)], word)
	}
	return call.Quote(clean...)
}
