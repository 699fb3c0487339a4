package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/runners"
)

// Question is all in a notebook that decides what a cell measures. It holds digests,
// since a value may be a secret, under names that a message can use.
type Question map[string]string

const effortFact = "its setting effort"

// Question returns that of the running cell. With code set, Go decides what is
// measured. Code and steps can read any parameter.
func (s *Settings) Question(code bool) Question {
	q := Question{}
	maps.Copy(q, s.Cell.Setup)
	if s.Cell.Steps != "" {
		q["what was run before it"] = Digest(s.Cell.Steps)
	}
	if code {
		maps.Copy(q, s.Cell.Code)
	}
	if code || s.Cell.Steps != "" {
		for name, value := range s.Params {
			q[parameter+name] = Digest(value)
		}
	}
	if s.Effort != "" {
		q[effortFact] = Digest(string(s.Effort))
	}
	return q
}

// question adds an experiment's own settings. Hypotheses and margins are not
// among them: reuse exists to change those.
func (s *Settings) question(e runners.Experiment) Question {
	value, _ := json.Marshal(e) // Running it reports what cannot be written.
	q := s.Question(spec.HoldsCode(value))
	dir, _ := os.Getwd() // The notebook may move with its store.
	for _, fact := range spec.Identity(value, spec.Attempt) {
		if rest, inside := strings.CutPrefix(fact.Value+"/", dir+"/"); inside {
			fact.Value = "./" + rest
		}
		q["its setting "+strings.TrimPrefix(fact.Name, "harness.")] = Digest(fact.Value)
	}
	return q
}

// Changes names what differs from a stored question. Any effort will do unless one is asked for.
func (q Question) Changes(stored Question) (names []string) {
	for _, name := range lists.AddNew(slices.Sorted(maps.Keys(q)), slices.Sorted(maps.Keys(stored))...) {
		was := stored[name]
		if name == effortFact {
			was = cmp.Or(was, Digest(string(runners.Standard)))
		}
		if q[name] != was && (name != effortFact || q[name] != "") {
			names = append(names, name)
		}
	}
	return names
}

// claim says that a cell measured an attempt. An attempt's claims are kept in its folder.
type claim struct {
	Version  int       `json:"version"`
	Time     time.Time `json:"time"`
	Notebook string    `json:"notebook"`
	Session  string    `json:"session"`
	ID       string    `json:"id"`
	Count    int       `json:"count"`
	Cells    int       `json:"cells"`
	Source   string    `json:"source"`
	Question Question  `json:"question"`
	attempt  int
}

const claimVersion, claimsFile = 1, "cells.jsonl"

func (c claim) key() string { return Digest(c) }

// attempts returns a stored experiment's folder and its attempts' numbers.
func (s *Settings) attempts(name string) (folder string, numbers []int) {
	folder, err := journal.Folder(s.Store, name)
	if err == nil {
		numbers, _ = journal.Attempts(folder) // Running or loading it reports a damaged store.
	}
	return folder, numbers
}

func (s *Settings) claim(folder string, attempt int, q Question) error {
	c := s.Cell
	return appendLine(filepath.Join(journal.AttemptDir(folder, attempt), claimsFile),
		claim{claimVersion, time.Now().UTC(), c.Notebook, Digest(c.Session), c.ID, c.Count, c.Cells, c.Source, q, attempt})
}

func readClaims(folder string, attempt int) (claims []claim) {
	for _, c := range readLines[claim](filepath.Join(journal.AttemptDir(folder, attempt), claimsFile)) {
		if c.attempt = attempt; c.Version == claimVersion {
			claims = append(claims, c)
		}
	}
	return claims
}

// ownClaim finds the attempt that the running cell measured for a question, in an earlier session.
func (s *Settings) ownClaim(name string, e runners.Experiment, q Question) (claim, error) {
	folder, numbers := s.attempts(name)
	var all []claim
	for _, n := range numbers {
		all = append(all, lists.Filter(readClaims(folder, n), func(c claim) bool { return c.Session != Digest(s.Cell.Session) })...)
	}
	slices.SortStableFunc(all, func(a, b claim) int { return a.Time.Compare(b.Time) })
	fitting := lists.Filter(all, func(c claim) bool { return q.Changes(c.Question) == nil })
	refuse := func(why string) (claim, error) {
		return claim{}, fmt.Errorf("%s cannot be reused: %s; run without --reuse, or see what is stored with `perfnb show %[1]s`", name, why)
	}
	if all == nil {
		set, err := store.Open(s.Store).Load(name)
		if err != nil {
			return claim{}, fmt.Errorf("%w; measure once without --reuse", err)
		} else if !s.showsSameCommands(set, e) {
			return refuse("the store does not say that this cell measured it")
		}
		fitting = []claim{{attempt: set.Design.Attempt, Source: name}}
	} else if fitting == nil {
		slices.Reverse(all)
		nearest := slices.MinFunc(all, func(a, b claim) int { return len(q.Changes(a.Question)) - len(q.Changes(b.Question)) })
		return refuse("since it was measured, there is a change in " + report.List(q.Changes(nearest.Question), 3))
	}
	if c, found := s.choose(fitting); found {
		return c, nil
	}
	return refuse("other cells measure the same, and no stored attempt is known to be this one's")
}

// choose picks among the claims of one question, which are in order of time.
func (s *Settings) choose(claims []claim) (claim, bool) {
	cell, events := s.Cell, s.Events()
	if own := lists.Filter(claims, func(c claim) bool { return c.Notebook == cell.Notebook || c.Notebook == "" }); own != nil {
		claims = own
	}
	// Only the latest run counts, and in Jupyter only a cell's latest execution.
	session := claims[len(claims)-1].Session
	claims = lists.Filter(claims, func(c claim) bool {
		return c.Session == session && !slices.ContainsFunc(claims, func(later claim) bool {
			return later.Session == session && later.ID == c.ID && later.Count > c.Count
		})
	})
	free := lists.Filter(claims, func(c claim) bool {
		return !slices.ContainsFunc(events, func(e Event) bool { return e.Claim == c.key() })
	})
	for _, fits := range []func(claim) bool{
		func(c claim) bool { return c.ID == cell.ID && c.Source == cell.Source },
		func(c claim) bool { return c.Source == cell.Source },
		func(c claim) bool {
			return len(claims) == 1 || c.ID == cell.ID && (c.Cells == 0 || c.Cells == cell.Cells)
		},
	} {
		if at := slices.IndexFunc(free, fits); at >= 0 {
			return free[at], true
		}
	}
	return claim{}, false
}

// showsSameCommands reports whether a set of the first release, which stored no
// claims, plainly holds the experiment: its arms are the commands, and nothing else counts.
func (s *Settings) showsSameCommands(set *measure.Set, e runners.Experiment) bool {
	value, _ := json.Marshal(e)
	var lines []string
	for _, fact := range spec.Identity(value, spec.Subject) {
		switch field := fact.Name[strings.LastIndexByte(fact.Name, '.')+1:]; field {
		case "line":
			lines = append(lines, fact.Value)
		case "kind", "name", "warmup":
		default:
			return false
		}
	}
	return set.Design.Experiment == nil && s.Cell.Steps == "" && len(s.Cell.Setup) == 0 &&
		slices.Equal(lines, lists.Map(set.Arms, func(arm measure.Arm) string { return arm.Detail }))
}

// NoteData records that the cell has made, or used, the version of some stored
// measurements that the values identify.
func (s *Settings) NoteData(name string, sets bool, version ...any) {
	s.note(Event{Name: MeasurementsOf + name, Value: Digest(version...), Sets: sets})
}

// lastSet returns the session's latest event that made the measurements of a name.
func (s *Settings) lastSet(name string) (Event, bool) {
	for _, e := range slices.Backward(s.Events()) {
		if e.Sets && e.Name == MeasurementsOf+name {
			return e, true
		}
	}
	return Event{}, false
}

// HasMade reports whether a cell of this session has made the measurements of a name.
func (s *Settings) HasMade(name string) bool {
	_, found := s.lastSet(name)
	return found
}

func setEvent(name string, set *measure.Set) Event {
	runs := lists.Sum(set.Rows, func(row measure.Row) int { return len(row.Runs) })
	return Event{Name: MeasurementsOf + name, Value: Digest(set.Design.Started, runs), Attempt: set.Design.Attempt}
}
