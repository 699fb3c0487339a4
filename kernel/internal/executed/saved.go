package executed

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/session"
)

const saveRemedy = "save the notebook (Ctrl-S), then run this cell again"

// Saved returns the report of the running notebook, from its file. That must show
// the cells in history as they were run. If path is empty the file is looked for in dir.
func Saved(path, dir string, history []session.Execution) (r Report, err error) {
	if path == "" {
		if path, err = findSaved(dir, history); err != nil {
			return r, err
		}
	}
	notebook, err := ipynb.Read(path)
	if err != nil {
		return r, err
	}
	if err := cmp.Or(checkSaved(path, notebook, history), checkCurrent(notebook)); err != nil {
		return r, fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	if r, err = New(notebook, path, filepath.Dir(path)); err == nil && r.Document.Failure != "" {
		err = errors.New(r.Document.Failure)
	}
	return r, err
}

// findSaved looks for the running notebook's file. Jupyter names it when the
// kernel starts; after a rename, and in other editors, it is recognised by its cells.
func findSaved(dir string, history []session.Execution) (string, error) {
	named := filepath.Join(dir, filepath.Base(os.Getenv("JPY_SESSION_NAME")))
	if info, err := os.Stat(named); err == nil && info.Mode().IsRegular() {
		return named, nil
	}
	var found []string
	entries, _ := os.ReadDir(dir) // What cannot be listed is not found.
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".ipynb" {
			if notebook, err := ipynb.Read(path); err == nil && checkSaved(path, notebook, history) == nil {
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

// checkSaved checks a saved notebook against the cells that this kernel has run. It
// clears what earlier tries at exporting left in the notebook.
func checkSaved(path string, notebook *ipynb.Notebook, history []session.Execution) error {
	forgetExports(notebook)
	for i, cell := range notebook.Cells {
		if !cell.DoesWork() {
			continue
		}
		source := strings.TrimSpace(string(cell.Source))
		same := func(run session.Execution) bool {
			return strings.TrimSpace(strings.ReplaceAll(run.Code, "\r\n", "\n")) == source
		}
		blocks := lists.Filter(cell.Outputs, func(o ipynb.Output) bool { return o.Data[report.MIMEType] != nil })
		switch {
		case cellparse.Uses(source, "%export"):
			return fmt.Errorf("cell %d does more than export, and a running cell cannot be saved; give %%export a cell of its own", i+1)
		case !slices.ContainsFunc(history, same):
			return fmt.Errorf("cell %d, as saved, has not been run since the kernel started; run it if need be, %s", i+1, saveRemedy)
		case cell.Count < 1 || cell.Count > len(history) || !same(history[cell.Count-1]) || len(blocks) != history[cell.Count-1].Blocks:
			return fmt.Errorf("the saved output of cell %d is not what it showed; %s", i+1, saveRemedy)
		case slices.ContainsFunc(cell.Outputs, func(o ipynb.Output) bool { return o.Type == ipynb.ErrorOutput }):
			return fmt.Errorf("cell %d failed; mend it or delete it, %s", i+1, saveRemedy)
		}
	}
	// Counts alone cannot tell a cell that was deleted from one not yet saved,
	// or this kernel's outputs from an earlier kernel's. The file's time can.
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	for i, run := range history {
		if !cellparse.Uses(run.Code, "%export") && info.ModTime().Add(maxClockLag).Before(run.Finished) {
			return fmt.Errorf("it was last saved before cell [%d] finished; %s", i+1, saveRemedy)
		}
	}
	if !slices.ContainsFunc(notebook.Cells, ipynb.Cell.DoesWork) {
		return errors.New("it has no executed cells; " + saveRemedy)
	}
	return nil
}

// maxClockLag is how far a file's time may lag behind the clock.
const maxClockLag = 20 * time.Millisecond
