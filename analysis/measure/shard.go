package measure

import (
	"errors"
	"fmt"
	"slices"
)

// MaxShards is the most shards that an experiment can be divided into.
const MaxShards = 1000

// Shard is one of the parts into which an experiment's rows are divided, so
// that several hosts can measure them. The zero value is the whole experiment.
type Shard struct {
	// Index counts from 1. It is 0 in a set that was merged from shards.
	Index int `json:"index"`
	Count int `json:"count"`
	// Copies is how many hosts are to measure each shard. It is set only on a cluster.
	Copies int `json:"copies,omitempty"`
}

// StoredName returns the name under which this shard of an experiment is
// stored, so that shards can share a folder.
func (s Shard) StoredName(experiment string) string {
	if s.Index == 0 {
		return experiment
	}
	return fmt.Sprintf("%s.shard-%d-of-%d", experiment, s.Index, s.Count)
}

// Placement says which shards measure a row.
type Placement struct {
	ID
	Ruler bool `json:"ruler,omitempty"`
	// Shards is in ascending order. Controls and rulers have several.
	Shards []int `json:"shards"`
	// Position is the row's place in the experiment. It is set only under an [Abridgement].
	Position int `json:"position,omitempty"`
}

// Abridgement stands for the whole division of a large experiment. Each shard then lists
// little more than its own rows, or their size would grow with rows times shards.
type Abridgement struct {
	// Rows counts the placements, and Hash identifies them.
	Rows int    `json:"rows"`
	Hash string `json:"hash"`
}

// Unlisted counts the rows of the experiment that the set's division leaves out.
func (s *Set) Unlisted() int {
	if s.Abridged == (Abridgement{}) {
		return 0
	}
	return s.Abridged.Rows - len(s.Division)
}

// Host is one of the runs that a merged set was made from.
type Host struct {
	// Number stands for the host's name, which a report does not give. It counts from 1.
	Number      int     `json:"number"`
	Shard       int     `json:"shard"`
	Design      *Design `json:"design"`
	Environment []Fact  `json:"environment,omitempty"`
}

// DesignOf returns the design under which a row was measured: the set's or, in
// a merged set, its host's.
func (s *Set) DesignOf(row int) *Design {
	if at := s.Rows[row].Host - 1; at >= 0 && at < len(s.Hosts) && s.Hosts[at].Number == at+1 {
		return s.Hosts[at].Design
	}
	for _, host := range s.Hosts {
		if host.Number == s.Rows[row].Host {
			return host.Design
		}
	}
	return s.Design
}

// MissingCopies returns, by a shard's index, how many more hosts should have measured it.
func (s *Set) MissingCopies() []int {
	missing := slices.Repeat([]int{max(s.Shard.Copies, 1)}, s.Shard.Count+1)
	missing[s.Shard.Index]--
	for _, host := range s.Hosts {
		if host.Shard < len(missing) {
			missing[host.Shard] = max(missing[host.Shard]-1, 0)
		}
	}
	return missing
}

// MissingShards lists the other shards of the experiment that the set does not hold, or
// holds from too few hosts.
func (s *Set) MissingShards() (missing []int) {
	for index, copies := range s.MissingCopies() {
		if copies > 0 && index > 0 && index != s.Shard.Index {
			missing = append(missing, index)
		}
	}
	return missing
}

func (s *Set) validateShards() error {
	outside := func(index int) bool { return index < 1 || index > s.Shard.Count }
	switch {
	case s.Shard.Count < 0 || s.Shard.Count > MaxShards || (s.Shard.Index != 0 && outside(s.Shard.Index)):
		return fmt.Errorf("there can be no shard %d of %d", s.Shard.Index, s.Shard.Count)
	case s.Shard.Copies < 0 || s.Shard.Copies > MaxShards || s.Unlisted() < 0:
		return errors.New("its count of hosts or of rows is impossible")
	case slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Design == nil || s.Design == nil || outside(h.Shard) }):
		return errors.New("a host lacks its design or its shard")
	case slices.ContainsFunc(s.Division, func(p Placement) bool { return len(p.Shards) == 0 || slices.ContainsFunc(p.Shards, outside) }):
		return errors.New("a row is placed on no shard, or on one that does not exist")
	}
	return nil
}
