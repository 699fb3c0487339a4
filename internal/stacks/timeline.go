package stacks

import (
	"errors"
	"math"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

// maxWeight keeps the sum of a profile's weights within an int64.
const maxWeight = 1 << 60

// Weights rounds a file's amounts to weights, and adds them up.
type Weights struct{ total float64 }

// Take returns an amount as a weight. A negative one, from a clock that stepped back, is 0.
func (w *Weights) Take(amount float64) (int64, error) {
	amount = math.Round(max(amount, 0))
	if w.total += amount; !(w.total <= maxWeight) {
		return 0, errors.New("its times or sizes are too large to be real; the file may be damaged, so copy it again")
	}
	return int64(amount), nil
}

// Timeline turns one thread's entries into calls and exits from them, in order, into
// wall time or another kind of weight.
type Timeline struct {
	Profile *hotspots.Profile
	Weights *Weights
	Kind    hotspots.Kind
	Thread  string

	open []hotspots.Stack
	now  float64
}

// Enter opens a call at a time in nanoseconds.
func (t *Timeline) Enter(frame hotspots.FrameID, at float64) error {
	caller, err := t.advance(at)
	t.open = append(t.open, t.Profile.Push(caller, frame))
	return errors.Join(err, Check(t.open[len(t.open)-1]))
}

// Exit closes the innermost call.
func (t *Timeline) Exit(at float64) error {
	_, err := t.advance(at)
	t.open = t.open[:len(t.open)-1]
	return err
}

// advance charges the time up to at to the innermost call, which it returns.
func (t *Timeline) advance(at float64) (hotspots.Stack, error) {
	if len(t.open) == 0 {
		t.now = at
		return 0, nil
	}
	stack := t.open[len(t.open)-1]
	weight, err := t.Weights.Take(at - t.now)
	if t.now = max(t.now, at); weight > 0 {
		t.Profile.Add(hotspots.Sample{Kind: t.Kind, Stack: stack, Thread: t.Thread, Count: 1, Weight: weight})
	}
	return stack, err
}
