package cellparse

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParametersKeepTheirText(t *testing.T) {
	got, err := Params(`# a comment
size=4096    # bytes
flags = -Xmx1g -Dk=v
colour = a#b
quoted = "x # \"y\"" # why
raw = 'C:\dir'
empty =
unset =   # later
script = "a" "b"
`)
	want := []Param{
		{"size", "4096", "bytes"}, {"flags", "-Xmx1g -Dk=v", ""}, {"colour", "a#b", ""}, {"quoted", `x # "y"`, "why"},
		{"raw", `C:\dir`, ""}, {"empty", "", ""}, {"unset", "", "later"}, {"script", `"a" "b"`, ""},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, body := range []string{"a = 1\nmy-name = 2", "a = 1\na = 2", "\na = \"\\d\""} {
		if _, err := Params(body); err == nil || !strings.HasPrefix(err.Error(), "line 3") {
			t.Errorf("%q gave %v", body, err)
		}
	}
}
