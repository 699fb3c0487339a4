package session

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// screen is a front end that keeps what is published.
type screen struct {
	Frontend
	printed strings.Builder
	shown   []ipynb.Output
}

func (s *screen) Note(string) {}

func (s *screen) Publish(msgType string, content json.RawMessage) {
	var output ipynb.Output
	_ = json.Unmarshal(content, &output)
	if s.printed.WriteString(string(output.Text)); msgType != ipynb.StreamOutput {
		s.shown = append(s.shown, output)
	}
}

func TestWhatIsPrintedIsItsTwoEndsAndTheCountOfTheRest(t *testing.T) {
	random, gap := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\n\[… ([\d,]+) bytes? of output left out …\]\n`)
	for _, unit := range []string{"名", "some words ", "a line\n"} {
		for _, size := range []int{10, 500_000, 3_000_000} {
			for _, longest := range []int{20, 1 << 20} {
				s := &screen{}
				l, whole := limiter{front: s}, strings.Repeat(unit, size/len(unit))+"end"
				for rest := whole; rest != ""; {
					n := min(len(rest), len(unit)*(1+random.IntN(longest)))
					l.print("stdout", rest[:n])
					rest = rest[n:]
				}
				l.flush()
				got := s.printed.String()
				at := gap.FindStringSubmatchIndex(got)
				if at == nil || size <= 500_000 {
					if got != whole || size > 2*endCost {
						t.Errorf("%d bytes of %q came out as %d", size, unit, len(got))
					}
					continue
				}
				start, end := got[:at[0]], got[at[1]:]
				left, _ := strconv.Atoi(strings.ReplaceAll(got[at[2]:at[3]], ",", ""))
				if !strings.HasPrefix(whole, start) || !strings.HasSuffix(whole, end) || len(start)+left+len(end) != len(whole) ||
					min(len(start), len(end)) < endCost*9/10 || max(len(start), len(end)) > endCost || !utf8.ValidString(got) {
					t.Errorf("%d bytes of %q came out as %d, a gap of %d, and %d", size, unit, len(start), left, len(end))
				}
			}
		}
	}
}

func TestDisplaysAreBoundedButBlocksAndOrdinaryImagesAreNot(t *testing.T) {
	s := &screen{}
	l := limiter{front: s}
	display := func(mimeType, text string) {
		content, _ := json.Marshal(map[string]any{"data": map[string]string{mimeType: text}})
		l.publish(ipynb.DisplayOutput, content)
	}
	display("image/png", strings.Repeat("A", 1<<20))
	display(report.MIMEType, strings.Repeat("A", 9<<20))
	display("text/html", strings.Repeat("A", 9<<20))
	for i := range 5000 {
		display("text/plain", fmt.Sprint(i))
	}
	l.flush()
	if len(s.shown[0].Data.Text("image/png")) != 1<<20 || len(s.shown[1].Data.Text(report.MIMEType)) != 9<<20 {
		t.Error("an image or a block was cut")
	}
	if page := s.shown[2].Data; page["text/html"] != nil || !strings.Contains(page.Text("text/plain"), "left out") {
		t.Error("a huge page was kept, or dropped without a word")
	}
	if last := s.shown[len(s.shown)-1].Data.Text("text/plain"); len(s.shown) > 2100 || last != "4999" || !strings.Contains(s.printed.String(), "left out") {
		t.Errorf("%d displays end in %s, with %q", len(s.shown), last, s.printed.String())
	}
}
