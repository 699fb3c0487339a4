package runners

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/spec"
)

// value is an experiment as it is written.
type value struct {
	Version int `json:"version"`
	plainFields
	Harness    spec.Harness `json:"harness"`
	Hypotheses []string     `json:"hypotheses,omitempty"`
}

type plainFields Experiment

// MarshalJSON writes the experiment. A harness that is code, such as one of your
// own, is written as null.
func (e Experiment) MarshalJSON() ([]byte, error) {
	v := value{Version: spec.Version, plainFields: plainFields(e), Harness: spec.Harness{Value: e.Harness}}
	for _, h := range e.Hypotheses {
		v.Hypotheses = append(v.Hypotheses, h.String())
	}
	return json.Marshal(v)
}

// UnmarshalJSON reads an experiment. The program must import its harness's package.
func (e *Experiment) UnmarshalJSON(data []byte) error {
	var v value
	err := json.Unmarshal(data, &v)
	if v.Version > spec.Version {
		return fmt.Errorf("the experiment is in format %d, and this perfnb reads up to %d; upgrade perfnb", v.Version, spec.Version)
	}
	*e = Experiment(v.plainFields)
	if e.Harness, _ = v.Harness.Value.(Harness); err == nil && len(v.Hypotheses) > 0 {
		e.Hypotheses, err = verdict.Parse(e.Name, strings.Join(v.Hypotheses, "\n"))
	}
	return err
}

// Resolve returns the harness that built the suite, with nothing left that could
// mean something else later, such as the name of a branch.
func (s *Suite) Resolve(h Harness) Harness {
	// Another type is a wrapper's, which may have changed what the suite measures.
	if reflect.TypeOf(s.Resolved) == reflect.TypeOf(h) {
		return s.Resolved
	}
	return h
}

// storedValue returns the built experiment as the store keeps it.
func (r *run) storedValue() (json.RawMessage, error) {
	resolved := r.Experiment
	resolved.Harness = r.suite.Resolve(r.Harness)
	data, err := json.Marshal(resolved)
	// A variable's value may be a secret, and whatever shows these rounds would publish it.
	return spec.RewriteEnv(data, func(entry string) string { return strings.Split(entry, "=")[0] }), err
}
