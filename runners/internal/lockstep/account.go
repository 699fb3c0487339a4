package lockstep

import (
	"slices"
	"time"
)

// spell is a stretch in which a process was free to run.
type spell struct {
	from, to time.Duration
	// taken is the time in which its work waited while another program had the CPU, and idle that
	// in which it had none.
	taken, idle time.Duration
}

// work is what a process's threads did in a spell: the busiest of them, and the others in all.
type work struct{ ran, queued, othersRan, othersQueued time.Duration }

// account keeps the spells of one process.
type account struct {
	spells []spell
	use    Use
}

func (a *account) add(from, to time.Duration) {
	a.spells = append(a.spells, spell{from: from, to: to})
	a.use.Turns += to - from
}

// explain divides the last spell. Waiting that the process's own threads may have caused is its own cost.
func (a *account) explain(w work) {
	s := &a.spells[len(a.spells)-1]
	length := s.to - s.from
	s.taken = max(0, min(w.queued-w.othersRan, length-w.ran))
	s.idle = max(0, length-w.ran-w.queued-w.othersRan-w.othersQueued)
}

// lost returns how much of a timed stretch was not the process's own.
func (a *account) lost(from, to time.Duration, alone bool) time.Duration {
	var own, idle time.Duration
	for _, s := range slices.Backward(a.spells) {
		if s.to <= from {
			break
		}
		if overlap := min(to, s.to) - max(from, s.from); overlap > 0 {
			share := float64(overlap) / float64(s.to-s.from)
			own += overlap - time.Duration(share*float64(s.taken))
			idle += time.Duration(share * float64(s.idle))
		}
	}
	if alone {
		a.use.Timed, a.use.Idle = a.use.Timed+own, a.use.Idle+idle
	}
	return to - from - own
}
