package assess

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
)

const rawFormat = "measurements"

// RawVersion is the newest version of raw data that [FromRaw] reads. Version 2
// adds identical and omitted rows, and is written only for a set that has some.
const RawVersion = 2

// raw is all that an assessment depends on.
type raw struct {
	Version     int          `json:"version"`
	Title       string       `json:"title"`
	Hypotheses  []string     `json:"hypotheses"`
	Margin      float64      `json:"margin"`
	Alpha       float64      `json:"alpha"`
	Exploratory bool         `json:"exploratory,omitempty"`
	Set         *measure.Set `json:"set"`
}

func (a *Assessment) rawBlock() report.Block {
	o := a.options
	r := raw{1, o.Title, []string{}, o.Margin, o.Alpha, o.Exploratory, a.Set}
	if a.Set.HasUnmeasuredRows() {
		r.Version = RawVersion
	}
	for _, h := range o.Hypotheses {
		r.Hypotheses = append(r.Hypotheses, h.String())
	}
	data, err := json.Marshal(r)
	if err != nil {
		return warningBlock([]measure.Warning{{
			Code: "no-raw-data", Message: "The raw data is left out: " + err.Error() + ".", Remedy: "Give only finite numbers.",
		}})
	}
	return report.Block{Raw: &report.Raw{Name: a.Set.Name, Format: rawFormat, Data: data}}
}

// FromRaw analyses again the raw data among an assessment's blocks.
func FromRaw(block *report.Raw) (*Assessment, error) {
	var r raw
	err := json.Unmarshal(block.Data, &r)
	if r.Version > RawVersion {
		return nil, fmt.Errorf("%s is in measurements format %d, and this perfnb reads up to %d; upgrade perfnb", block.Name, r.Version, RawVersion)
	}
	if err == nil && (block.Format != rawFormat || r.Set == nil) {
		err = errors.New("it holds no measurements")
	}
	if err == nil {
		err = r.Set.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", block.Name, err)
	}
	options := Options{Title: r.Title, Margin: r.Margin, Alpha: r.Alpha, Exploratory: r.Exploratory}
	if len(r.Hypotheses) > 0 {
		if options.Hypotheses, err = verdict.Parse(block.Name, strings.Join(r.Hypotheses, "\n")); err != nil {
			return nil, err
		}
	}
	return New(r.Set, options)
}
