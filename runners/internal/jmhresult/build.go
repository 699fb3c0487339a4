package jmhresult

import (
	"context"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
)

// IdenticalJars is the code of the warning that two arms run the same code.
const IdenticalJars = "identical-binaries"

// BuildGiven builds a JMH harness for one that wraps it and names its own rows and
// arms. Every row is measured, even on arms that are alike, and one that fails is
// an error.
func BuildGiven(ctx context.Context, harness runners.Harness, workspace runners.Workspace) (*runners.Suite, error) {
	workspace.Trees = nil
	suite, err := harness.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	suite.Discovered = false
	suite.Warnings = slices.DeleteFunc(suite.Warnings, func(w measure.Warning) bool { return w.Code == IdenticalJars })
	return suite, nil
}
