package ipynb

import "slices"

// The cell tags of nbclient, Jupyter Book, MyST and papermill that perfnb obeys.
const (
	skipTag         = "skip-execution"
	removeCellTag   = "remove-cell"
	removeInputTag  = "remove-input"
	removeOutputTag = "remove-output"
	abstractTag     = "abstract"
	// ParametersTag marks the cell of default values, and InjectedTag the one that overrides them.
	ParametersTag = "parameters"
	InjectedTag   = "injected-parameters"
)

// HasTag reports whether the cell has a tag.
func (c Cell) HasTag(tag string) bool {
	tags, _ := c.Metadata["tags"].([]any)
	return slices.Contains(tags, any(tag))
}

// Tagged returns the cell with these tags as its only metadata.
func (c Cell) Tagged(tags ...any) Cell {
	c.Metadata = map[string]any{"tags": tags}
	return c
}

// Skipped reports whether the cell is tagged not to run, and has not. JupyterLab runs it all the same.
func (c Cell) Skipped() bool { return c.HasTag(skipTag) && c.Count == 0 && len(c.Outputs) == 0 }
