package git

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
)

func init() { spec.Register[Revisions]("git") }

// These stand for the two folders in a harness that is written down.
const baseMark, headMark = "{base worktree}", "{head worktree}"

type (
	plainFields Revisions
	value       struct {
		plainFields
		Harness json.RawMessage `json:"harness"`
	}
)

// MarshalJSON writes the revisions, and their harness with placeholders for the two folders.
func (r Revisions) MarshalJSON() (data []byte, err error) {
	v := value{plainFields: plainFields(r)}
	if r.Harness != nil {
		if v.Harness, err = json.Marshal(spec.Harness{Value: r.Harness(baseMark, headMark)}); err != nil {
			return nil, err
		}
	}
	return json.Marshal(v)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Revisions) UnmarshalJSON(data []byte) error {
	var v value
	if err := json.Unmarshal(data, &v); err != nil {
		return err
	}
	var inner spec.Harness
	err := json.Unmarshal(v.Harness, &inner)
	*r = Revisions(v.plainFields)
	r.Harness = movable(inner, baseMark, headMark)
	return err
}

// movable returns a function that copies a harness with two new folders in place of
// its own, or nil if the harness is not data.
func movable(h spec.Harness, oldBase, oldHead string) func(base, head string) runners.Harness {
	data, err := json.Marshal(h)
	if err != nil || h.Kind() == "" {
		return nil
	}
	return func(base, head string) runners.Harness {
		var moved spec.Harness
		move := strings.NewReplacer(oldBase, base, oldHead, head)
		_ = json.Unmarshal(spec.Rewrite(data, func(_, text string) string { return move.Replace(text) }), &moved) // It was just written.
		return moved.Value.(runners.Harness)
	}
}

// resolved returns the revisions with commits for names, and data for the function.
func (r Revisions) resolved(span *span, harness runners.Harness, dirs [2]string) Revisions {
	r.Range, r.Harness = span.sides[0].commit+".."+span.sides[1].commit, movable(spec.Harness{Value: harness}, dirs[0], dirs[1])
	if span.sides[1].uncommitted {
		r.Range = span.sides[0].commit + ".." + workingTree
	}
	return r
}

// pinned returns the range of the recorded commits, or the typed range if the
// repository lacks them. Uncommitted work is included only if its commit is checked out.
func (r repository) pinned(ctx context.Context, typed string, recorded []measure.Revisions) string {
	if len(recorded) == 0 {
		return typed
	}
	commits := recorded[max(0, slices.IndexFunc(recorded, func(c measure.Revisions) bool { return c.Range == typed }))]
	if _, err := r.run(ctx, "rev-list", "--no-walk", "--end-of-options", commits.Base, commits.Head, "--"); err != nil {
		return typed
	}
	if current, _ := r.run(ctx, "rev-parse", "HEAD"); commits.Uncommitted && current == commits.Head {
		return commits.Base + ".." + workingTree
	}
	return commits.Base + ".." + commits.Head
}

// remote returns the address that the repository was cloned from, if any.
func (r repository) remote(ctx context.Context) string {
	address, _ := r.run(ctx, "config", "--get", "remote.origin.url")
	if names, _ := r.run(ctx, "remote"); address == "" && names != "" {
		address, _ = r.run(ctx, "config", "--get", "remote."+strings.Fields(names)[0]+".url")
	}
	return withoutCredentials(address)
}

// withoutCredentials removes any user name but "git", since it may be a token.
func withoutCredentials(address string) string {
	if !strings.Contains(address, "://") { // a path, or USER@HOST:PATH
		if at := strings.LastIndex(address, "@"); at >= 0 && strings.Contains(address[at:], ":") && address[:at] != "git" {
			return address[at+1:]
		}
		return address
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if u.RawQuery, u.Fragment = "", ""; u.User.String() != "git" {
		u.User = nil
	}
	return u.String()
}
