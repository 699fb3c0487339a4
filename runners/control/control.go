// Package control adds an A/A row to any harness.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
)

// Add returns the harness with one more row, named "control": its first usable row,
// measured with the base in the place of every arm. A difference there can only
// come from the host or the method.
func Add(harness runners.Harness) runners.Harness { return controlled{spec.Harness{Value: harness}} }

func init() { spec.Register[controlled]("control") }

type controlled struct {
	Of spec.Harness `json:"harness"`
}

func (c controlled) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	harness, ok := c.Of.Value.(runners.Harness)
	if !ok {
		return nil, errors.New("a control needs a harness to repeat")
	}
	suite, err := harness.Build(ctx, workspace)
	if err != nil || len(suite.Arms) == 0 {
		return suite, err
	}
	suite.Resolved = Add(suite.Resolve(harness))
	if len(suite.Rows) == 0 {
		if len(suite.Omitted) > 0 { // a hypothesis may name it all the same
			omission := &measure.Omission{Reason: measure.Skipped, Detail: "has no row to repeat"}
			suite.Omitted = append(suite.Omitted, measure.Row{ID: measure.ID{Name: measure.ControlRow}, Omission: omission})
		}
		return suite, nil
	}
	if slices.ContainsFunc(suite.Rows, func(id measure.ID) bool { return id.Name == measure.ControlRow }) {
		err := fmt.Errorf("a row is already named %q; rename it, or do without the added control", measure.ControlRow)
		if suite.Close != nil {
			err = errors.Join(err, suite.Close())
		}
		return nil, err
	}
	repeated := firstUsable(ctx, suite, workspace)
	if suite.Aliases == nil {
		suite.Aliases = map[int]runners.Alias{}
	}
	suite.Aliases[len(suite.Rows)] = runners.Alias{Row: repeated, Arms: make([]int, len(suite.Arms))} // the base is arm 0
	suite.Rows = append(slices.Clip(suite.Rows), measure.ID{Name: measure.ControlRow})
	suite.Subject = append(suite.Subject, measure.Fact{Name: "Control", Value: fmt.Sprintf("%s, with %s on every arm", suite.Rows[repeated], suite.Arms[0].Name)})
	return suite, nil
}

// firstUsable passes over the rows that are excluded, are aliases, or fail on the base.
func firstUsable(ctx context.Context, suite *runners.Suite, workspace runners.Workspace) int {
	for row, id := range suite.Rows {
		if _, alias := suite.Aliases[row]; alias || slices.ContainsFunc(workspace.Exclude, id.Matches) {
			continue
		}
		if !suite.Discovered || len(suite.Identical) == len(suite.Rows) {
			return row
		}
		if _, err := suite.Measure(ctx, row, 0); err == nil {
			return row
		}
	}
	return 0
}
