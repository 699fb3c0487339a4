package machcode

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/lists"
)

// FuzzLog checks that any log gives code within its methods, and a listing that marks only its own lines.
func FuzzLog(f *testing.F) {
	f.Add(bytesLog, uint8(0))
	f.Add(hsdisLog, uint8(9))
	f.Fuzz(func(t *testing.T, log string, sampled uint8) {
		methods := Parse(log)
		var samples []uint64
		for _, m := range methods {
			if uint64(len(m.bytes)) > m.end-m.start {
				t.Fatalf("%s has %d bytes between %x and %x", m.Name, len(m.bytes), m.start, m.end)
			}
			for i := range uint64(sampled) {
				samples = append(samples, m.start+i*i)
			}
		}
		// Bytes would start objdump.
		methods = lists.Filter(methods, func(m *Method) bool { return len(m.bytes) == 0 })
		pane, err := List(t.Context(), methods, samples, methods)
		if (err != nil) != (len(methods) == 0) {
			t.Fatalf("%d methods give the error %v", len(methods), err)
		}
		for _, line := range pane.Marked {
			if line < 1 || line > strings.Count(pane.Text, "\n")+1 {
				t.Fatalf("line %d is marked in\n%s", line, pane.Text)
			}
		}
	})
}
