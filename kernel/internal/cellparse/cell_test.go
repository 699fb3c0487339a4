package cellparse

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommandsLeaveGoCodeOnItsOwnLines(t *testing.T) {
	c := Parse("// why\r\n%ab a \\\n  b\n//gonb:! make\n%% -v\nx := 7\n\t% 2\n%show x")
	want := []Command{{"%ab", "a    b", 1, 2}, {"!", "make", 3, 3}, {"%%", "-v", 4, 4}, {"%show", "x", 7, 7}}
	if diff := cmp.Diff(want, c.Commands); diff != "" {
		t.Error(diff)
	}
	if code, start := c.GoCode(); code != "// why\n\n\n\n%% -v\nx := 7\n\t% 2\n" || start != 4 {
		t.Errorf("the Go code is %q from line %d", code, start)
	}
	if code, _ := Parse("// only a comment\n%version\n").GoCode(); code != "" {
		t.Errorf("a comment would start gonb: %q", code)
	}
}

func TestACellMagicOwnsTheRestOfItsCell(t *testing.T) {
	if name, body := CellMagic("\n %%bench go \\\n --control\n!x\n%y"); name != "%%bench" || body != "\n\n!x\n%y" {
		t.Errorf("got %q and %q", name, body)
	}
}
