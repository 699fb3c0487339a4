package present

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// maxMismatches is how many a terminal is shown. --json lists them all.
const maxMismatches = 40

// Audit shows what verifying the named bundle found.
func Audit(name string, audit *bundle.Audit) []report.Block {
	found := &report.Prose{Bullets: audit.Mismatches}
	if n := len(audit.Mismatches); n == 0 {
		found.Paragraphs = []string{name + " verifies: " + describeMatches(audit)}
	} else {
		found.Paragraphs = []string{name + " does not verify:"}
		if audit.Perfnb != version.Number() {
			found.Paragraphs[0] = fmt.Sprintf("%s, written by perfnb %s, does not verify under perfnb %s:", name, audit.Perfnb, version.Number())
		}
		if n > maxMismatches {
			found.Bullets = append(found.Bullets[:maxMismatches:maxMismatches], fmt.Sprintf("and %d more, which --json lists", n-maxMismatches))
		}
	}
	blocks := []report.Block{{Prose: found}}
	if len(audit.Unchecked) > 0 {
		blocks = append(blocks, report.Block{Prose: &report.Prose{Paragraphs: []string{"Not checked:"}, Bullets: audit.Unchecked}})
	}
	return blocks
}

func describeMatches(audit *bundle.Audit) string {
	text := fmt.Sprintf("%d files match their hashes", audit.Files)
	if audit.Comparisons+audit.Hypotheses > 0 {
		text += fmt.Sprintf(", and the raw data gives the same results (comparisons: %d, hypotheses: %d)", audit.Comparisons, audit.Hypotheses)
	}
	switch {
	case audit.Recomputed:
		return text + fmt.Sprintf(". Its verdict is %s.", *audit.Verdict)
	case audit.Verdict != nil:
		return text + fmt.Sprintf(". It states the verdict %s, which could not be worked out again.", *audit.Verdict)
	}
	return text + "."
}
