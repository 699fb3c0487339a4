package session

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAParameterIsAlwaysOneWord(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.json", "b.json"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("OUTER", "from outside")
	params := map[string]string{"two": "a b", "none": "", "odd": `*.json $(x) "'`}
	for line, want := range map[string][]string{
		`$two ${two}s --x=$two`:     {"a b", "a bs", "--x=a b"},
		`--name $none next`:         {"--name", "", "next"},
		`$odd "sort $two" '$two'`:   {`*.json $(x) "'`, "sort a b", "$two"},
		`$OUTER ${missing:-x y}`:    {"from outside", "x y"},
		`*.json guard* ./... # why`: {"a.json", "b.json", "guard*", "./..."},
	} {
		got, err := expand(line, params)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
	for _, line := range []string{"$missing", "a | b", "a > b", "$(touch x)", "<(x)", `"open`} {
		if got, err := expand(line, params); err == nil {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func TestAStreamNeverDividesACharacter(t *testing.T) {
	var pieces []string
	stream := stream("stdout", func(_, text string) { pieces = append(pieces, text) })
	for _, b := range []byte("a名𝒳\xff\xe5") {
		_, _ = stream.Write([]byte{b})
	}
	stream.Close()
	if got := strings.Join(pieces, "|"); got != "a|名|𝒳|\xff|\xe5" {
		t.Errorf("got %q", got)
	}
}
