package ipynb

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

const (
	// StampKey holds, in the metadata of an output, what the kernel noted of the
	// cell's execution. Sealing removes it, as its digests could give a secret away.
	StampKey = "perfnb_stamp"
	// sealKey holds a seal in the metadata of a cell.
	sealKey, sealVersion = "perfnb_seal", 1
)

// seal ties a cell's outputs to the code of a finished notebook.
type seal struct {
	Version int `json:"version"`
	// Source is the hash of the cell's source, and Above that of the code before it.
	Source string `json:"source"`
	Above  string `json:"above"`
	// Below counts the cells after it that do work.
	Below int `json:"below"`
}

// DoesWork reports whether a cell has code other than %export, and was not skipped.
func (c Cell) DoesWork() bool {
	return c.HasCode() && !c.Skipped() && !cellparse.Only(string(c.Source), "%export")
}

// seals returns what each cell's seal would now be.
func (n *Notebook) seals() []seal {
	seals, above, below := make([]seal, len(n.Cells)), sha256.New(), 0
	for i, cell := range n.Cells {
		if cell.DoesWork() {
			sum := sha256.Sum256([]byte(strings.TrimSpace(string(cell.Source))))
			seals[i] = seal{Version: sealVersion, Source: fmt.Sprintf("%x", sum[:8]), Above: fmt.Sprintf("%x", above.Sum(nil)[:8])}
			above.Write(sum[:])
		}
	}
	for i := range slices.Backward(seals) {
		if seals[i].Version > 0 {
			seals[i].Below, below = below, below+1
		}
	}
	return seals
}

// Seal declares that the outputs belong to the code as it stands.
func (n *Notebook) Seal() {
	for i, s := range n.seals() {
		cell := &n.Cells[i]
		for _, output := range cell.Outputs {
			delete(output.Metadata, StampKey)
		}
		if cell.Unseal(); s.Version > 0 && cell.Count > 0 {
			cell.Metadata = object(cell.Metadata)
			cell.Metadata[sealKey] = s
		}
	}
}

// Unseal removes the cell's seal.
func (c *Cell) Unseal() { delete(c.Metadata, sealKey) }

// Sealed reports whether the cell shows the outputs that it was sealed with.
func (c Cell) Sealed() bool { return c.Metadata[sealKey] != nil && c.Count > 0 && !c.Stamp(new(any)) }

// Stamp reads the cell's last stamp into v, and reports whether it has one.
func (c Cell) Stamp(v any) bool {
	for _, output := range slices.Backward(c.Outputs) {
		if stamp := output.Metadata[StampKey]; stamp != nil {
			return convert(stamp, v)
		}
	}
	return false
}

func convert(from, to any) bool {
	data, err := json.Marshal(from)
	return from != nil && err == nil && json.Unmarshal(data, to) == nil
}

// CheckSeals reports the first sealed cell whose outputs are not those of the code
// as it stands. The first release sealed nothing.
func (n *Notebook) CheckSeals() error {
	for i, now := range n.seals() {
		var was seal
		switch {
		case !n.Cells[i].Sealed():
		case !convert(n.Cells[i].Metadata[sealKey], &was) || was.Version != sealVersion:
			return fmt.Errorf("cell %d has a seal that only a later perfnb can read", i+1)
		case was.Source != now.Source:
			return fmt.Errorf("cell %d was edited after it ran", i+1)
		case was.Above != now.Above:
			return fmt.Errorf("code above cell %d was edited, added, moved or deleted after that cell ran", i+1)
		case was.Below > now.Below && !slices.ContainsFunc(n.Cells[i+1:], Cell.Sealed):
			return fmt.Errorf("a cell below cell %d was deleted after the notebook ran", i+1)
		}
	}
	return nil
}
