package replication

import (
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
)

// The prefixes of facts' names.
const (
	parameterFact = "parameter "
	inputFact     = "input "
)

func (r *Report) addFacts(original, rerun Run, pairs []pair) {
	r.Settings = append(r.Settings, sideBySide("", listed(parameterFact, original.Params), listed(parameterFact, rerun.Params))...)
	for _, fact := range sideBySide("", listed(inputFact, original.Inputs), listed(inputFact, rerun.Inputs)) {
		// A run may come by an input, such as its hypotheses, without a file.
		if fact.Original != "" && fact.Rerun != "" {
			r.Artifacts = append(r.Artifacts, fact)
		}
	}
	r.Environment = append(r.Environment, Fact{Name: "perfnb", Original: original.Perfnb, Rerun: rerun.Perfnb, Same: original.Perfnb == rerun.Perfnb})
	for _, p := range pairs {
		if !p.measured() || p.original.Set.Design == nil || p.rerun.Set.Design == nil {
			continue
		}
		a, b, name := p.original.Set, p.rerun.Set, p.name()
		first, second := spec.Methods(a.Design, b.Design)
		settings := sideBySide(name, slices.Concat(spec.Arms(a), a.Subject, first), slices.Concat(spec.Arms(b), b.Subject, second))
		// The arms and the subject already describe the harness.
		r.Settings = append(r.Settings, slices.DeleteFunc(settings, func(f Fact) bool { return f.Same && spec.OfHarness(measure.Fact{Name: f.Name}) })...)
		if a.Shard.Index > 0 {
			r.shard = a.Shard
		}
		hosts := a.Hosts
		if hosts == nil {
			hosts = []measure.Host{{Design: a.Design, Environment: a.Environment}}
		}
		for _, host := range hosts {
			of := func(facts []Fact) []Fact {
				for i := range facts {
					facts[i].Host = host.Number
				}
				return facts
			}
			r.Artifacts = append(r.Artifacts, of(sideBySide(name, listed("", host.Design.Artifacts), listed("", b.Design.Artifacts)))...)
			r.Environment = append(r.Environment, of(sideBySide(name, host.Environment, b.Environment))...)
		}

		fresh := slices.DeleteFunc(slices.Clone(p.rerun.Warnings), func(w measure.Warning) bool {
			return slices.ContainsFunc(p.original.Warnings, func(old measure.Warning) bool { return old.Code == w.Code })
		})
		if len(fresh) > 0 {
			r.warnings = append(r.warnings, report.Block{Experiment: name, Warnings: &report.Warnings{Items: fresh}})
		}
	}
}

func listed(prefix string, values map[string]string) []measure.Fact {
	return lists.Map(slices.Sorted(maps.Keys(values)), func(name string) measure.Fact { return measure.Fact{Name: prefix + name, Value: values[name]} })
}

func sideBySide(experiment string, original, rerun []measure.Fact) (facts []Fact) {
	rerun = slices.Clone(rerun)
	for _, a := range original {
		fact := Fact{Experiment: experiment, Name: a.Name, Original: a.Value}
		if at := slices.IndexFunc(rerun, func(b measure.Fact) bool { return b.Name == a.Name }); at >= 0 {
			fact.Rerun, fact.Same = rerun[at].Value, rerun[at].Value == a.Value
			rerun = slices.Delete(rerun, at, at+1)
		}
		facts = append(facts, fact)
	}
	for _, b := range rerun {
		facts = append(facts, Fact{Experiment: experiment, Name: b.Name, Rerun: b.Value})
	}
	return facts
}

// differing returns the names of the facts that are not the same, once each.
func differing(facts []Fact) (names []string) {
	for _, fact := range facts {
		if !fact.Same && !slices.Contains(names, fact.Name) {
			names = append(names, fact.Name)
		}
	}
	return names
}
