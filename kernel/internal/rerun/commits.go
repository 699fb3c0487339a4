package rerun

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/replication"
)

var (
	commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
	// rangeInCell matches the range of a magic or, in its second group, of git.Revisions.
	rangeInCell = regexp.MustCompile(`(--git)(?:=|[ \t]+)(?:'[^'\n]*'|"[^"\n]*"|\S+)|(\bRange:)\s*(?:"[^"\n]*"|nb\.Param\("\w+"\))\s*([,}])`)
)

// pinCommits replaces each range by the commits that it stood for, since
// branches move.
func (p *Plan) pinCommits(ctx context.Context) error {
	if typed := flagValue(p.Command, "--git"); typed != "" {
		found := revisionsIn(p.source.Document.Blocks())
		if len(found) != 1 {
			return fmt.Errorf("%s does not record which commits %s stood for; ask its author to measure again", p.source.Name, typed)
		}
		pinned, err := p.pin(ctx, found[0])
		p.Command = withFlag(p.Command, "--git", pinned)
		return err
	}
	parts := p.originalParts()
	for i, cell := range p.cells() {
		source, found := string(cell.Source), revisionsIn(parts[i].Blocks)
		if len(found) == 0 {
			continue
		}
		// The notebook may fetch the repository itself, so nothing here is an error.
		const otherwise = "If the cell finds other commits, the report will say so."
		matches := rangeInCell.FindAllStringSubmatch(source, -1)
		if len(found) > 1 || len(matches) != 1 {
			p.note("Cell [%d] shows a comparison of the commits %.10s..%.10s, but names no one range to pin. %s", i+1, found[0].Base, found[0].Head, otherwise)
			continue
		}
		pinned, err := p.pin(ctx, found[0])
		if err != nil {
			p.note("Cell [%d] is not pinned: %v. %s", i+1, err, otherwise)
			continue
		}
		match, text := matches[0], "--git "+pinned
		if match[2] != "" {
			text = "Range: " + strconv.Quote(pinned) + match[3]
		}
		cell.Source = ipynb.Text(strings.Replace(source, match[0], text, 1))
	}
	return nil
}

// revisionsIn lists the commits of each experiment among the blocks that has any.
func revisionsIn(blocks []report.Block) (found []replication.Revisions) {
	for _, block := range blocks {
		var raw struct {
			Set struct {
				Subject []measure.Fact `json:"subject"`
			} `json:"set"`
		}
		if block.Raw == nil || json.Unmarshal(block.Raw.Data, &raw) != nil {
			continue
		}
		r := replication.RevisionsOf(raw.Set.Subject)
		if commitHash.MatchString(r.Base) && commitHash.MatchString(r.Head) && (len(found) == 0 || found[len(found)-1] != r) {
			found = append(found, r)
		}
	}
	return found
}

// pin returns the range that names the recorded commits in this checkout.
func (p *Plan) pin(ctx context.Context, r replication.Revisions) (string, error) {
	if gitcmd.Query(ctx, p.Dir, "rev-parse", "--show-toplevel") == "" {
		return "", fmt.Errorf("the original compared the commits %.10s..%.10s, a bundle holds no repository, and %s is not in one; "+
			"clone the project and run this in the clone, or name it with --dir", r.Base, r.Head, p.Dir)
	}
	for _, commit := range []string{r.Base, r.Head} {
		if gitcmd.Query(ctx, p.Dir, "rev-parse", "--verify", "--quiet", commit+"^{commit}") == "" {
			return "", fmt.Errorf("the repository at %s lacks the commit %s that the original measured; "+
				"fetch it (`git fetch origin %[2]s`), or name the right clone with --dir", p.Dir, commit)
		}
	}
	const uncommitted = "The original's head was the working tree on top of %.10s, and a bundle holds no uncommitted work. %s " +
		"Unless that is the same work, file for file, the outcome will be inconclusive."
	switch {
	case r.Uncommitted && gitcmd.Query(ctx, p.Dir, "rev-parse", "HEAD") == r.Head:
		p.note(uncommitted, r.Head, "Your working tree is on that commit, and will be measured as it is.")
		return r.Base + "..WORKTREE", nil
	case r.Uncommitted:
		p.note(uncommitted, r.Head, "That commit will be measured alone; to add the work, check the commit out and apply it.")
	default:
		p.note("The range is pinned to the original's commits, %.10s..%.10s, wherever its branches are now.", r.Base, r.Head)
	}
	return r.Base + ".." + r.Head, nil
}
