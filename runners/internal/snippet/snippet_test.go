package snippet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSectionsKnowTheirLines(t *testing.T) {
	got, err := Parse("setup\r\n-- old way --\r\n--i;\r\n\r\n  -- new --  \r\nb", 2)
	want := &Cell{Section{"", "setup\n", 2}, []Section{{"old way", "--i;\n\n", 4}, {"new", "b", 7}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestBadCellsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"x := 1":                 "-- base --",
		"-- a --\nx\n-- a --\ny": "line 3: line 1 already",
		"-- a --\n\n-- b --\ny":  `line 1: variant "a" is empty`,
	} {
		if _, err := Parse(text, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRowsCoverEveryCombination(t *testing.T) {
	rows, err := Rows("r", map[string][]string{"n": {"9", "10"}, "k": {"b", "a"}})
	if got := fmt.Sprint(rows); err != nil || got != "[r k=b n=9 r k=b n=10 r k=a n=9 r k=a n=10]" {
		t.Error(got, err)
	}
	for _, bad := range []map[string][]string{{"a b": {"1"}}, {"n": nil}, {"n": {"1", "1"}}} {
		if _, err := Rows("r", bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
