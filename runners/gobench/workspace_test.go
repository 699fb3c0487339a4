package gobench_test

import (
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/gobench"
)

// The repository holds the modules app and lib, and ext is beside it. Head doubles
// lib's size, and the checkout has yet another. TOP stands for the folder above.
func TestEachArmBuildsItsOwnModules(t *testing.T) {
	t.Parallel()
	const app = "module example.com/m\n\ngo 1.24\n\nrequire (\n\texample.com/lib v1.0.0\n\texample.com/ext v1.0.0\n)\n"
	const published = "replace example.com/lib => TOP/published\nreplace example.com/ext => TOP/ext\n"
	size := func(n string) string { return "package lib\n\nconst Size = " + n + "\n" }
	for name, c := range map[string]struct {
		extra files
		env   string
	}{
		"ignored":  {extra: files{"repo/go.work": "go 1.24\nuse (\n./app\nTOP/repo/lib\n)\nreplace example.com/ext => ../ext\n"}},
		"above":    {extra: files{"go.work": "go 1.24\nuse (\n./repo/app\n./repo/lib\n./ext\n)\n"}},
		"GOWORK":   {extra: files{"other/my.work": "go 1.24\nuse ../repo/app\nreplace example.com/lib => ../repo/lib\n"}, env: "GOWORK=TOP/other/my.work"},
		"replaced": {extra: files{"repo/app/go.mod": app + "replace example.com/lib => TOP/repo/lib\nreplace example.com/ext => ../../ext\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top := t.TempDir()
			contents := with(files{
				"ext/go.mod": "module example.com/ext\n", "ext/ext.go": "package ext\n\nconst Size = 16\n",
				"published/go.mod": "module example.com/lib\n", "published/lib.go": size("1000"),
				"repo/.gitignore": "go.work*\n", "repo/lib/go.mod": "module example.com/lib\n", "repo/lib/lib.go": size("16"),
				"repo/app/go.mod": app + published, "repo/app/m_test.go": source("func BenchmarkSum(b *testing.B) { use(size)(b) }"),
				"repo/app/m.go": "package m\n\nimport (\"example.com/ext\"; \"example.com/lib\")\n\nconst size = ext.Size + lib.Size\n",
			}, c.extra)
			for name, text := range contents {
				contents[name] = strings.ReplaceAll(text, "TOP", top)
			}
			write(t, top, contents)
			repo := filepath.Join(top, "repo")
			for _, next := range []string{"32", "500"} {
				commit := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm change")
				commit.Dir = repo
				if out, err := commit.CombinedOutput(); err != nil {
					t.Fatal(err, string(out))
				}
				write(t, repo, files{"lib/lib.go": size(next)})
			}
			env := []string{"GOPROXY=off", strings.ReplaceAll(c.env, "TOP", top)}
			harness := git.Revisions{Dir: filepath.Join(repo, "app"), Range: "HEAD~1..HEAD", Harness: func(base, head string) runners.Harness {
				return gobench.Packages{Time: 5 * time.Millisecond, Arms: []gobench.Arm{{Dir: base, Env: env}, {Dir: head, Env: env}}}
			}}
			suite := mustBuild(t, harness)
			expectBytes(t, suite, "Sum", 0, 32)
			expectBytes(t, suite, "Sum", 1, 48)
			if again := mustBuild(t, harness); !maps.Equal(again.Artifacts, suite.Artifacts) {
				t.Errorf("the artifacts were %v and then %v", suite.Artifacts, again.Artifacts)
			}
		})
	}
}
