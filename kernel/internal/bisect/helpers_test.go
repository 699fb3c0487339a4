package bisect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	_ "github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners"
)

// project is a real repository whose benchmarks are simulated. A commit is known by its subject.
type project struct {
	dir string
	// cost gives each row's time at a commit, or nil if that does not build.
	cost func(subject string) map[string]float64
	// edited, if not nil, reports whether the benchmarks differ between two commits.
	edited func(from, to string) bool
	// mislead, if not nil, may multiply head's times in an experiment, by its number.
	mislead func(experiment int) float64
	noise   float64

	subjects    map[string]string
	random      *rand.Rand
	experiments int
}

// newProject makes the commits c0 to cN on main. If merged is not 0, that commit also
// merges a branch of s1 to s8, which began five commits before it.
func newProject(t *testing.T, last, merged int) *project {
	t.Helper()
	var stream strings.Builder
	commit := func(branch, subject string, mark int, parents string) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\nmark :%d\ncommitter A <a@example.com> 1700000000 +0000\ndata %d\n%s\n%sM 644 inline %[4]s.go\ndata 0\n\n",
			branch, mark, len(subject), subject, parents)
	}
	for i := 0; i <= last; i++ {
		parents := ""
		if i == merged && i > 0 {
			for s := 1; s <= 8; s++ {
				commit("side", fmt.Sprint("s", s), 1000+s, map[bool]string{true: fmt.Sprintf("from :%d\n", i-4)}[s == 1])
			}
			parents = "merge :1008\n"
		}
		commit("main", fmt.Sprint("c", i), i+1, parents)
	}
	p := &project{dir: t.TempDir(), subjects: map[string]string{}, noise: 0.03, random: rand.New(rand.NewPCG(1, 1))}
	git := func(input string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin = p.dir, strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return string(out)
	}
	git("", "init", "-q", "-b", "main")
	git(stream.String(), "fast-import", "--quiet")
	for line := range strings.Lines(git("", "log", "--format=%H %s")) {
		p.subjects[line[:40]] = strings.TrimSpace(line[41:])
	}
	git("", "tag", "good", fmt.Sprint("main~", last))
	return p
}

func number(subject string) (n int) {
	_, _ = fmt.Sscanf(subject[1:], "%d", &n)
	return n
}

// steps is the cost of a row that some commits of main multiply.
func steps(subject string, factors map[int]float64) float64 {
	cost := 100.0
	for at, factor := range factors {
		if number(subject) >= at {
			cost *= factor
		}
	}
	return cost
}

func oneRow(factors map[int]float64, broken ...int) func(string) map[string]float64 {
	return func(subject string) map[string]float64 {
		if slices.Contains(broken, number(subject)) {
			return nil
		}
		return map[string]float64{"parse": steps(subject, factors)}
	}
}

type harness struct {
	*project
	from, to string
	same     bool
}

func (h harness) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	costs, bias := []map[string]float64{h.cost(h.from), h.cost(h.to)}, 1.0
	if costs[0] == nil || costs[1] == nil {
		return nil, errors.New("the build failed")
	}
	if h.experiments++; h.mislead != nil {
		bias = h.mislead(h.experiments)
	}
	suite := &runners.Suite{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Discovered: true, Unlike: map[int]string{}, Artifacts: map[string]string{"commits": h.from + h.to}}
	for _, name := range slices.Sorted(maps.Keys(costs[1])) {
		if _, has := costs[0][name]; !has {
			suite.Omitted = append(suite.Omitted, measure.Row{ID: measure.ID{Name: name}, Omission: &measure.Omission{Reason: measure.Added, Detail: "is only on head"}})
			continue
		}
		if h.edited != nil && h.edited(h.from, h.to) && h.same {
			costs[0][name] = costs[1][name]
		} else if h.edited != nil && h.edited(h.from, h.to) {
			suite.Unlike[len(suite.Rows)] = measure.Edited
		}
		suite.Rows = append(suite.Rows, measure.ID{Name: name})
	}
	suite.Measure = func(_ context.Context, row, arm int) ([]runners.Reading, error) {
		value := costs[arm][suite.Rows[row].Name] * math.Exp(h.noise*h.random.NormFloat64()) * math.Pow(bias, float64(arm))
		return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}, Values: []float64{value}}}, nil
	}
	return suite, nil
}

func (p *project) options(t *testing.T) Options {
	t.Helper()
	line, err := commits.Range(t.Context(), p.dir, "good..main")
	if err != nil {
		t.Fatal(err)
	}
	return Options{
		Dir: p.dir, Line: line, Experiment: runners.Experiment{Name: "b", Seed: 1, Margin: 0.05, Budget: 20 * time.Second}, Run: runners.Run,
		Harness: func(from, to string, same bool) runners.Harness {
			return harness{p, p.subjects[from], p.subjects[to], same}
		},
	}
}

func search(t *testing.T, options Options) *Result {
	t.Helper()
	r, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	r.Blocks(true)
	return r
}

// blamed writes each culprit as its commits and rows, such as "c7+c8:parse".
func blamed(r *Result) string {
	return strings.Join(slices.Sorted(slices.Values(lists.Map(r.culprits(), func(c *culprit) string {
		return strings.Join(lists.Map(c.candidates, func(c commits.Commit) string { return c.Subject }), "+") + ":" +
			strings.Join(slices.Sorted(slices.Values(lists.Map(r.changes(c), outcome.title))), ",")
	}))), " ")
}
