package text_test

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/exports/testdata/sample"
	"github.com/perfnb/perfnb/exports/text"
)

func TestAProfileIsItsLeadingMethodsAndItsCallTree(t *testing.T) {
	blocks := sample.Profile("lex")
	blocks[1].Flame.Views[0].Methods.Lead = 2
	var b strings.Builder
	if err := text.Write(&b, blocks, text.Options{}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(b.String()), " ")
	for _, want := range []string{"lex 60.0% 56.9–63.1% 600 ms", "300 ms … and 6 more rows, shown in the report.", "20.0% └ print → lex"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, b.String())
		}
	}
}
