package command

import "testing"

var ParseCell = parseCell

// ForbidTracing makes this host act like one that cannot trace.
func ForbidTracing(t *testing.T) {
	usual := traceMode
	traceMode = ""
	t.Cleanup(func() { traceMode = usual })
}
