package lockstep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/internal/host"
)

const (
	stalled  Unfit = "an arm waited for something that another held"
	crowded  Unfit = "the arms do not fit in memory together"
	ownClock Unfit = "it reads the clock itself, which goes on in another arm's turn"
	unseated Unfit = "its process did not ask for turns"
)

// memoryEvery is how often free memory is looked at, and wakeEvery a process that is asleep.
const memoryEvery, wakeEvery = 50 * time.Millisecond, 200 * time.Microsecond

// table is one call of [Play].
type table struct {
	Round
	seats []*seated
	cpu   int
	// memory is what was free at the start, and looked when that was last checked.
	memory float64
	looked time.Duration
}

// Play runs a round. Each process starts alone, as far as its first timed work, and ends alone. The
// error is an [Unfit], or else that of the first player to fail. No process outlives the call.
func Play(ctx context.Context, round Round) (uses []Use, err error) {
	dir, err := os.MkdirTemp("", "perfnb-turns-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	t := &table{Round: round, memory: host.FreeMemory()}
	defer func() {
		for _, s := range t.seats {
			s.leave()
		}
	}()
	if err := t.start(ctx, dir); err != nil {
		return nil, err
	}
	t.Lull.await(saturated, time.Sleep)
	began := now()
	if err := t.takeTurns(); err != nil {
		return nil, err
	}
	t.Lull.earn(now() - began)
	for _, s := range t.seats {
		write(s.answer, int64(0))
		s.tasks.thaw(t.cpu)
		if <-s.done; s.err != nil {
			return nil, s.err
		}
		uses = append(uses, s.use)
	}
	return uses, nil
}

// patience is how long to wait for work that should take a time, before taking it for a deadlock.
func patience(usual time.Duration) time.Duration { return 2*time.Second + 5*usual }

func (t *table) start(ctx context.Context, dir string) error {
	var baton sync.Mutex
	limit := time.Duration(math.MaxInt64 / 2) // the first has nobody to wait for
	for i, player := range t.Players {
		s, err := sit(ctx, player, &Seat{Dir: filepath.Join(dir, fmt.Sprint(i)), Trial: t.Trial, players: len(t.Players), outer: ctx, baton: &baton})
		if err != nil {
			return Unfit("its pipes cannot be made: " + err.Error())
		}
		t.seats = append(t.seats, s)
		began := now()
		for s.stage == 0 {
			if r := s.next(now() + memoryEvery); r.Kind == align {
				s.tasks = followTasks(int(r.A))
				s.tasks.look()
				s.tasks.freeze()
				s.stage, s.owed, s.use.Written = 1, true, -s.tasks.written()
			} else if r.Kind != 0 {
				return s.failure(r)
			} else if err := t.check(began + limit); err != nil {
				return err
			}
		}
		if i == 0 {
			limit = patience(max(now()-began, t.Expected))
		}
	}
	return nil
}

// failure explains a request that ends the round.
func (s *seated) failure(r request) error {
	if r.Kind == refuse {
		return ownClock
	}
	if r.Kind == exited {
		<-s.done
		return cmp.Or[error](s.err, unseated)
	}
	return unseated
}

// check ends a round that is past a deadline, or is about to use up the memory.
func (t *table) check(deadline time.Duration) error {
	if now() > deadline {
		return stalled
	}
	if len(t.seats) > 1 && now()-t.looked >= memoryEvery {
		if t.looked = now(); host.FreeMemory() < t.memory/8 {
			return crowded
		}
	}
	return nil
}

func (t *table) takeTurns() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	t.cpu, _ = ChooseCPU(t.CPUs)
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil && allowed.Count() > 1 { // keep off the processes' CPU
		others := allowed
		others.Clear(t.cpu)
		_ = unix.SchedSetaffinity(0, &others)
		defer func() { _ = unix.SchedSetaffinity(0, &allowed) }()
	}
	deadline := now() + patience(t.Expected*time.Duration(len(t.seats)))
	for slices.ContainsFunc(t.seats, func(s *seated) bool { return !s.finished }) {
		// Turns of one length would keep time with the benchmark's own cycles.
		scale := 0.7 + 0.6*rand.Float64()
		for piece := range 1 + pieces {
			for _, s := range t.seats {
				share := s.Share(s.stage)
				if (share == Pieces) != (piece > 0) || !t.due(s) {
					continue
				}
				length := time.Duration(scale * float64(s.Turn))
				if share == Pieces {
					if length /= pieces; t.Cold {
						emptyCache(t.cpu)
					}
				}
				if err := t.turn(s, length, deadline); err != nil {
					return err
				}
			}
		}
		if err := t.check(deadline); err != nil {
			return err
		}
	}
	return nil
}

// due reports whether a process has work to do that no other has yet to reach.
func (t *table) due(s *seated) bool {
	return !s.finished && !slices.ContainsFunc(t.seats, func(other *seated) bool { return !other.finished && other.stage < s.stage })
}

// turn lets a process run for a time, or until it aligns or finishes. One that is asleep then keeps
// its turn until it wakes, or the rest of its wait would be free.
func (t *table) turn(s *seated, length, deadline time.Duration) error {
	alone := s.Share(s.stage) == Alone
	if w := s.tasks.look(); len(s.spells) > 0 {
		s.explain(w)
	}
	oneThread := t.OneThread && !alone
	if oneThread && s.switchesOften() {
		return ErrSwitches
	}
	if s.owed {
		write(s.answer, map[bool]int64{true: 1}[oneThread])
		s.owed = false
	}
	from := s.tasks.thaw(t.cpu)
	for end := from + length; ; {
		r := s.next(end)
		if r.Kind == 0 && (alone || s.tasks.asleep()) {
			if err := t.check(deadline); err != nil {
				return err
			}
			if end = now() + wakeEvery; alone {
				end += memoryEvery
			}
			continue
		}
		if r.Kind != lost {
			s.tasks.freeze()
		}
		s.add(from, now(), alone)
		switch r.Kind {
		case lost:
			s.explain(s.tasks.look())
			answer := s.lost(time.Duration(r.A), time.Duration(r.B), alone)
			from = now()
			write(s.answer, int64(answer))
			continue
		case align:
			s.stage, s.owed = s.stage+1, true
		case finish:
			s.finished, s.use.Written = true, s.use.Written+s.tasks.written()
		case refuse, exited:
			return s.failure(r)
		}
		return nil
	}
}
