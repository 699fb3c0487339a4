package bundle

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/internal/spec"
)

var placeholder = regexp.MustCompile(`\$\w+|\$\{\w+\}|~`)

// newPlaceholders lists those that scrubbing has put into a text.
func newPlaceholders(text, scrubbed string) (found []string) {
	counts := map[string]int{}
	for _, name := range placeholder.FindAllString(text, -1) {
		counts[name]--
	}
	for _, name := range placeholder.FindAllString(scrubbed, -1) {
		if counts[name]++; counts[name] > 0 {
			found = lists.AddNew(found, strings.NewReplacer("{", "", "}", "").Replace(name))
		}
	}
	return found
}

// placeholders lists those that scrubbing puts into what a rerun would execute.
// Nothing else could tell them from an author's own $NAME.
func placeholders(c Contents, private privacy) []string {
	texts, found := slices.Collect(maps.Values(c.Params)), []string{}
	if c.Notebook == nil {
		for _, value := range storedValues(c.outlines) {
			texts = append(texts, spec.Lines(value)...)
		}
	}
	for _, part := range c.Document.Parts {
		texts = append(texts, part.Code)
		for _, block := range part.Blocks {
			if block.Scorecard != nil {
				for _, score := range block.Scorecard.Hypotheses {
					texts = append(texts, score.Statement)
				}
			}
		}
	}
	for _, text := range texts {
		found = lists.AddNew(found, newPlaceholders(text, private.text(text))...)
	}
	if c.Notebook == nil {
		found = lists.AddNew(found, newPlaceholders(strings.Join(c.Command, " "), strings.Join(private.words(c.Command), " "))...)
	}
	return slices.Sorted(slices.Values(found))
}

// checkout returns the address of the repository and the way from its top to the
// run's folder, if an experiment compared commits and that folder is in a repository.
func checkout(ctx context.Context, c Contents) (address, folder string) {
	for _, o := range c.outlines {
		r := spec.Revisions(&o.Set.Set)
		if r.Base == "" || gitcmd.Query(ctx, c.Dir, "rev-parse", "--show-toplevel") == "" {
			continue
		}
		if address = r.Remote; !c.KeepPrivate {
			// An address is of no use without its owner's name, which is often the user's,
			// or a variable's value in CI.
			id := scrub.Here()
			id.Users = nil
			maps.DeleteFunc(id.Environment, func(name, _ string) bool { return !scrub.Secret(name) })
			id.Learn([]string{address}, nil)
			address = scrub.New(id, nil).Text(address)
		}
		return address, path.Clean(gitcmd.Query(ctx, c.Dir, "rev-parse", "--show-prefix"))
	}
	return "", ""
}

// checkRecipe compares what the manifest says of the run with the notebook and the
// raw data, since the manifest has no hash of its own.
func (b *Bundle) checkRecipe() {
	a, m := b.Audit, b.Manifest
	differences(generic(m.Experiments), generic(addRaw(files{}, b.Document)), "experiments", 0, func(path, got, want string) {
		a.mismatch("%s: %s is %s, but the raw data of %s has %s", manifestFile, path, got, m.Notebook, want)
	})
	if m.OneOff && len(m.Command) > 0 {
		for _, part := range b.Document.Parts {
			if part.Code != "" && part.Code != oneOffCell(m.Command, m.Source) && part.Code != firstReleaseCell(m.Command) {
				a.mismatch("%s: the command is not the one that %s shows", manifestFile, m.Notebook)
			}
		}
	}
	for name, shown := range ShownParams(b.Document) {
		if value, stated := m.Params[name]; stated && value != shown {
			a.mismatch("%s: the parameter %s is %q, but %s shows %q", manifestFile, name, value, m.Notebook, shown)
		}
	}
	for _, input := range m.Inputs {
		if _, listed := m.Files[input.File]; input.File != "" && !listed {
			a.mismatch("%s does not list %s, its copy of %s", manifestFile, input.File, input.Name)
		}
	}
}
