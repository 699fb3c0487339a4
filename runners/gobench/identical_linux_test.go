package gobench_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

func TestOnlyWhatCannotHaveChangedIsIdentical(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const size = "package m\n\n//go:noinline\nfunc size() int { return 8 }\n"
	const embed = "package m\n\nimport _ \"embed\"\n\n//go:embed NOTES.md\nvar notes string\n"
	bench := func(name, body, rest string) string {
		return source("func Benchmark" + name + "(b *testing.B) { " + body + "; use(8)(b) }\n" + rest)
	}
	base := files{
		"go.mod": goMod, "README.md": "old", "unused/u.go": "package u\n",
		"code/m.go": size, "code/m_test.go": bench("Code", "size()", ""),
		"comment/m.go": size, "comment/m_test.go": bench("Comment", "size()", ""),
		"init/m_test.go": bench("Init", "", `var _, _ = os.ReadFile("../README.md")`),
		"asks/m_test.go": bench("AsksInInit", "", `var _, _ = os.Stat("../optional/tuning.conf")`),
		"data/m_test.go": bench("Testdata", "", ""), "data/testdata/rare": "old",
		"embeds/NOTES.md": "old", "embeds/m_test.go": bench("Unaware", "", `
func length() int { return len(notes) }
func BenchmarkAware(b *testing.B) { use(length())(b) }
`), "embeds/notes_test.go": embed,
		"early/NOTES.md": "old", "early/m_test.go": bench("Early", "", "func init() { sink = []byte(notes) }"), "early/notes_test.go": embed,
		"ships/NOTES.md": "old", "ships/m_test.go": bench("Ships", "sink = []byte(notes)", ""), "ships/notes.go": embed,
		"corpus/0": "same", "corpus/1": "old", "steady/0": "same", "sized/file": "old",
		"files/child_test.go": `package m

import ("os/exec"; "testing")

func BenchmarkChild(b *testing.B) { exec.Command("cat", "../README.md").Run(); use(8)(b) }
`,
		"files/m_test.go": bench("Reads", `os.ReadFile("../README.md")`, `
func BenchmarkPure(b *testing.B) { b.Run("a", use(8)) }
func BenchmarkSteady(b *testing.B) { os.ReadFile("../steady/0"); use(8)(b) }
func BenchmarkStat(b *testing.B) { os.Stat("../sized/file"); use(8)(b) }
func BenchmarkBatches(b *testing.B) { for range b.N / 4 { os.ReadFile("../sized/file") } }
func BenchmarkLate(b *testing.B) { for i := range b.N { if time.Sleep(time.Millisecond); i == 150 { os.ReadFile("../sized/file") } } }
func BenchmarkCycles(b *testing.B) { for i := range b.N { os.ReadFile("../corpus/" + string(rune('0'+i%2))) } }
`),
	}
	harness, w := revisions(t, base, with(base, files{
		"README.md": "new", "unused/u.go": "package u\n\nconst A = 1\n", "code/m.go": strings.Replace(size, "8", "9", 1),
		"comment/m.go": "// Package m has a comment.\n" + size, "optional/tuning.conf": "new",
		"data/testdata/rare": "new", "corpus/1": "new", "sized/file": "longer",
		"embeds/NOTES.md": "newer", "early/NOTES.md": "newer", "ships/NOTES.md": "newer",
	}))
	suite := mustBuildIn(t, harness, w)
	expectFates(t, suite, map[string]string{
		"Comment": "identical", "Pure/a": "identical", "Steady": "identical", "Unaware": "identical",
		"Aware": "measured", "Early": "measured", "Ships": "measured",
		"Code": "measured", "Init": "measured", "AsksInInit": "measured", "Testdata": "measured",
		"Reads": "measured", "Child": "measured", "Stat": "measured", "Cycles": "measured", "Batches": "measured", "Late": "measured",
	})
	if w := suite.Warnings; len(w) != 1 || w[0].Code != "unmeasured-packages" || !strings.HasSuffix(w[0].Message, ": ./unused.") {
		t.Errorf("the warnings are %v", w)
	}
}

func TestADocumentThatIsReadLateCounts(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	late := func(read string) string {
		return "func BenchmarkLate(b *testing.B) { for i := range b.N { if time.Sleep(time.Millisecond); i == 150 { " + read + " } } }\n"
	}
	const pure = "func BenchmarkPure(b *testing.B) { use(8)(b) }\n"
	for name, c := range map[string]struct {
		base    files
		watched []string
	}{
		"through a constant": {files{"m_test.go": source("const doc = `README.md`\nfunc load() { os.ReadFile(doc) }\n" + late("load()") + pure)}, []string{"Late"}},
		"from start-up":      {files{"m_test.go": source("var doc string\nvar _ = keep(`README.md`)\nfunc keep(s string) int { doc = s; return 0 }\n" + late("os.ReadFile(doc)") + pure)}, []string{"Late", "Pure"}},
		"from an embedded list": {files{
			"list": "README.md", "list_test.go": "package m\n\nimport _ \"embed\"\n\n//go:embed list\nvar doc string\n", "m_test.go": source(late("os.ReadFile(doc)") + pure),
		}, []string{"Late"}},
		"by the package": {files{
			"m.go": "package m\n\nimport \"os\"\n\nfunc load() { os.ReadFile(\"README.md\") }\n", "m_test.go": source(late("load()") + pure),
		}, []string{"Late", "Pure"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := with(c.base, files{"go.mod": goMod, "README.md": "old"})
			harness, w := revisions(t, base, with(base, files{"README.md": "new"}))
			var watched []string
			w.Say = func(message string) {
				if function, ok := strings.CutPrefix(message, "watching which files Benchmark"); ok {
					watched = append(watched, strings.TrimSuffix(function, " reads"))
				}
			}
			expectFates(t, mustBuildIn(t, harness, w), map[string]string{"Late": "measured", "Pure": "identical"})
			if !slices.Equal(watched, c.watched) {
				t.Errorf("full runs were watched of %v, want %v", watched, c.watched)
			}
		})
	}
}
