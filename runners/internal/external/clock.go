package external

import (
	"context"
	_ "embed" // for the clock
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/process"
)

// Clock is a way for a process to leave the other arms' turns out of its timer. The variable
// PERFNB_SEAT names the folder of its pipes, if it takes turns.
type Clock int

const (
	// Own is for a process that asks by itself, and whose tool chooses how much work it does.
	Own Clock = iota
	// Timed is for one that asks by itself, and runs each stage until a time.
	Timed
	// Preloaded gives a compiled program a library that stands in for the system's clock.
	Preloaded
)

//go:embed clocks/preload.c
var preloadSource []byte

// fit implements [runners.Suite.Turns].
func (r *runner) fit(ctx context.Context, index int) lockstep.Fit {
	if r.Clock == Preloaded && r.preload+r.noPreload == "" && r.buildPreload(ctx) != nil {
		r.noPreload = "its clock needs a C compiler, cc, to leave out the other arms' turns"
	}
	return lockstep.Fit{Obstacle: r.noPreload, Operation: r.rows[index].operation}
}

func (r *runner) buildPreload(ctx context.Context) error {
	source, library := filepath.Join(r.dir, "preload.c"), filepath.Join(r.dir, "preload.so")
	if err := os.WriteFile(source, preloadSource, 0o600); err != nil {
		return err
	}
	_, err := process.Run(ctx, process.Command{Args: []string{"cc", "-O2", "-shared", "-fPIC", "-o", library, source, "-ldl", "-lpthread"}, Timeout: r.Timeout})
	if err == nil {
		r.preload = library
	}
	return err
}

// seatVariables tell a process how to take turns.
func (r *runner) seatVariables(arm int, seat *lockstep.Seat) (env []string) {
	if r.Clock == Timed {
		stages, each := 1, seat.Stretch(r.Time)
		if seat != nil && seat.Trial {
			stages, each = len(lockstep.TrialStages), each/2
		}
		env = append(env, fmt.Sprint("PERFNB_STAGES=", stages), fmt.Sprint("PERFNB_STAGE_NS=", each.Nanoseconds()), fmt.Sprint("PERFNB_WARMUP_NS=", r.Time.Nanoseconds()))
	}
	if seat == nil {
		return env
	}
	if r.Clock == Preloaded {
		libraries := r.preload
		for _, entry := range slices.Concat(os.Environ(), r.envs[arm]) { // An allocator of the user's must stay.
			if others, ok := strings.CutPrefix(entry, "LD_PRELOAD="); ok {
				libraries = others + ":" + r.preload
			}
		}
		env = append(env, "LD_PRELOAD="+libraries)
	}
	return append(env, "PERFNB_SEAT="+seat.Dir)
}
