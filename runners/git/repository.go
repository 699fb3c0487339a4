package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/snapshot"
)

// workingTree names uncommitted work in a range.
const workingTree = "WORKTREE"

// repository is the folder in which git runs.
type repository string

func (r repository) run(ctx context.Context, args ...string) (string, error) {
	return gitcmd.Run(ctx, string(r), args...)
}

// entries runs a command that ends each entry with a NUL.
func (r repository) entries(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// open returns the top of a folder's repository, and the way from there to it.
func open(ctx context.Context, dir string) (repo repository, prefix string, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return "", "", errors.New("comparing revisions needs git on the PATH")
	}
	out, err := repository(dir).run(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return "", "", fmt.Errorf("revisions can be compared only from inside a git checkout: %w", err)
	}
	top, prefix, _ := strings.Cut(out, "\n")
	return repository(top), prefix, nil
}

// copyTo copies a snapshot.
func (r repository) copyTo(ctx context.Context, dir string) (repository, error) {
	return repository(dir), snapshot.Copy(ctx, string(r), dir)
}

// side is one of the two revisions.
type side struct {
	// name is what the user called it.
	name, commit, subject string
	uncommitted           bool
}

func (s side) label() string {
	short := s.commit[:10]
	switch {
	case s.uncommitted:
		return "uncommitted work on " + short
	case strings.HasPrefix(s.commit, s.name):
		return short
	}
	return s.name + " (" + short + ")"
}

// span is a resolved range.
type span struct {
	sides [2]side
	// distance says how many commits lie between the sides.
	distance string
	// changed lists the files that differ between the sides. If there are none,
	// identicalRemedy says what may have been meant.
	changed         []string
	identicalRemedy string
	warnings        []measure.Warning
}

func (s *span) facts() (facts []measure.Fact) {
	for i, name := range []string{"Base commit", "Head commit"} {
		value := s.sides[i].commit + " " + s.sides[i].subject
		if s.sides[i].uncommitted {
			value += " (with uncommitted work)"
		}
		facts = append(facts, measure.Fact{Name: name, Value: value})
	}
	return append(facts, measure.Fact{Name: "Commits between them", Value: s.distance})
}

func (r repository) resolve(ctx context.Context, text string) (*span, error) {
	if text == "" {
		return nil, errors.New("name the revisions to compare, such as main..HEAD")
	}
	base, head, isRange := strings.Cut(text, "..")
	head, fromMergeBase := strings.CutPrefix(head, ".")
	if !isRange {
		head = workingTree
	}
	if base == workingTree {
		return nil, fmt.Errorf("%s can only be the head, as in HEAD..%[1]s", workingTree)
	}
	s := &span{}
	var err error
	for i, name := range []string{cmp.Or(base, "HEAD"), cmp.Or(head, "HEAD")} {
		if s.sides[i], err = r.side(ctx, name); err != nil {
			return nil, err
		}
	}
	if fromMergeBase {
		commit, err := r.run(ctx, "merge-base", s.sides[0].commit, s.sides[1].commit)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s has no merge base; in a shallow clone, run `git fetch --unshallow`", text))
		}
		name := "the merge base with " + s.sides[0].name
		if s.sides[0], err = r.side(ctx, commit); err != nil {
			return nil, err
		}
		s.sides[0].name = name
	}
	if err := r.measureDistance(ctx, s); err != nil {
		return nil, err
	}
	return s, r.checkWork(ctx, s, cmp.Or(base, "HEAD"))
}

func (r repository) side(ctx context.Context, name string) (side, error) {
	s, revision := side{name: name}, name
	if name == workingTree {
		s, revision = side{name: "the working tree", uncommitted: true}, "HEAD"
	}
	var err error
	if s.commit, err = r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}"); err != nil || strings.HasPrefix(s.commit, "^") {
		return s, cmp.Or(ctx.Err(), fmt.Errorf("this repository has no commit %q; check the name, or fetch it (a CI checkout is often shallow, and calls a branch origin/NAME)", revision))
	}
	if s.name == s.commit {
		s.name = s.commit[:10]
	}
	s.subject, err = r.run(ctx, "log", "-1", "--no-show-signature", "--format=%s", s.commit, "--")
	return s, err
}

func (r repository) measureDistance(ctx context.Context, s *span) error {
	base, head := s.sides[0], s.sides[1]
	counts, err := r.run(ctx, "rev-list", "--left-right", "--count", base.commit+"..."+head.commit, "--")
	if err != nil {
		return err
	}
	behind, ahead, _ := strings.Cut(counts, "\t")
	s.distance = ahead
	if behind != "0" {
		s.distance = fmt.Sprintf("%s only in head, and %s only in base", ahead, behind)
	}
	if shallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		s.distance += " (as far as this shallow clone shows)"
	} else if behind != "0" && (ahead != "0" || head.uncommitted) {
		s.warnings = append(s.warnings, measure.Warning{
			Code:    "diverged",
			Message: fmt.Sprintf("%s has commits that %s lacks (%s), and their effect is mixed into the comparison.", base.name, head.name, behind),
			Remedy:  "Rebase, or write three dots (BASE...HEAD) to compare with the merge base.",
		})
	}
	return nil
}

// checkWork warns if there is no change to measure, or one that is left out.
func (r repository) checkWork(ctx context.Context, s *span, baseName string) error {
	base, head := s.sides[0], s.sides[1]
	changed, err := snapshot.Changes(ctx, string(r), head.uncommitted)
	if err != nil {
		return err
	}
	if current, _ := r.run(ctx, "rev-parse", "HEAD"); len(changed) > 0 && !head.uncommitted && current == head.commit {
		s.warnings = append(s.warnings, measure.Warning{
			Code:    "uncommitted-work",
			Message: "Uncommitted changes to " + report.List(changed, namesShown) + " were not measured.",
			Remedy:  "Commit them, or name only the base (--git BASE) to measure the working tree.",
		})
	}
	if s.changed, err = r.entries(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base.commit, head.commit, "--"); err != nil {
		return err
	}
	s.identicalRemedy = fmt.Sprintf("check the range, or write %s...%s to measure work that is not yet committed", baseName, workingTree)
	if head.uncommitted {
		s.changed, s.identicalRemedy = slices.Compact(slices.Sorted(slices.Values(append(s.changed, changed...)))), "check the range, and that the change is saved"
	}
	if len(s.changed) == 0 {
		s.warnings = append(s.warnings, measure.Warning{
			Code:    "identical-revisions",
			Message: "Base and head hold the same files, so any difference is noise.",
			Remedy:  "If that is not what you meant, " + s.identicalRemedy + ".",
		})
	}
	return nil
}
