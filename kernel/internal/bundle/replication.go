package bundle

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/replication"
)

// The subfolders of a replication report.
const (
	OriginalFolder = "original"
	RerunFolder    = "rerun"
)

// Replicate compares a rerun with its original. Measurements from before the rerun
// started do not count.
func Replicate(original, rerun *Bundle, started time.Time) (*replication.Report, error) {
	return replicate(original, rerun, started, replication.Version)
}

func replicate(original, rerun *Bundle, started time.Time, version int) (*replication.Report, error) {
	first, second := original.run(), rerun.run()
	// A rerun has no copy of what the original was asked to include.
	for _, in := range rerun.Manifest.Inputs {
		sameFile := func(other Input) bool { return other.Name == in.Name && other.File != "" && other.SHA256 == in.SHA256 }
		if in.File == "" && slices.ContainsFunc(original.Manifest.Inputs, sameFile) {
			second.Inputs[in.Name] = first.Inputs[in.Name]
		}
	}
	return replication.Compare(first, second, started, version)
}

func (b *Bundle) run() replication.Run {
	m := b.Manifest
	run := replication.Run{Document: b.Document, Created: m.Created, Perfnb: m.Perfnb, Params: m.Params, Inputs: map[string]string{}}
	for _, input := range m.Inputs {
		// Scrubbing alone must not make a restored input look changed.
		if run.Inputs[input.Name] = input.SHA256; input.File != "" {
			run.Inputs[input.Name] = m.Files[input.File]
		}
	}
	return run
}

// statedReplication returns the comparison that a replication report shows, or nil.
func statedReplication(doc *report.Document) json.RawMessage {
	for _, block := range doc.Blocks() {
		if block.Raw != nil && block.Raw.Format == replication.Format {
			return block.Raw.Data
		}
	}
	return nil
}

// checkReplication compares the two bundles within a replication report again.
// It returns the scorecard that they give, or nil if it cannot tell.
func (b *Bundle) checkReplication() (*report.Scorecard, error) {
	data, original, rerun := statedReplication(b.Document), b.Nested[OriginalFolder], b.Nested[RerunFolder]
	if data == nil || original == nil || rerun == nil || original.Document == nil || rerun.Document == nil {
		return nil, nil
	}
	var stated struct {
		Version int       `json:"version"`
		Started time.Time `json:"started"`
	}
	var got any
	if json.Unmarshal(data, &stated) != nil || json.Unmarshal(data, &got) != nil {
		b.Audit.mismatch("the replication in %s is damaged", b.Manifest.Notebook)
		return nil, nil //nolint:nilerr // damage is a finding of the audit
	}
	if stated.Version > replication.Version {
		return nil, fmt.Errorf("it is in replication format %d, and this perfnb reads up to %d; upgrade perfnb", stated.Version, replication.Version)
	}
	truth, err := replicate(original, rerun, stated.Started, stated.Version)
	if err != nil {
		b.Audit.mismatch("%s and %s cannot be compared: %v", OriginalFolder, RerunFolder, err)
		return nil, nil
	}
	differences(got, withoutWording(generic(truth)), "replication", tolerance, func(path, got, want string) {
		b.Audit.mismatch("%s is %s in %s, but %s and %s give %s", path, got, b.Manifest.Notebook, OriginalFolder, RerunFolder, want)
	})
	return truth.Scorecard(), nil
}

// withoutWording drops the names and sentences from decoded JSON, since scrubbing
// or a later version may change them. It keeps numbers, flags and conclusions.
func withoutWording(v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = withoutWording(v[i])
		}
	case map[string]any:
		delete(v, "params")
		for key, value := range v {
			_, isText := value.(string)
			conclusion := slices.Contains([]string{"outcome", "obstacle", "result", "verdict"}, key) ||
				(key == "finding" && v["speedup"] != nil)
			if v[key] = withoutWording(value); isText && !conclusion {
				delete(v, key)
			}
		}
	}
	return v
}
