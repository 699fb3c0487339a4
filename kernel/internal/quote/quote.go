// Package quote fills in a %%prose cell, whose Markdown quotes results by name.
package quote

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/store"
)

// Shown holds the latest results of each experiment, by its name.
type Shown map[string]*experiment

type experiment struct {
	card *report.Scorecard
	rows []report.Ratio
}

// Add takes the results among some blocks, which follow their scorecard.
func (s Shown) Add(blocks ...report.Block) {
	for _, block := range blocks {
		if block.Scorecard != nil {
			s[block.Experiment] = &experiment{card: block.Scorecard}
		} else if e := s[block.Experiment]; e != nil && block.Results != nil {
			e.rows = slices.Concat(e.rows, block.Results.Figures().Rows, block.Results.Geomeans)
		}
	}
}

// Source is what a cell can quote.
type Source struct {
	Shown Shown
	// Stored, if not nil, loads an experiment.
	Stored func(name string) (*measure.Set, error)
	Param  func(name string) (value string, declared bool)
	// Shard says that rows may be absent because another host measures them.
	Shard bool
}

// ErrUnknown is the cause of an error that names no known experiment.
var ErrUnknown = errors.New("no experiment")

// templatePlace matches what text/template puts before its messages.
var templatePlace = regexp.MustCompile(`^template: cell:(\d+)(?::\d+)?: (?:executing "cell" at <.*?>: )?(?:error calling \w+: )?`)

type lineError struct {
	message string
	cause   error
}

func (e lineError) Error() string { return e.message }
func (e lineError) Unwrap() error { return e.cause }

// Render returns the Markdown of a cell's body, which starts at the cell's line 2.
func Render(body string, from Source) (string, error) {
	from.Shown = maps.Clone(from.Shown)
	var out strings.Builder
	functions := from.functions()
	parsed, err := template.New("cell").Option("missingkey=error").Funcs(functions).Parse(body)
	if err == nil {
		err = parsed.Execute(&out, map[string]any{})
	}
	if err == nil {
		return strings.Trim(out.String(), "\n"), nil
	}
	place := templatePlace.FindStringSubmatch(err.Error())
	if place == nil {
		return "", err
	}
	line, _ := strconv.Atoi(place[1]) // It is digits.
	message := fmt.Sprintf("line %d: %s", line+1, err.Error()[len(place[0]):])
	if !strings.Contains(place[0], "error calling") {
		message += fmt.Sprintf(`; write as in {{ speedup "NAME" }}, with one of %s`, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	return "", lineError{message, err}
}

// text is a name or a figure, which stays text when it is printed into Markdown.
type text string

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&#$|~]")

func (t text) String() string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(string(t)), " "), `\$0`)
}

func (s Source) functions() template.FuncMap {
	figure := func(write func(report.Ratio) string) func(string, ...string) (text, error) {
		return func(name string, row ...string) (text, error) {
			e, err := s.experiment(name)
			if err != nil {
				return "", err
			}
			x, err := e.row(name, row)
			if err != nil && s.Shard {
				return "(not in this shard)", nil
			}
			return text(write(x)), err
		}
	}
	fromCard := func(write func(*report.Scorecard) string) any {
		return func(name string) (text, error) {
			e, err := s.experiment(name)
			if err != nil {
				return "", err
			}
			return text(write(e.card)), nil
		}
	}
	return template.FuncMap{
		"speedup":  figure(report.Ratio.SpeedupText),
		"interval": figure(report.Ratio.IntervalText),
		"change":   figure(report.Ratio.FindingText),
		"base":     figure(func(x report.Ratio) string { return report.Quantity(float64(x.Base.Mean), x.Unit) }),
		"head":     figure(func(x report.Ratio) string { return report.Quantity(float64(x.Head.Mean), x.Unit) }),
		"verdict":  fromCard(func(card *report.Scorecard) string { return cmp.Or(string(card.Verdict), "no verdict") }),
		"finding":  fromCard(func(card *report.Scorecard) string { return card.Finding }),
		"result":   s.result,
		"speedups": s.speedups,
		"beside": func(published float64, name string, row ...string) (text, error) {
			if published <= 0 {
				return "", fmt.Errorf("%v is no speedup; give a ratio such as 1.5", published)
			}
			return figure(func(x report.Ratio) string { return show.Beside(x, published) })(name, row...)
		},
		"param": func(name string) (text, error) {
			if value, declared := s.Param(name); declared {
				return text(value), nil
			}
			return "", fmt.Errorf("no parameter is named %q; declare it in a %%%%params cell above", name)
		},
	}
}

func (s Source) result(name, id string) (text, error) {
	e, err := s.experiment(name)
	if err != nil {
		return "", err
	}
	ids := lists.Map(e.card.Hypotheses, func(h report.Score) string { return h.ID })
	if at := slices.Index(ids, id); at >= 0 {
		return text(e.card.Hypotheses[at].Result), nil
	}
	return "", fmt.Errorf("%s has no hypothesis %q; it has %s", name, id, cmp.Or(report.List(ids, maxListed), "none"))
}

// speedups lists the rows whose labels a pattern matches, each with its speedup and interval.
// It is empty if there are none, so that a text can suit any choice of rows.
func (s Source) speedups(name, pattern string) (text, error) {
	e, err := s.experiment(name)
	if err != nil {
		return "", err
	}
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	var items []string
	for _, x := range e.rows {
		if match := matcher.FindStringSubmatch(x.Label()); match != nil && x.Primary && x.Members == nil {
			label := x.Label()
			if len(match) > 1 {
				label = strings.Join(match[1:], " ")
			}
			if label == "" {
				label = x.Head.Arm
			} else if slices.ContainsFunc(e.rows, func(y report.Ratio) bool { return y.Head.Arm != x.Head.Arm }) {
				label += " on " + x.Head.Arm
			}
			items = append(items, fmt.Sprintf("%s (%s) for %s", x.SpeedupText(), x.IntervalText(), label))
		}
	}
	return text(report.List(items, len(items))), nil
}

// maxListed is the most names that an error offers.
const maxListed = 8

// experiment prefers what a cell has shown, since that may have other hypotheses or another
// margin than the store. It loads the name all the same, so that the cell depends on it.
func (s Source) experiment(name string) (*experiment, error) {
	var set *measure.Set
	err := store.ErrNotFound
	if s.Stored != nil {
		set, err = s.Stored(name)
	}
	switch {
	case s.Shown[name] != nil:
		return s.Shown[name], nil
	case errors.Is(err, store.ErrNotFound):
		names := lists.Map(slices.Sorted(maps.Keys(s.Shown)), strconv.Quote)
		return nil, fmt.Errorf("%w is named %q; run its cell first (those shown so far: %s)", ErrUnknown, name, cmp.Or(report.List(names, maxListed), "none"))
	case err != nil:
		return nil, err
	}
	a, err := reassess.AsMeasured(set)
	if err != nil {
		return nil, err
	}
	return &experiment{a.Scorecard, slices.Concat(a.Results.Rows, a.Results.Geomeans)}, nil
}

// row finds the one comparison that some words choose. The first is a row's label, or its
// name or parameters. Any other is an arm or a metric.
func (e *experiment) row(name string, words []string) (report.Ratio, error) {
	rows := e.rows
	prefer := func(keep func(report.Ratio) bool) {
		if kept := lists.Filter(rows, keep); kept != nil {
			rows = kept
		}
	}
	for i, word := range words {
		if i == 0 {
			prefer(func(x report.Ratio) bool { return x.Label() == word })
		}
		rows = lists.Filter(rows, func(x report.Ratio) bool {
			return x.Head.Arm == word || x.Metric == word || (i == 0 && (x.Name == word || hasWords(x.Label(), word)))
		})
	}
	prefer(func(x report.Ratio) bool { return x.Primary })
	prefer(func(x report.Ratio) bool { return x.Members == nil })
	prefer(func(x report.Ratio) bool { return x.Name != measure.ControlRow })
	switch {
	case len(rows) == 1:
		return rows[0], nil
	case len(e.rows) == 0:
		return report.Ratio{}, fmt.Errorf("%s compares nothing, so quote its finding or its verdict", name)
	case len(rows) == 0:
		return report.Ratio{}, fmt.Errorf("%s has no row %q; it has %s", name, strings.Join(words, " "), choices(e.rows))
	}
	return report.Ratio{}, fmt.Errorf("%s has several such rows; after its name, give one of %s", name, choices(rows))
}

func hasWords(label, part string) bool {
	have, want := strings.Fields(label), strings.Fields(part)
	return len(want) > 0 && !slices.ContainsFunc(want, func(word string) bool { return !slices.Contains(have, word) })
}

// choices lists the words that tell some rows apart.
func choices(rows []report.Ratio) string {
	var all []string
	for _, x := range rows {
		words := strconv.Quote(x.Label())
		if slices.ContainsFunc(rows, func(y report.Ratio) bool { return y.Head.Arm != x.Head.Arm }) {
			words += " " + strconv.Quote(x.Head.Arm)
		}
		if !x.Primary {
			words += " " + strconv.Quote(x.Metric)
		}
		if all = lists.AddNew(all, words); len(all) == maxListed {
			return strings.Join(all, ", ") + "…"
		}
	}
	return strings.Join(all, ", ")
}
