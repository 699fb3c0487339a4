// Package raw defines the raw data of an assessment, as notebooks and bundles store it.
package raw

import (
	"github.com/perfnb/perfnb/analysis/measure"
)

const (
	// Format is the format of a report.Raw that holds [Measurements].
	Format = "measurements"
	// Version is the newest version that can be read. Version 1 is judged by the
	// first release's rules, and has no identical or omitted rows.
	Version = 2
)

// Measurements is all that an assessment depends on.
type Measurements struct {
	Version     int          `json:"version"`
	Title       string       `json:"title"`
	Hypotheses  []string     `json:"hypotheses"`
	Margin      float64      `json:"margin"`
	Alpha       float64      `json:"alpha"`
	Exploratory bool         `json:"exploratory,omitempty"`
	Set         *measure.Set `json:"set"`
}
