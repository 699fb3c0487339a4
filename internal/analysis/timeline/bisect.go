package timeline

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// maxCommands is how many a report lists.
const maxCommands = 10

var plainRange = regexp.MustCompile(`^[\w./+@-]+$`)

// bisect returns the command that finds a change's commit, or "" if only one can be to blame.
func (a *Analysis) bisect(c change) string { return a.command(a.search(c)) }

// search is a range of commits to bisect, by their indexes, and what to measure there.
type search struct {
	good, bad int32
	subject   string
}

func (a *Analysis) search(c change) search {
	return search{c.row.Commits[c.Before], c.row.Commits[c.After], a.history.Setups[c.row.Setups[c.At]].Subject}
}

func (a *Analysis) command(s search) string {
	good, bad := a.history.Commits[s.good], a.history.Commits[s.bad]
	if bad.Parent == good.ID {
		return ""
	}
	span := short(good.ID) + ".." + short(bad.ID)
	if !plainRange.MatchString(span) {
		var err error
		if span, err = syntax.Quote(span, syntax.LangBash); err != nil {
			return ""
		}
	}
	return show.Join(" ", "perfnb bisect --git", span, s.subject)
}

// commands lists the bisections for the newest steps. Rows whose ranges hold each other's steps share one.
func (a *Analysis) commands() []report.Block {
	var searches []search
	for _, c := range lists.Filter(a.changes(), func(c change) bool { return a.bisect(c) != "" }) {
		s, at := a.search(c), c.row.Commits[c.At]
		if i := slices.IndexFunc(searches, func(other search) bool { return other.subject == s.subject && other.good < at && at <= other.bad }); i >= 0 {
			searches[i].good, searches[i].bad = min(searches[i].good, s.good), max(searches[i].bad, s.bad)
		} else if len(searches) < maxCommands {
			searches = append(searches, s)
		}
	}
	if len(searches) == 0 {
		return nil
	}
	return []report.Block{{Title: "To find the commit", Listing: &report.Listing{Panes: []report.Pane{{Language: "sh", Text: strings.Join(lists.Map(searches, a.command), "\n")}}}}}
}
