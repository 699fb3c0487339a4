package history

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

var (
	setupTitle  = regexp.MustCompile(`^(host|machine|runner|agent|node|cpu|os|platform|arch|kernel|env|environment|toolchain|compiler|go|jdk|jvm|java|python|rustc|gcc|clang)( ?(name|model|type|version))?$`)
	commitTitle = regexp.MustCompile(`^(commit )?(author|committer|tag|version|release|branch|pr|url|date|time)$`)
)

// sortParams finds the columns that do not tell benchmarks apart: those that say
// where a value was measured, and those that only describe its commit.
func (t *table) sortParams() (ofSetup, ofCommit []string) {
	values := map[string]map[string]bool{}
	for _, c := range t.columns {
		for name, value := range c.id.Params {
			if values[name] == nil {
				values[name] = map[string]bool{}
			}
			values[name][value] = true
		}
	}
	var named []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch many := 2*len(values[name]) > len(t.commits); {
		case setupTitle.MatchString(title(name)):
			named = append(named, name)
		case !t.followsCommit(name):
		case commitTitle.MatchString(title(name)) || many:
			ofCommit = append(ofCommit, name)
		default:
			ofSetup = append(ofSetup, name)
		}
	}
	for _, name := range named {
		switch n := len(values[name]); {
		case t.isMatrix(name, slices.Concat(named, ofSetup, ofCommit)):
		case n > 2 && 2*n > len(t.commits):
			ofCommit = append(ofCommit, name)
			t.warnings = append(t.warnings, measure.Warning{
				Code:    "setup-ignored",
				Message: fmt.Sprintf("The column %q is ignored, since most commits have a value of their own there.", name),
				Remedy:  "Name the kind of host, so that like can be compared with like.",
			})
		default:
			ofSetup = append(ofSetup, name)
		}
	}
	return ofSetup, ofCommit
}

// followsCommit reports whether a parameter varies, but never within a commit.
func (t *table) followsCommit(name string) bool {
	seen, varies := make([]*column, len(t.commits)), false
	for _, c := range t.columns {
		value := c.id.Params[name]
		varies = varies || value != t.columns[0].id.Params[name]
		for _, commit := range c.commits {
			if seen[commit] == nil {
				seen[commit] = c
			} else if seen[commit].id.Params[name] != value {
				return false
			}
		}
	}
	return varies
}

// isMatrix reports whether most benchmarks were measured at several values of a parameter
// at one commit, whatever the others say. Each value then has a timeline of its own.
func (t *table) isMatrix(name string, others []string) bool {
	var measured, repeated int
	for _, same := range lists.Group(t.columns, func(c *column) string { return withoutParams(c.id, others...).Key() }) {
		seen := map[int32]string{}
		for _, c := range same {
			value := c.id.Params[name]
			for _, commit := range c.commits {
				if first, found := seen[commit]; !found {
					seen[commit] = value
				} else if first != value {
					repeated++
				}
			}
		}
		measured += len(seen)
	}
	return 2*repeated > measured
}
