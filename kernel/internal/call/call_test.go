package call_test

import (
	"slices"
	"testing"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners/process"
)

func TestQuotedWordsSurviveAShell(t *testing.T) {
	words := []string{"ab", "", "a b", "it's", `"$HOME"`, "~", "*.go", "x;y", "名前", "--margin=5%", "line\nbreak", "#x"}
	if got, err := process.Split(call.Quote(words...)); err != nil || !slices.Equal(got, words) {
		t.Errorf("%s reads back as %q (%v)", call.Quote(words...), got, err)
	}
}

func TestAValueThatLooksLikeAFlagStaysAValue(t *testing.T) {
	root, ab := &cobra.Command{Use: "perfnb"}, &cobra.Command{Use: "ab"}
	root.AddCommand(ab)
	ab.Flags().StringP("output", "o", "", "")
	ab.Flags().StringArray("go-flags", nil, "")
	ab.Flags().Bool("shell", false, "")
	ab.Flags().Bool("control", true, "")
	call.Mark(ab.Flags(), call.Output, "output")
	words, _ := process.Split("ab -orep --go-flags '' --go-flags -overlay=o.json first --shell --control=false --go-flags=-o -- -o x")
	c, err := call.Parse(root, words)
	const want = "ab first --go-flags '' --go-flags -overlay=o.json --shell --control=false --go-flags -o -- -o x"
	if got := call.Quote(c.Without(call.Output).Words()...); err != nil || got != want || c.Value("output") != "rep" {
		t.Errorf("got %s (%v)", got, err)
	}
}
