package timeline

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
)

// RawFormat names the raw data of a history's report.
const RawFormat = "history"

const rawVersion = 1

type rawData struct {
	Version int      `json:"version"`
	Options Options  `json:"options"`
	History *History `json:"history"`
}

func (a *Analysis) raw() *report.Raw {
	data, _ := json.Marshal(rawData{rawVersion, a.options, a.history}) // Its numbers are finite.
	return &report.Raw{Name: "history", Format: RawFormat, Data: data}
}

// FromRaw analyses the raw data of a report again.
func FromRaw(data []byte) (*Analysis, error) {
	var raw rawData
	if err := json.Unmarshal(data, &raw); raw.Version > rawVersion {
		return nil, fmt.Errorf("it is in format %d, and this perfnb reads up to %d; upgrade perfnb", raw.Version, rawVersion)
	} else if err != nil {
		return nil, err
	} else if raw.History == nil {
		return nil, errors.New("it holds no history")
	}
	return Analyze(raw.History, raw.Options)
}
