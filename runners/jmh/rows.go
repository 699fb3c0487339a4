package jmh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// row is a benchmark that every arm has.
type row struct {
	id measure.ID
	// on holds each arm's version of it.
	on []benchmark
	// calibrated is set once settings is final.
	calibrated bool
	settings   map[string]string
	// curves is not nil while its first round stands in for the pilots. It holds the costs
	// of each arm's iterations there.
	curves map[int][]float64
	// strays is set once a fork has left threads running.
	strays bool
	// calls holds the time of one on each arm, once a fork has shown it. layout holds the JVM flags of the present round's.
	calls  []time.Duration
	layout []string
}

// matchRows pairs the arms' benchmarks, and omits those that some arm lacks.
// Original lists what the base had before head's benchmarks were copied onto it.
func matchRows(arms []*arm, original []benchmark, options []string) (rows []row, omitted []measure.Row, err error) {
	var lists [][]benchmark
	for _, a := range arms {
		lists = append(lists, a.listing.Rows)
	}
	lists = append(lists, original)
	modes := map[string]map[string]bool{}
	params := map[string]bool{}
	for _, b := range slices.Concat(lists...) {
		if modes[b.Name] == nil {
			modes[b.Name] = map[string]bool{}
		}
		modes[b.Name][b.Mode] = true
		for name := range b.Params {
			params[name] = true
		}
	}
	if len(modes) == 0 {
		if len(options) == 0 {
			return nil, nil, errors.New("there are no benchmarks: no method is marked @Benchmark")
		}
		return nil, nil, fmt.Errorf("no benchmark matches the JMH options %q. A pattern is a regular expression, "+
			"looked for in each benchmark's full name; `java -jar JAR -l` lists those", strings.Join(options, " "))
	}
	// JMH passes over a misspelt parameter, and measures the default values.
	for i, option := range options {
		if name, _, _ := strings.Cut(option, "="); i > 0 && options[i-1] == "-p" && !params[name] {
			known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(params)), ", "), "none")
			return nil, nil, fmt.Errorf("-p %s: no selected benchmark has that parameter (they have: %s)", option, known)
		}
	}

	var ids []measure.ID
	found := map[string][]*benchmark{} // by key, with an entry for each list
	for i, list := range lists {
		for _, b := range list {
			id := identify(b, len(modes[b.Name]) > 1)
			if found[id.Key()] == nil {
				ids, found[id.Key()] = append(ids, id), make([]*benchmark, len(lists))
			}
			found[id.Key()][i] = &b
		}
	}
	slices.SortStableFunc(ids, func(a, b measure.ID) int { return cmp.Compare(a.Name, b.Name) })
	for _, id := range ids {
		r, versions := row{id: id}, found[id.Key()]
		states := make([]presence.On, len(arms))
		for i, a := range arms {
			states[i].Arm = a.Name
			if versions[i] != nil {
				states[i].State, r.on = presence.Runs, append(r.on, *versions[i])
			}
		}
		if versions[len(arms)] != nil && slices.Contains(versions[1:len(arms)], nil) {
			states[0].State = presence.Runs
		}
		if omission := presence.Omission(states); omission != nil {
			omitted = append(omitted, measure.Row{ID: id, Omission: omission})
		} else {
			rows = append(rows, r)
		}
	}
	return rows, omitted, nil
}

// identify names a row. Its mode is a parameter only where it tells rows apart.
func identify(b benchmark, severalModes bool) measure.ID {
	id := measure.ID{Name: b.Name}
	if len(b.Params) > 0 || severalModes {
		id.Params = maps.Clone(b.Params)
	}
	if severalModes {
		id.Params[jmhresult.ModeParam(b.Params)] = b.Mode
	}
	return id
}

// listOriginal returns the benchmarks of the base as it was committed, if head's
// have been copied over them. A base that cannot be built or listed had none that
// could run, so the only error is the context's.
func listOriginal(ctx context.Context, h Harness, host *host, workspace runners.Workspace) ([]benchmark, error) {
	if workspace.Trees == nil || workspace.Trees.Original == nil || h.Sources != nil {
		return nil, nil
	}
	found, err := originalListing(ctx, h.Arms[0], host, workspace)
	if err != nil && ctx.Err() == nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		workspace.Say("passing over the base's own benchmarks: " + strings.TrimSuffix(reason, ":"))
	}
	return found.Rows, ctx.Err()
}

func originalListing(ctx context.Context, base Arm, host *host, workspace runners.Workspace) (listing, error) {
	root, dir, err := workspace.Trees.Original(ctx)
	if err != nil {
		return listing{}, err
	}
	original := base
	original.Name, original.Dir, original.Classpath = "the original base", dir, nil
	for _, entry := range base.entries() {
		if inside, ok := paths.Within(workspace.Trees.Roots[0], entry); ok {
			entry = filepath.Join(root, inside)
		}
		original.Classpath = append(original.Classpath, entry)
	}
	a, err := openArm(ctx, original, workspace.Say)
	if err != nil {
		return listing{}, err
	}
	return host.list(ctx, a)
}
