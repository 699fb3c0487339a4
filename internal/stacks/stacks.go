// Package stacks holds what the readers and recorders of profiles share.
package stacks

import (
	"errors"
	"fmt"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

// most bounds a profile's call tree, which takes at least 8 bytes a node.
const most = 100_000_000

// Check refuses a profile whose newest stack shows that it has outgrown the limit.
func Check(newest hotspots.Stack) error {
	if newest > most {
		return fmt.Errorf("its call tree has more than the limit of %d million nodes; record for a shorter time, or with shallower stacks", most/1_000_000)
	}
	return nil
}

// ErrNoSamples is wrapped by the error for a recording that has no samples.
var ErrNoSamples = errors.New("no CPU, wall or allocation samples")
