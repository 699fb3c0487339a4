package gotext

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
)

// isEventStream looks past what the go command may have printed first.
func isEventStream(text []byte) bool {
	for _, line := range textfile.Lines(text[:min(len(text), 64<<10)]) {
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"Action"`)) {
			return true
		}
		if bytes.HasPrefix(line, benchmarkPrefix) {
			break
		}
	}
	return false
}

// events reads `go test -json`. Packages interleave and a line of output may
// span events, so each package's text is put together first.
func (p *parser) events(text []byte) {
	var packages []string
	output, running := map[string][]byte{}, map[string]bool{}
	for number, line := range textfile.Lines(text) {
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		var e struct{ Action, Package, Output string }
		if err := json.Unmarshal(line, &e); err != nil {
			p.out.Fail(fmt.Sprintf("Line %d", number), "it is truncated or not valid JSON", remedyTruncated)
			continue
		}
		if _, ok := output[e.Package]; !ok {
			packages = append(packages, e.Package)
		}
		if e.Action == "build-output" {
			e.Output = ""
		}
		output[e.Package] = append(output[e.Package], e.Output...)
		running[e.Package] = e.Action != "pass" && e.Action != "fail" && e.Action != "skip" && e.Package != ""
	}
	for _, name := range packages {
		p.place = "of the output of " + name
		p.configure(packageKey, name)
		p.text(charset.Decode(output[name]))
		if running[name] {
			p.out.Fail(name, "its events are truncated before the package ends", remedyTruncated)
		}
	}
}
