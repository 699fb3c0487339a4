// Package remedies decides what snapshots of heaps say about the two remedies for idle tracers:
// shortcuts and speculative roots.
package remedies

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// RawFormat names the raw data of the comparison, and Experiment its blocks.
const (
	RawFormat  = "heap-remedies"
	Experiment = "remedies"
)

const rawVersion = 1

// An ITU below starved leaves the tracers idle more often than not. A remedy helps if it adds minGain points.
const starved, minGain = 50, 1

// Figures holds all that the verdict rests on. Each ITU is in percent, on so many tracers.
type Figures struct {
	Version int `json:"version"`
	// ID starts the names of the hypotheses.
	ID       string    `json:"id"`
	Tracers  int       `json:"tracers"`
	Programs []Program `json:"programs"`
}

// Program is the snapshots of one program.
type Program struct {
	Name string `json:"name"`
	// Started is when sampling began. It is zero for heaps from files.
	Started   time.Time  `json:"started,omitzero"`
	Snapshots []Snapshot `json:"snapshots"`
}

// Snapshot holds one heap's ITU with no remedy, with shortcuts, and with each seed of speculation.
type Snapshot struct {
	Plain       float64   `json:"itu"`
	Shortcuts   float64   `json:"shortcuts"`
	Speculation []float64 `json:"speculation"`
}

// Worst returns the least of each figure among the program's snapshots.
func (p Program) Worst() Snapshot {
	worst := p.Snapshots[0]
	worst.Speculation = slices.Clone(worst.Speculation)
	for _, s := range p.Snapshots {
		worst.Plain, worst.Shortcuts = min(worst.Plain, s.Plain), min(worst.Shortcuts, s.Shortcuts)
		for seed, itu := range s.Speculation {
			worst.Speculation[seed] = min(worst.Speculation[seed], itu)
		}
	}
	return worst
}

// Raw returns the figures, for a bundle.
func (f Figures) Raw() *report.Raw {
	f.Version = rawVersion
	data, _ := json.Marshal(f) // Its numbers are finite.
	return &report.Raw{Name: Experiment, Format: RawFormat, Data: data}
}

// FromRaw reads what [Figures.Raw] wrote.
func FromRaw(data []byte) (f Figures, err error) {
	if err = json.Unmarshal(data, &f); f.Version > rawVersion {
		return f, fmt.Errorf("it is in format %d, and this perfnb reads up to %d; upgrade perfnb", f.Version, rawVersion)
	}
	var seeds []int
	for _, p := range f.Programs {
		if len(p.Snapshots) == 0 {
			return f, fmt.Errorf("%s has no snapshot", p.Name)
		}
		seeds = lists.AddNew(seeds, lists.Map(p.Snapshots, func(s Snapshot) int { return len(s.Speculation) })...)
	}
	if err == nil && (len(seeds) != 1 || seeds[0] < 2) {
		err = errors.New("it needs snapshots that all have the same two or more seeds")
	}
	return f, err
}

// Scorecard judges three claims: that there is something to remedy, that shortcuts help, and that they
// do better than speculation. Only the last has any chance in it.
func (f Figures) Scorecard() *report.Scorecard {
	narrowest := slices.MinFunc(f.Programs, func(a, b Program) int { return cmp.Compare(a.Worst().Plain, b.Worst().Plain) })
	gain, leads := 0.0, make([]float64, len(narrowest.Worst().Speculation))
	for _, worst := range lists.Map(f.Programs, Program.Worst) {
		gain += (worst.Shortcuts - worst.Plain) / float64(len(f.Programs))
		for seed, itu := range worst.Speculation {
			leads[seed] += (worst.Shortcuts - itu) / float64(len(f.Programs))
		}
	}
	lead, half := infer.MeanInterval(leads)
	tracers, itu := report.Plural(f.Tracers, "tracer"), narrowest.Worst().Plain
	narrow := fmt.Sprintf("The narrowest heap, that of %s, keeps %s busy %s%% of the time.", narrowest.Name, tracers, report.Digits(itu, 3))
	name, best := f.bestShortcuts()
	helps, help := best.Shortcuts-best.Plain >= minGain, "Shortcuts add less than a point to every snapshot."
	if helps {
		help = fmt.Sprintf("Shortcuts do most in a snapshot of %s, whose ITU rises from %.1f%% to %.1f%%.", name, best.Plain, best.Shortcuts)
	}
	card := &report.Scorecard{Verdict: report.Pass, Hypotheses: []report.Score{{
		Result: result(itu < starved, itu >= starved), Evidence: narrow,
		Statement: fmt.Sprintf("In some snapshot, %s are idle more than half of the time.", tracers),
		Falsifier: "Every snapshot keeps them busy at least half of the time.",
	}, {
		// Whether they raise a program's worst ITU depends on which moment of its start-up was caught.
		Result: result(helps, !helps), Evidence: help,
		Statement: "In some snapshot, shortcuts add at least a point to the ITU.",
		Falsifier: "They add less to every one.",
	}, {
		Result:    result(lead-half > 0, lead+half <= 0),
		Evidence:  fmt.Sprintf("They lead by %.2f points (95%% interval over seeds: %.2f to %.2f).", lead, lead-half, lead+half),
		Statement: "In these snapshots, a program's worst ITU is higher with shortcuts than with speculative roots, on average.",
		Falsifier: "The interval for the lead of shortcuts lies at or below 0.",
	}}}
	for i := range card.Hypotheses {
		h := &card.Hypotheses[i]
		if h.ID, h.Kind = f.ID+string(rune('a'+i)), "claim"; h.Result == report.Refuted {
			card.Verdict = report.Fail
		} else if h.Result == report.Undecided && card.Verdict == report.Pass {
			card.Verdict, card.Remedy = report.Inconclusive, "Simulate more seeds."
		}
	}
	card.Finding = fmt.Sprintf("%s In these snapshots, shortcuts change that share, at a program's worst moment, by %s points on average, and speculative roots by %s.", narrow, signed(gain), signed(gain-lead))
	if max(gain, gain-lead) < minGain {
		card.Finding += " So neither improves the worst case here, though a few snapshots can miss a program's deepest moment."
	}
	card.Finding += " " + help
	return card
}

// bestShortcuts returns the snapshot to which shortcuts add most, and its program.
func (f Figures) bestShortcuts() (name string, best Snapshot) {
	for _, p := range f.Programs {
		for _, s := range p.Snapshots {
			if s.Shortcuts-s.Plain > best.Shortcuts-best.Plain {
				name, best = p.Name, s
			}
		}
	}
	return name, best
}

func result(holds, refuted bool) report.Result {
	switch {
	case holds:
		return report.Holds
	case refuted:
		return report.Refuted
	}
	return report.Undecided
}

// signed writes a change to one decimal, with a sign unless that is zero.
func signed(change float64) string {
	if math.Abs(change) < 0.05 {
		return "0.0"
	}
	return fmt.Sprintf("%+.1f", change)
}
