package verdict_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/perfnb/perfnb/analysis/verdict"
)

func TestTheTextFormReadsBackWhateverTheNames(t *testing.T) {
	name := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.SampledFrom([]string{"all", "on", "a b", `"`, "#", "a=b,c", "“x”", `\`, "名前", "5"}))
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return name.Draw(t, "name") }
		h := verdict.Claim("H1").Saying(draw()).Any(draw()).Where(draw(), draw(), draw()).Metric(draw()).On(draw())
		h = rapid.SampledFrom([]verdict.Hypothesis{
			h.FasterBy(1.07).ThanArm(draw()), h.Slower().ThanRow(draw(), "n="+draw()), h.NoSlower(0.07), h.Same(0), h.Equal(),
			h.AtMost(-1e-7).In(draw()), h.AtLeast(3),
		}).Draw(t, "relation")
		parsed, err := verdict.Parse("text", h.String())
		if err != nil || parsed[0].String() != h.String() {
			t.Fatalf("%s read back as %v, %v", h, parsed, err)
		}
	})
}
