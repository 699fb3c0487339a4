//go:build !linux

package lockstep

import "context"

// Unavailable says why no process can take turns on this host, or is empty.
func Unavailable() string { return "turns need Linux" }

// Play needs Linux.
func Play(context.Context, Round) ([]Use, error) { return nil, Unfit(Unavailable()) }

// ChooseCPU returns no CPU, since pinning needs Linux.
func ChooseCPU([]int) (cpu int, ok bool) { return 0, false }
