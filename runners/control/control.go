// Package control adds an A/A row to any harness.
package control

import (
	"context"
	"errors"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

// Add returns the harness with one more row, named "control": its first row,
// measured with the base in the place of every arm. A difference there can only
// come from the host or the method.
func Add(harness runners.Harness) runners.Harness { return controlled{harness} }

type controlled struct{ runners.Harness }

func (c controlled) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	suite, err := c.Harness.Build(ctx, workspace)
	if err != nil || len(suite.Arms) == 0 {
		return suite, err
	}
	if len(suite.Rows) == 0 {
		if len(suite.Omitted) > 0 { // a hypothesis may name it all the same
			omission := &measure.Omission{Reason: measure.Skipped, Detail: "has no row to repeat"}
			suite.Omitted = append(suite.Omitted, measure.Row{ID: measure.ID{Name: snippet.ControlRow}, Omission: omission})
		}
		return suite, nil
	}
	if err := snippet.AddControl(suite); err != nil {
		if suite.Close != nil {
			err = errors.Join(err, suite.Close())
		}
		return nil, err
	}
	return suite, nil
}
