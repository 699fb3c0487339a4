package gobench

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
)

func (b *builder) excludes(id measure.ID) bool {
	return slices.ContainsFunc(b.workspace.Exclude, id.Matches)
}

// excludedWithin returns the sub-benchmarks of a function that are not to start.
func (p *testPackage) excludedWithin(function string) []string {
	return slices.DeleteFunc(slices.Clone(p.excluded), func(name string) bool { return !testbin.Within(name, function) })
}

// markExcluded keeps from starting the functions that the user leaves out, and the
// sub-benchmarks that a pattern spells in full.
func (b *builder) markExcluded(context.Context) error {
	if len(b.workspace.Exclude) == 0 {
		return nil
	}
	var functions []benchmark
	for _, key := range b.keys() {
		for _, p := range versions(b.all(), key) {
			for _, name := range p.functions {
				functions = lists.AddNew(functions, (benchmark{key: key, name: name}))
			}
		}
	}
	if len(functions) == 0 {
		return nil
	}
	ids, err := b.identify(functions)
	if err != nil {
		return err
	}
	spelled := spelledNames(b.workspace.Exclude)
	for i, f := range functions {
		for _, p := range versions(b.all(), f.key) {
			at := slices.Index(p.functions, f.name)
			if at >= 0 && b.excludes(ids[i]) {
				p.functions, p.excluded = slices.Delete(p.functions, at, at+1), append(p.excluded, f.name)
				continue
			}
			for _, name := range spelled {
				if at >= 0 && testbin.Within(name, f.name) {
					p.excluded = append(p.excluded, name)
				}
			}
		}
	}
	return nil
}

// unfinished matches text that is not, or not only, the name of a benchmark.
var unfinished = regexp.MustCompile(`[/=]$|/(pkg|gomaxprocs)=`)

// spelledNames returns, as Go spells them, the names that patterns give literally.
func spelledNames(patterns []*regexp.Regexp) (names []string) {
	for _, pattern := range patterns {
		for alternative := range strings.SplitSeq(pattern.String(), "|") {
			plain, err := regexp.Compile(strings.TrimSuffix(strings.TrimPrefix(alternative, "^"), "$"))
			if err != nil {
				break // the bar was within a group
			}
			text, whole := plain.LiteralPrefix()
			name := "Benchmark" + strings.ReplaceAll(strings.TrimPrefix(text, "Benchmark"), " ", "/")
			if whole && pattern.MatchString(text) && !unfinished.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}
