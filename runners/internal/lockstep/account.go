package lockstep

import (
	"slices"
	"time"
)

// spell is a stretch in which a process was free to run.
type spell struct {
	from, to time.Duration
	alone    bool
	// taken is the time in which its work waited while another program had the CPU, and idle that
	// in which it had none. maybeIdle does not count a helper's wait as work.
	taken, idle, maybeIdle time.Duration
}

// effort is how long a thread ran and waited for a CPU, and how often it got one.
type effort struct {
	ran, queued time.Duration
	switches    int
}

func (e effort) plus(other effort) effort {
	return effort{e.ran + other.ran, e.queued + other.queued, e.switches + other.switches}
}

// work is what a process's threads did in a spell: the busiest of them, and the others in all.
type work struct{ busiest, others effort }

// switchCost is about how long a thread takes to wake on an idle CPU of a virtual machine.
const switchCost = 25 * time.Microsecond

// account keeps the spells of one process.
type account struct {
	spells []spell
	use    Use
}

func (a *account) add(from, to time.Duration, alone bool) {
	a.spells = append(a.spells, spell{from: from, to: to, alone: alone})
	a.use.Turns += to - from
}

// explain divides the last spell. Waiting that the process's own threads may have caused is its own cost.
func (a *account) explain(w work) {
	s := &a.spells[len(a.spells)-1]
	length, all := s.to-s.from, w.busiest.plus(w.others)
	s.taken, s.idle = max(0, min(w.busiest.queued-w.others.ran, length-w.busiest.ran)), max(0, length-all.ran-all.queued)
	s.maybeIdle = max(0, length-all.ran-w.busiest.queued)
	// On a host that is seen to be busy, it may also have slept while a helper of its own was in a queue.
	if s.taken > time.Duration(w.busiest.switches)*switchCost {
		s.taken = max(s.taken, min(all.queued-w.others.ran, length-all.ran))
	}
	a.use.Switches += w.busiest.switches
	if s.alone {
		a.use.Alone, a.use.Demand = a.use.Alone+length, a.use.Demand+all.ran+all.queued
	}
}

// switchesOften reports whether the process has given so much of its turns to switches
// that no collector explains it.
func (a *account) switchesOften() bool {
	const maxShare = 0.25
	return float64(time.Duration(a.use.Switches-chanceSwitches)*switchCost) > maxShare*float64(a.use.Turns)
}

// lost returns how much of a timed stretch was not the process's own.
func (a *account) lost(from, to time.Duration, alone bool) time.Duration {
	var own, idle, maybeIdle time.Duration
	for _, s := range slices.Backward(a.spells) {
		if s.to <= from {
			break
		}
		if overlap := min(to, s.to) - max(from, s.from); overlap > 0 {
			share := float64(overlap) / float64(s.to-s.from)
			own += overlap - time.Duration(share*float64(s.taken))
			idle += time.Duration(share * float64(s.idle))
			maybeIdle += time.Duration(share * float64(s.maybeIdle))
		}
	}
	if alone {
		a.use.Timed, a.use.Idle, a.use.MaybeIdle = a.use.Timed+own, a.use.Idle+idle, a.use.MaybeIdle+maybeIdle
	}
	return to - from - own
}
