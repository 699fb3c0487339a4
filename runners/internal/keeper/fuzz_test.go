package keeper

import (
	"strings"
	"testing"
)

// FuzzEvent checks that an event arrives as it was sent. Its text is a path or a name, and so holds no NUL.
func FuzzEvent(f *testing.F) {
	f.Add(byte(Opened), 12, 0, "/a folder/a file\n")
	f.Add(byte(Exited), 12, -1, "")
	f.Fuzz(func(t *testing.T, kind byte, pid, number int, text string) {
		sent := Event{Kind(kind), pid, number, text}
		if kind < 'A' || kind > 'z' || strings.Contains(text, "\x00") {
			return
		}
		if got := Parse(string(sent.record())); got != sent {
			t.Errorf("%+v arrives as %+v", sent, got)
		}
	})
}
