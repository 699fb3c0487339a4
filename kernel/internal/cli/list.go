package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/collected"
)

func init() {
	register(shell|lineMagic, newList)
	register(shell|lineMagic, newRemove)
}

// listed is one stored experiment, as list prints it for --json.
type listed struct {
	Name     string    `json:"name"`
	Source   string    `json:"source"`
	Attempts int       `json:"attempts"`
	Rows     int       `json:"rows"`
	Rounds   int       `json:"rounds"`
	Started  time.Time `json:"started,omitzero"`
	// State is why measuring stopped, or why the experiment cannot be read.
	State string `json:"state"`
}

// listedData is what nb.Collect stored under one name.
type listedData struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started,omitzero"`
	// State is "collected", or why the data cannot be read.
	State string `json:"state"`
}

func describeCollected(s *store.Store, name string) listedData {
	file, err := collected.Read[json.RawMessage](s.Dir(), name)
	if err != nil {
		return listedData{Name: name, State: err.Error()}
	}
	return listedData{name, file.Started, "collected"}
}

func newList(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the stored measurements",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s := store.Open(e.Settings.Store)
			names, err := s.Names()
			if err != nil {
				return err
			}
			entries := make([]listed, len(names))
			for i, name := range names {
				entries[i] = describeStored(s, name)
			}
			if names, err = collected.Names(s.Dir()); err != nil {
				return err
			}
			data := make([]listedData, len(names))
			for i, name := range names {
				data[i] = describeCollected(s, name)
			}
			return out.deliver(cmd.Context(), e, result{
				blocks: func(bool) []report.Block { return []report.Block{listBlock(entries, data)} },
				json:   map[string]any{"experiments": entries, "collected": data},
			})
		},
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "print the list as JSON")
	return cmd
}

func describeStored(s *store.Store, name string) listed {
	set, err := s.Load(name)
	if err != nil {
		return listed{Name: name, State: err.Error()}
	}
	entry := listed{
		Name: name, Source: set.Source, Attempts: set.Design.Attempt,
		Started: set.Design.Started, State: cmp.Or(string(set.Design.Stopped), "unfinished"),
	}
	for i, row := range set.Rows {
		if !row.Ruler && row.Omission == nil {
			entry.Rows, entry.Rounds = entry.Rows+1, max(entry.Rounds, set.Rounds(i))
		}
	}
	return entry
}

func listBlock(entries []listed, data []listedData) report.Block {
	if len(entries)+len(data) == 0 {
		return report.Block{Prose: &report.Prose{Paragraphs: []string{"No measurements are stored in this folder."}}}
	}
	table := &report.Table{Columns: []report.Column{
		{Title: "name"}, {Title: "harness"}, {Title: "attempts", Numeric: true}, {Title: "rows", Numeric: true},
		{Title: "rounds", Numeric: true}, {Title: "started"}, {Title: "state"},
	}}
	when := func(started time.Time) report.Cell {
		if started.IsZero() {
			return report.Cell{}
		}
		return report.Text(started.Local().Format("2006-01-02 15:04"))
	}
	for _, entry := range entries {
		table.Rows = append(table.Rows, []report.Cell{
			report.Text(entry.Name), report.Text(entry.Source), report.Count(entry.Attempts), report.Count(entry.Rows),
			report.Count(entry.Rounds), when(entry.Started), report.Text(entry.State),
		})
	}
	for _, d := range data {
		table.Rows = append(table.Rows, []report.Cell{report.Text(d.Name), report.Text("nb.Collect"), {}, {}, {}, when(d.Started), report.Text(d.State)})
	}
	return report.Block{Table: table}
}

func newRemove(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "rm NAME...",
		Short:             "Delete stored measurements, with all their attempts",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: storedNames(e, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, names []string) (err error) {
			for _, name := range names {
				if failure := removeStored(store.Open(e.Settings.Store), name); failure != nil {
					err = errors.Join(err, failure)
				} else {
					fmt.Fprintln(e.Stderr, "Deleted", name)
				}
			}
			return err
		},
	}
}

// removeStored deletes the experiment and the collected data of a name.
func removeStored(s *store.Store, name string) error {
	err := s.Remove(name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if found, failure := collected.Remove(s.Dir(), name); found {
		return failure
	}
	return err
}

// storedNames completes the names in the store.
func storedNames(e *env, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := store.Open(e.Settings.Store).Names() // completion has nowhere to report an error
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), directive
	}
}
