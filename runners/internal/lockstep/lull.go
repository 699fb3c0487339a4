package lockstep

import "time"

const (
	// maxCredit is the longest wait, and lookEvery how often the host is looked at meanwhile.
	maxCredit, lookEvery = time.Second, 5 * time.Millisecond
	// maxInVain is how long to have waited, in all, before a busy host is taken to stay so.
	maxInVain = 2 * time.Second
)

// Lull lets an experiment's rounds wait for the end of a burst of other work. Turns give both arms
// the same burst, but one still doubles a round's noise. Waiting takes at most half as long as the turns do.
type Lull struct{ credit, inVain time.Duration }

// await returns when the host is not busy, or the time for waiting is spent.
func (l *Lull) await(busy func() bool, sleep func(time.Duration)) {
	for busy() {
		if l.credit < lookEvery || l.inVain >= maxInVain {
			return
		}
		sleep(lookEvery)
		l.credit, l.inVain = l.credit-lookEvery, l.inVain+lookEvery
	}
	l.inVain = 0
}

// earn takes in the time of a round's turns.
func (l *Lull) earn(turns time.Duration) { l.credit = min(l.credit+turns/2, maxCredit) }
