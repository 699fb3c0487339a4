package scrub

import (
	"encoding/json"
	"testing"
)

// FuzzJSON checks that scrubbing leaves valid JSON valid.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"name":"Host","value":"buildbox","/home/someone/a":["--password","x\"y\\"],"text":"someone@buildbox https://u:p@h/\u0041"}`))
	s := New(Identity{Hosts: []string{"buildbox"}, Users: []string{"someone"}, Homes: []string{"/home/someone"}}, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		Strings(data)
		if clean := s.JSON(data); json.Valid(data) && !json.Valid(clean) {
			t.Errorf("it became %s", clean)
		}
	})
}
