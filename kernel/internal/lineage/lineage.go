// Package lineage follows what each cell of a notebook depends on, so that no
// result is shown under code or values that did not produce it.
//
// A cell depends on definitions, which have a name and a value, such as a
// parameter or a file that a cell wrote. It also depends on steps, such as shell
// commands, whose effects are unknown, so that only their order can be compared.
// Values and steps are kept as digests.
package lineage

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// The kinds of definition that a [Tracker] makes. Each starts a definition's name.
const (
	file        = "the file "
	variable    = "the variable "
	declaration = "the declaration of "
)

// Version is that of a [Stamp].
const Version = 1

// Stamp is what one execution of a cell did and depended on.
type Stamp struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	// Sets and Uses hold definitions by name. One that was missing has the value "".
	Sets map[string]string `json:"sets,omitempty"`
	Uses map[string]string `json:"uses,omitempty"`
	// Steps are the cell's own, and After those that ran before it.
	Steps []string `json:"steps,omitempty"`
	After []string `json:"after,omitempty"`
	// Exposed says that any file, variable or step may have affected the cell.
	Exposed bool `json:"exposed,omitempty"`
}

// Tracker follows the cells of one session, and keeps its settings' Cell up to date.
type Tracker struct {
	settings *settings.Settings
	// defined holds the files and variables, and steps is ordered by latest run.
	defined      map[string]string
	steps        []string
	declarations declarations
	// stamp is the running cell's, and found is what defined was when that began.
	stamp Stamp
	found map[string]string
	// seen counts the settings' events that belong to earlier cells.
	seen int
}

// NewTracker returns a tracker of a session in which no cell has run.
func NewTracker(s *settings.Settings) *Tracker {
	return &Tracker{settings: s, defined: map[string]string{}, declarations: declarations{}}
}

// Begin starts a cell.
func (t *Tracker) Begin(source string) {
	t.stamp = Stamp{Version: Version, Source: Source(source), Sets: map[string]string{}, Uses: map[string]string{}, After: slices.Clone(t.steps)}
	t.found, t.seen = maps.Clone(t.defined), len(t.settings.Events())
	t.settings.Cell.Source, t.settings.Cell.Code = t.stamp.Source, nil
}

// Source returns the digest of a cell's source.
func Source(source string) string {
	return settings.Digest(strings.TrimSpace(strings.ReplaceAll(source, "\r\n", "\n")))
}

// Mentions notes the parameters, variables and files that some of the cell's text names.
func (t *Tracker) Mentions(text string) {
	for _, use := range mention.FindAllStringSubmatch(text, -1) {
		t.settings.Param(use[1])
	}
	for name, value := range t.found {
		if word := strings.TrimPrefix(strings.TrimPrefix(name, file), variable); strings.Contains(text, word) {
			t.stamp.Uses[name] = value
		}
	}
}

// File notes that the cell has written a file.
func (t *Tracker) File(path, text string) { t.define(file+path, text) }

// Variable notes that the cell has set an environment variable.
func (t *Tracker) Variable(name, value string) { t.define(variable+name, value) }

func (t *Tracker) define(name, value string) {
	t.defined[name], t.stamp.Sets[name] = settings.Digest(value), settings.Digest(value)
	t.publish()
}

// Shell notes a shell script, which is a step unless it plainly changes nothing.
func (t *Tracker) Shell(script string) {
	if t.Mentions(script); !onlyPrints(script) {
		t.Step(script)
	}
}

// Step notes work that may change anything. It can read every parameter.
func (t *Tracker) Step(text string) {
	for name := range t.settings.Params {
		t.settings.Param(name)
	}
	step := settings.Digest(text, t.settings.Params)
	t.steps, t.stamp.Steps, t.stamp.Exposed = latest(t.steps, step), append(t.stamp.Steps, step), true
	t.publish()
}

// latest adds steps to a list that holds only the last run of each.
func latest(list []string, steps ...string) []string {
	for _, step := range steps {
		list = append(lists.Filter(list, func(other string) bool { return other != step }), step)
	}
	return list
}

// publish tells experiments what has been prepared for them.
func (t *Tracker) publish() {
	cell := &t.settings.Cell
	cell.Setup, cell.Steps = maps.Clone(t.defined), strings.Join(t.steps, " ")
}

// Go notes the cell's Go code, before it runs. Call keep if it compiled.
func (t *Tracker) Go(source string) (keep func()) {
	own, body := parseGo(source)
	all := maps.Clone(t.declarations)
	maps.Copy(all, own)
	for name, code := range own {
		t.stamp.Sets[declaration+name] = settings.Digest(code.tokens)
	}
	asked, acts := map[string]string{"the cell's Go code": settings.Digest(body.measuring)}, body.acts
	for name, code := range all.reached(body) {
		t.stamp.Uses[declaration+name], asked[declaration+name] = settings.Digest(code.tokens), settings.Digest(code.measuring)
		acts = acts || code.acts
	}
	if t.settings.Cell.Code = asked; acts {
		t.Step(settings.Digest(asked))
	}
	return func() { t.declarations = all }
}

// Stamp returns the cell's so far. A cell that showed results is exposed.
func (t *Tracker) Stamp(showedResults bool) Stamp {
	events, s := t.settings.Events(), t.stamp
	s.Sets, s.Uses = maps.Clone(s.Sets), maps.Clone(s.Uses)
	for _, event := range events[min(t.seen, len(events)):] {
		if event.Sets {
			s.Sets[event.Name] = event.Value
		} else {
			s.Uses[event.Name] = event.Value
		}
	}
	if s.Exposed = s.Exposed || showedResults; s.Exposed {
		maps.Copy(s.Uses, t.found)
	} else {
		s.After = nil
	}
	maps.DeleteFunc(s.Uses, func(name, _ string) bool { return s.Sets[name] != "" })
	return s
}
