package rerun

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
)

// takeCommand plans the rerun of a one-off bundle: from its stored experiment or,
// where it has none, by its command.
func (p *Plan) takeCommand() error {
	name, typed := p.source.Name, p.typed
	p.Call, p.Source = typed.Without(call.Output, call.Local).With("shard", ""), p.source.Manifest.Source
	for i := range p.Rerun.Commits {
		p.Rerun.Commits[i].Name = ""
	}
	if len(p.options.Params) > 0 {
		return fmt.Errorf("-p sets a notebook's parameters, and %s was made by a command", name)
	}
	outlines := bundle.Outlines(p.source.Document.Blocks())
	measured := len(outlines) > 0 && outlines[0].Set.Design != nil
	if len(outlines) > 0 {
		// The raw data's hypotheses are certain to be those that were judged.
		p.Rerun.Hypotheses, p.Shard = append([]string{}, outlines[0].Hypotheses...), outlines[0].Set.Shard
	}
	if measured {
		// A magic takes its effort from the run that it is part of.
		p.Effort = cmp.Or(p.options.Effort, runners.Effort(outlines[0].Set.Design.Effort))
	}
	if measured {
		if !typed.Measures { // only a command that measures, such as bisect, has several of its own
			outlines = outlines[:1]
		}
		for _, o := range outlines {
			if err := p.takeExperiment(o); err != nil {
				return err
			}
		}
		if len(p.values) == len(outlines) {
			return nil
		}
		p.values = nil
	}
	unrepeatable := slices.IndexFunc(typed.Flags, func(f call.Flag) bool { return f.Role == call.Unrepeatable })
	switch {
	case len(typed.Command) == 2 && typed.Command[0] == "history":
		return fmt.Errorf("%s is the report of a history, which many runs may have added to; `perfnb verify` repeats its analysis, "+
			"and `perfnb ab --git GOOD..BAD` measures one of its steps again", name)
	case len(typed.Command) != 1: // the first release did not keep the cell of %%bench LANGUAGE
		return fmt.Errorf("%s was made by %q, and does not hold all that it takes to run that again; "+
			"ask its author for the report of the whole notebook", name, call.Quote(p.source.Manifest.Command...))
	case unrepeatable >= 0:
		return fmt.Errorf("%s was made with --%s, which would name something else here; ask its author to give the command after -- instead", name, typed.Flags[unrepeatable].Name)
	case slices.Contains(typed.Args, "-"):
		return fmt.Errorf("%s analyses what was piped to it, and measured nothing; `perfnb verify` checks its analysis", name)
	case measured && !typed.Measures, !measured && len(typed.Args) > 0 && len(p.source.Manifest.Inputs) == 0 && p.source.Document.Failure == "":
		return fmt.Errorf("%s analyses stored measurements, and does not hold all that it took to make them; "+
			"ask its author for the report of the command or the notebook that measured them", name)
	case !measured && len(outlines) > 0:
		p.note("The bundle analyses files and measured nothing. The analysis will be repeated, but that replicates nothing.")
	}
	return nil
}

// takeExperiment adds a stored experiment to the plan, unless its harness was code rather
// than data, or the bundle's own command does not give the values of its variables.
func (p *Plan) takeExperiment(o bundle.Outline) error {
	if o.Set.Design == nil || o.Set.Design.Experiment == nil {
		return nil
	}
	var x runners.Experiment
	if err := json.Unmarshal(o.Set.Design.Experiment, &x); err != nil {
		return fmt.Errorf("%s: %w", p.source.Name, err)
	}
	// Stored rounds may have been asked other questions than they were measured for.
	x.Title, x.Hypotheses, x.Margin, x.Alpha, x.Exploratory = o.Title, nil, o.Margin, o.Alpha, o.Exploratory
	x.Effort = p.Effort
	// Variables are stored by name alone. A later one overrides an earlier.
	variables, complete := map[string]string{}, true
	maps.Copy(variables, p.source.Manifest.Params)
	for _, flag := range p.typed.Flags {
		if name, value, _ := strings.Cut(flag.Value, "="); flag.Name == "env" {
			variables[name] = value
		} else if flag.Name == "exclude" {
			x.Exclude = lists.AddNew(x.Exclude, flag.Value)
		}
	}
	value, err := json.Marshal(x)
	value = spec.RewriteEnv(value, func(name string) string {
		text, given := variables[name]
		complete = complete && given
		return name + "=" + text
	})
	if err != nil || !complete || spec.HoldsCode(value) {
		return err
	}
	if p.values = append(p.values, value); !p.typed.Measures && !p.options.AllowChanged && len(p.Rerun.Commits) == 0 {
		p.artifacts = o.Set.Design.Artifacts
	}
	return nil
}

// CheckSuite refuses other programs or files than stored measurements were made
// with. Their bundle lists no inputs by which to tell sooner.
func (p *Plan) CheckSuite(suite *runners.Suite) error {
	for _, name := range slices.Sorted(maps.Keys(p.artifacts)) {
		// The hash of a command that held a password was cut short.
		if want, cut := strings.CutSuffix(p.artifacts[name], "…"); suite.Artifacts[name] != want && (!cut || !strings.HasPrefix(suite.Artifacts[name], want)) {
			return fmt.Errorf("the artifact %q is not the original's; if it is a rebuild of the same source, add --allow-changed", name)
		}
	}
	return nil
}

// Experiments returns those to run. There are none if the plan has a command or a notebook.
func (p *Plan) Experiments() ([]runners.Experiment, error) {
	experiments := make([]runners.Experiment, len(p.values))
	for i, value := range p.values {
		err := json.Unmarshal(value, &experiments[i])
		if err == nil {
			experiments[i].Hypotheses, err = p.Rerun.ParseHypotheses()
		}
		if err != nil {
			return nil, err
		}
	}
	return experiments, nil
}
