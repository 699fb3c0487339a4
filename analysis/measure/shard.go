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
	for _, host := range s.Hosts {
		if host.Number == s.Rows[row].Host {
			return host.Design
		}
	}
	return s.Design
}

// MissingShards lists the shards of the experiment that the set does not hold.
func (s *Set) MissingShards() []int {
	var missing []int
	for index := 1; index <= s.Shard.Count; index++ {
		if index != s.Shard.Index && !slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Shard == index }) {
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
	case slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Design == nil || s.Design == nil || outside(h.Shard) }):
		return errors.New("a host lacks its design or its shard")
	case slices.ContainsFunc(s.Division, func(p Placement) bool { return len(p.Shards) == 0 || slices.ContainsFunc(p.Shards, outside) }):
		return errors.New("a row is placed on no shard, or on one that does not exist")
	}
	return nil
}
