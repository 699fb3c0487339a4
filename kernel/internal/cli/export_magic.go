package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/session"
)

func init() { register(lineMagic, exportMagic) }

const saveRemedy = "save the notebook (Ctrl-S), then run this cell again"

func exportMagic(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "export [NOTEBOOK]",
		Short: "Write this notebook's report: HTML, Markdown, a spreadsheet and the raw data",
		Long: "Write this notebook's report to NAME-report, or where -o says. A kernel is never sent Markdown cells,\n" +
			"so the report comes from the saved file, which must match the cells as they were run. NOTEBOOK names\n" +
			"that file if it cannot be found. Under `perfnb run`, the report is written after the last cell.",
		Example: "  %export -o report",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !e.Settings.Interactive {
				return e.notebook.exportLater(out)
			}
			path, notebook, err := e.notebook.saved(args)
			if err != nil {
				return err
			}
			contents, err := notebookContents(notebook, path)
			if err != nil {
				return err
			}
			if problem := contents.Document.Failure; problem != "" {
				return errors.New(problem)
			}
			if !inspectRun(notebook).inOrder {
				fmt.Fprintln(e.Stderr, outOfOrder.Message)
			}
			contents.Params, contents.Dir = e.Settings.Params, e.notebook.home
			out.dir = cmp.Or(out.dir, ipynb.Stem(path)+"-report")
			return out.writeBundle(cmd.Context(), e, contents)
		},
	}
	out.addBundleFlags(cmd)
	return cmd
}

// exportLater has a headless run write one more bundle when it ends.
func (m *magics) exportLater(out output) (err error) {
	if out.dir == "" || m.settings.Rerun != nil {
		return nil // The run writes a bundle anyway.
	}
	if out.dir, err = filepath.Abs(out.dir); err != nil {
		return err
	}
	if err := out.check(); err != nil {
		return err
	}
	if !slices.Contains(m.exports, out) {
		m.exports = append(m.exports, out)
	}
	return nil
}

// outdated returns the exports that an earlier run has written. A failed run
// replaces those with its own report, or they would pass for its result.
func outdated(exports []output) []output {
	return slices.DeleteFunc(exports, func(out output) bool {
		_, err := os.Stat(out.dir)
		return err != nil
	})
}

// saved returns the running notebook as it was last saved, provided that the
// file shows what was executed.
func (m *magics) saved(args []string) (path string, notebook *ipynb.Notebook, err error) {
	if len(args) > 0 {
		path = args[0]
	} else if path, err = m.findSaved(); err != nil {
		return "", nil, err
	}
	if notebook, err = ipynb.Read(path); err != nil {
		return "", nil, err
	}
	if err := m.matches(path, notebook); err != nil {
		return "", nil, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return path, notebook, nil
}

// findSaved looks for the running notebook's file. Jupyter names it when the
// kernel starts; after a rename, and in other editors, its cells give it away.
func (m *magics) findSaved() (string, error) {
	named := filepath.Join(m.home, filepath.Base(os.Getenv("JPY_SESSION_NAME")))
	if info, err := os.Stat(named); err == nil && info.Mode().IsRegular() {
		return named, nil
	}
	var found []string
	entries, _ := os.ReadDir(m.home) // What cannot be listed is not found.
	for _, entry := range entries {
		if path := filepath.Join(m.home, entry.Name()); filepath.Ext(path) == ".ipynb" {
			if notebook, err := ipynb.Read(path); err == nil && m.matches(path, notebook) == nil {
				found = append(found, path)
			}
		}
	}
	switch len(found) {
	case 0:
		return "", errors.New("no notebook in the kernel's folder matches the cells that were run; " + saveRemedy +
			", or name the file: %export FILE.ipynb")
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%d notebooks match the cells that were run; name this one, as in %%export %s", len(found), filepath.Base(found[0]))
}

// matches checks a saved notebook against the cells that this kernel has run. It
// clears what earlier tries at exporting left in the notebook.
func (m *magics) matches(path string, notebook *ipynb.Notebook) error {
	forgetExports(notebook)
	newest := 0
	for i := range notebook.Cells {
		cell := &notebook.Cells[i]
		source := strings.TrimSpace(string(cell.Source))
		if cell.Type != ipynb.CodeCell || source == "" || cellparse.Only(source, "%export") {
			continue
		}
		same := func(run session.Execution) bool {
			return strings.TrimSpace(strings.ReplaceAll(run.Code, "\r\n", "\n")) == source
		}
		switch {
		case cellparse.Uses(source, "%export"):
			return fmt.Errorf("cell %d does more than export, and a running cell cannot be saved; give %%export a cell of its own", i+1)
		case !slices.ContainsFunc(m.history, same):
			return fmt.Errorf("cell %d, as saved, has not been run since the kernel started; run it if need be, %s", i+1, saveRemedy)
		case cell.Count < 1 || cell.Count > len(m.history) || !same(m.history[cell.Count-1]) ||
			blocksIn(cell) != m.history[cell.Count-1].Blocks:
			return fmt.Errorf("the saved output of cell %d is not what it showed; %s", i+1, saveRemedy)
		case slices.ContainsFunc(cell.Outputs, func(o ipynb.Output) bool { return o.Type == ipynb.ErrorOutput }):
			return fmt.Errorf("cell %d failed; mend it or delete it, %s", i+1, saveRemedy)
		}
		newest = max(newest, cell.Count)
	}
	// Counts alone cannot tell a cell that was deleted from one not yet saved,
	// or this kernel's outputs from an earlier kernel's. The file's time can.
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	for i, run := range m.history {
		if !cellparse.Uses(run.Code, "%export") && info.ModTime().Add(clockGrain).Before(run.Finished) {
			return fmt.Errorf("it was last saved before cell [%d] finished; %s", i+1, saveRemedy)
		}
	}
	if newest == 0 {
		return errors.New("it has no executed cells; " + saveRemedy)
	}
	return nil
}

// clockGrain is how far a file's time may lag behind the clock.
const clockGrain = 20 * time.Millisecond

func blocksIn(cell *ipynb.Cell) (n int) {
	for _, output := range cell.Outputs {
		if output.Data[report.MIMEType] != nil {
			n++
		}
	}
	return n
}
