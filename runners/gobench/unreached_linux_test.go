package gobench_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
)

// sides returns two trees from one, in which «old|new» marks what differs.
func sides(tree files) (base, head files) {
	base, head = files{}, files{}
	for name, text := range tree {
		for {
			before, rest, found := strings.Cut(text, "«")
			if base[name], head[name] = base[name]+before, head[name]+before; !found {
				break
			}
			both, after, _ := strings.Cut(rest, "»")
			old, changed, _ := strings.Cut(both, "|")
			base[name], head[name], text = base[name]+old, head[name]+changed, after
		}
	}
	return with(base, nil), with(head, nil)
}

// crowd is a package with enough changed rows to make a suite large.
var crowd = files{"go.mod": goMod, "crowd/m_test.go": source(`func BenchmarkCrowd(b *testing.B) { for range 32 { b.Run("row", use(«8|9»)) } }`)}

func TestALargeSuiteMeasuresWhatRunsChangedCode(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const plain = "func BenchmarkNAME(b *testing.B) { use(8)(b) }\n"
	bystander := func(name, rest string) string { return source(strings.Replace(plain, "NAME", name, 1) + rest) }
	base, head := sides(with(crowd, files{
		"dep/dep.go": `package dep

«|var First = []string{"shifts the numbers", "of what follows"}»
var Table = []*[2]int{{1, «2|3»}}
var Steady = []*[2]int{{1, 2}}

const Limit = «10|11»

func Inlined() int { return «1|2» }

//go:noinline
func Generic[T any](x T) int { return «1|2» }

var Kept *int

//go:noinline
func Cold(p *int) { «_ = *p|Kept = p» }

type Wide struct{ A, B int«|; C int» }

type Helped struct{ N int }

//go:noinline
func (h *Helped) Same() int { return h.N }
//go:noinline
func (h *Helped) Other() int { return «h.N|h.helper()» }
«|//go:noinline
func (h *Helped) helper() int { return 2 }»

type Fast struct{ N int }

«|func (*Fast) Shortcut() {}»

type Quiet struct{ N int }

func (*Quiet) Other() {}
«|func (*Quiet) secret() {}»

//go:noinline
func Ask(x any) bool { _, ok := x.(interface{ secret() }); return ok }
`,
		"m/gone.go": "«package m|»",
		"m/m_test.go": `package m

import ("runtime"; "testing"; "example.com/m/dep")

var (n int; boxed any; never bool)

«|func TestNew(t *testing.T) { t.Log([]string{"new"}) }»

func BenchmarkUntouched(b *testing.B) { b.Run("a", func(b *testing.B) { for b.Loop() { n = dep.Steady[0][1] } }) }
func BenchmarkHelped(b *testing.B) { for b.Loop() { h := &dep.Helped{}; boxed = h; n = h.Same() } }
func BenchmarkHelper(b *testing.B) { for b.Loop() { n = new(dep.Helped).Other() } }
func BenchmarkTable(b *testing.B) { for b.Loop() { n = dep.Table[0][1] } }
func BenchmarkConstant(b *testing.B) { for b.Loop() { n = dep.Limit } }
func BenchmarkInlined(b *testing.B) { for range b.N { n = dep.Inlined() } }
func BenchmarkGeneric(b *testing.B) { type local struct{ a string }; for b.Loop() { n = dep.Generic(local{}) } }
func BenchmarkEscapes(b *testing.B) { for range b.N { if x := n; never { dep.Cold(&x) } } }
func BenchmarkWider(b *testing.B) { for b.Loop() { boxed = new(dep.Wide) } }
func BenchmarkExported(b *testing.B) { for b.Loop() { boxed = new(dep.Fast) } }
func BenchmarkAsserted(b *testing.B) { for b.Loop() { never = dep.Ask(new(dep.Quiet)) } }
func BenchmarkBackground(b *testing.B) { go dep.Cold(&n); for b.Loop() { runtime.Gosched() } }
`,
		"far/config/rounds.go": "package config\n\nvar Rounds = «10|20»\n",
		"far/mid/m.go":         "package mid\n\nimport \"example.com/m/far/config\"\n\nfunc N() int { return config.Rounds }\n",
		"far/near/n.go":        "package near\n\nimport \"example.com/m/far/mid\"\n\n//go:noinline\nfunc N() int { return mid.N() }\n",
		"far/blob/b.go":        "package blob\n\nimport _ \"embed\"\n\n//go:embed words.rst\nvar Words []byte\n", "far/blob/words.rst": strings.Repeat("«a|b»", 2000),
		"far/m_test.go": `package m

import ("os"; "testing"; "example.com/m/far/blob"; "example.com/m/far/near")

func BenchmarkNear(b *testing.B) { for b.Loop() { os.Getpid() } }
func BenchmarkEmbedded(b *testing.B) { for b.Loop() { _ = string(blob.Words) } }
func BenchmarkTwoHops(b *testing.B) {
	os.WriteFile("lock", nil, 0o600)
	defer os.Remove("lock")
	for b.Loop() { near.N() }
}
`,
		"init/m_test.go":    bystander("Init", "func init() { sink = make([]byte, «8|9») }"),
		"main/m_test.go":    bystander("LostMain", "«func TestMain(m *testing.M) { sink = nil; m.Run() }|»"),
		"main2/m_test.go":   bystander("InlinedMain", "func TestMain(m *testing.M) { never = «false|true»; m.Run() }\nvar never bool"),
		"globals/m_test.go": bystander("Globals", "var all [«1|100000»]*int\nfunc TestAll(t *testing.T) { t.Log(&all) }"),
		"debug/m_test.go":   "«|//go:debug asynctimerchan=1\n»" + bystander("Runtime", ""),
		"reads/m_test.go":   source(`func BenchmarkReads(b *testing.B) { os.ReadFile("../m/notes.md"); use(8)(b) }` + "\nfunc TestOne(t *testing.T) { t.Log(«1|2») }"),
		"m/notes.md":        "«old|new»",
	}))
	harness, w := revisions(t, base, head)
	got := fates(mustBuildIn(t, harness, w))
	maps.DeleteFunc(got, func(_, fate string) bool { return fate == "measured" })
	if names := slices.Sorted(maps.Keys(got)); !slices.Equal(names, []string{"Helped", "Near", "Untouched/a"}) {
		t.Errorf("these are not measured: %v", got)
	}
	if _, err := os.Stat(filepath.Join(w.Trees.Roots[1], "far", "lock")); err == nil {
		t.Error("a crash left its file behind")
	}
}

// inTrees builds a harness as package git does.
type inTrees struct {
	runners.Harness
	trees *runners.Trees
}

func (h inTrees) Build(ctx context.Context, w runners.Workspace) (*runners.Suite, error) {
	w.Trees = h.trees
	suite, err := h.Harness.Build(ctx, w)
	if err == nil { // only the row in question is worth timing
		for i, id := range suite.Rows {
			if id.Name != "Late" {
				suite.Identical = append(suite.Identical, i)
			}
		}
	}
	return suite, err
}

func TestChangedCodeThatIsReachedLateIsMeasuredBeforeAPass(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	base, head := sides(with(crowd, files{"m_test.go": source(`
//go:noinline
func late() { time.Sleep(«1|5» * time.Millisecond) }
func BenchmarkLate(b *testing.B) { for i := range b.N { if time.Sleep(time.Millisecond); i > 200 { late() } } }`)}))
	harness, w := revisions(t, base, head)
	var said []string
	set, err := runners.Run(t.Context(), runners.Experiment{
		Name: "e", Harness: inTrees{harness, w.Trees}, Effort: runners.Quick, Rounds: 2, Hypotheses: []verdict.Hypothesis{verdict.Claim("H").All("*").NoSlower(0.05)},
	}, runners.Options{Progress: func(p runners.Progress) { said = append(said, p.Message) }})
	if err != nil {
		t.Fatal(err)
	}
	late := set.Rows[slices.IndexFunc(set.Rows, func(row measure.Row) bool { return row.Name == "Late" })]
	if late.Identical || late.Find("time", "head").Score() < 1.5*late.Find("time", "base").Score() || !slices.Contains(said, "Late reaches changed code in a longer run, so it is measured") {
		t.Errorf("it has %d runs, after %q", len(late.Runs), said)
	}
}
