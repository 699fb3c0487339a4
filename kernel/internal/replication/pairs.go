package replication

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/raw"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
	"github.com/perfnb/perfnb/internal/lists"
)

// study is an experiment as one run analysed it.
type study struct {
	name string
	// cell counts the code cells before the one that showed it.
	cell int
	card *report.Scorecard
	// Assessment is nil for a verdict that came with no measurements.
	*assess.Assessment
	// heaps is set for a verdict that rests on snapshots of heaps.
	heaps *remedies.Figures
}

// pair is an experiment in both runs. Either may lack it.
type pair struct{ original, rerun *study }

func studies(doc *report.Document) ([]*study, error) {
	var found, cards []*study
	cell := 0
	for _, part := range doc.Parts {
		for _, block := range part.Blocks {
			switch card := block.Scorecard; {
			case block.Raw != nil && block.Raw.Format == raw.Format:
				a, err := reassess.FromRaw(block.Raw)
				if err != nil {
					return nil, err
				}
				found = append(found, &study{name: a.Set.Name, cell: cell, card: a.Scorecard, Assessment: a})
			case block.Raw != nil && block.Raw.Format == remedies.RawFormat:
				figures, err := remedies.FromRaw(block.Raw.Data)
				if err != nil {
					return nil, err
				}
				found = append(found, &study{name: remedies.Experiment, cell: cell, card: figures.Scorecard(), heaps: &figures})
			case card != nil && (card.Verdict != "" || len(card.Hypotheses) > 0):
				cards = append(cards, &study{name: cmp.Or(block.Experiment, block.Title, "unnamed"), cell: cell, card: card})
			}
		}
		if part.Code != "" {
			cell++
		}
	}
	cards = slices.DeleteFunc(cards, func(c *study) bool {
		return slices.ContainsFunc(found, func(s *study) bool { return s.name == c.name })
	})
	return append(found, cards...), nil
}

// madeName matches a name that was made from a command line, and so changes with
// a path or a commit in it.
var madeName = regexp.MustCompile(`-[0-9a-f]{6}$`)

// pairUp matches experiments by name or, if nobody chose their names, by place.
func pairUp(original, rerun *report.Document) ([]pair, error) {
	before, err := studies(original)
	if err != nil {
		return nil, err
	}
	after, err := studies(rerun)
	if err != nil {
		return nil, err
	}
	unnamed := func(s *study) bool {
		return madeName.MatchString(s.name) || (s.Assessment != nil && s.Set.Design == nil)
	}
	pairs := make([]pair, len(before))
	for _, matches := range []func(a, b *study) bool{
		func(a, b *study) bool { return a.name == b.name && a.cell == b.cell },
		func(a, b *study) bool { return a.name == b.name },
		func(a, b *study) bool { return a.cell == b.cell && unnamed(a) && unnamed(b) },
	} {
		for i, a := range before {
			pairs[i].original = a
			if at := slices.IndexFunc(after, func(b *study) bool { return matches(a, b) }); at >= 0 && pairs[i].rerun == nil {
				pairs[i].rerun = after[at]
				after = slices.Delete(after, at, at+1)
			}
		}
	}
	for _, b := range after {
		pairs = append(pairs, pair{rerun: b})
	}
	return pairs, nil
}

func (p pair) name() string { return cmp.Or(p.original, p.rerun).name }

// measured reports whether both runs have the experiment's measurements.
func (p pair) measured() bool {
	return p.original != nil && p.rerun != nil && p.original.Assessment != nil && p.rerun.Assessment != nil
}

// ratios returns a study's comparisons and then its geomeans, without their values.
func (s *study) ratios() []report.Ratio {
	if s == nil || s.Assessment == nil {
		return nil
	}
	return slices.Concat(s.Results.Figures().Rows, s.Results.Geomeans)
}

// whole returns a row's identity in the whole experiment. A merge tells apart the
// copies of a row that several hosts measured by one more parameter.
func (s *study) whole(id measure.ID) measure.ID {
	if s.Set.Hosts == nil || slices.ContainsFunc(s.Set.Division, func(p measure.Placement) bool {
		return p.Name == id.Name && maps.Equal(p.Params, id.Params)
	}) {
		return id
	}
	params := maps.Clone(id.Params)
	if delete(params, "perfnb.host"); len(params) == len(id.Params) {
		delete(params, "host")
	}
	return measure.ID{Name: id.Name, Params: params}
}

// ratioPairs matches the comparisons of the two runs. Either of a pair may be nil,
// and each host's copy of a row is matched with the rerun's one.
func (p pair) ratioPairs() (pairs [][2]*report.Ratio) {
	type key struct {
		id, metric, base, head string
		// members tells apart geomeans, whose names only count their rows.
		members string
	}
	keys := func(s *study, ratios []report.Ratio) (keys []key) {
		for _, x := range ratios {
			k := key{id: s.whole(measure.ID{Name: x.Name, Params: x.Params}).Key(), metric: x.Metric, base: x.Base.Arm, head: x.Head.Arm}
			if x.Members != nil {
				members := lists.Map(x.Members, func(member int) string { return keys[member].id })
				slices.Sort(members)
				k.id, k.members = "", strings.Join(slices.Compact(members), "\x02")
			}
			keys = append(keys, k)
		}
		return keys
	}
	before, after := p.original.ratios(), p.rerun.ratios()
	afterKeys, byKey, matched := keys(p.rerun, after), map[key]*report.Ratio{}, map[key]bool{}
	for i, k := range afterKeys {
		byKey[k] = &after[i]
	}
	for i, k := range keys(p.original, before) {
		pairs, matched[k] = append(pairs, [2]*report.Ratio{&before[i], byKey[k]}), true
	}
	for i, k := range afterKeys {
		if !matched[k] {
			pairs = append(pairs, [2]*report.Ratio{nil, &after[i]})
		}
	}
	return pairs
}

func (s *study) arms() int {
	if s == nil || s.Assessment == nil {
		return 0
	}
	return len(s.Set.Arms)
}
