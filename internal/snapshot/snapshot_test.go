package snapshot_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/snapshot"
)

func TestASnapshotKeepsNamesWorkAndSubmodulesAsTheyWere(t *testing.T) {
	for name, checkout := range map[string]string{
		"plain":   "git clone -q origin repo",
		"shallow": "git clone -q --depth 1 file://$PWD/origin repo",
		"linked":  "git clone -q origin first; git -C first checkout -q --detach; git -C first worktree add -q ../repo main",
	} {
		t.Run(name, func(t *testing.T) {
			top, _ := filepath.EvalSymlinks(t.TempDir())
			sh := func(dir, script string) string {
				t.Helper()
				cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }; `+script)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				return string(out)
			}
			sh(top, `git init -q lib; echo 1 >lib/l; git -C lib add .; git -C lib commit -qm lib
				git init -q -b main origin; cd origin; git commit -q --allow-empty -m first; echo 1 | tee a gone >/dev/null
				git submodule -q add "$PWD/../lib"; git add .; git commit -qm second; cd ..
				`+checkout+`; cd repo; git submodule -q update --init; echo 2 | tee a new lib/l; rm gone`)
			repo, folder := filepath.Join(top, "repo"), filepath.Join(top, "snapshots")
			const describe = "git rev-parse HEAD main '@{u}'; git log --oneline; git -C lib rev-parse HEAD; cat a new lib/l; test ! -e gone"
			want := sh(repo, describe)
			if err := snapshot.Take(t.Context(), repo, folder, true); err != nil {
				t.Fatal(err)
			}
			sh(repo, "echo 3 | tee a new lib/l gone later; git -C lib commit -qam later; git add .; git commit -qm later")

			t.Setenv(snapshot.Variable, folder)
			kept := snapshot.Find(repo)
			if got := sh(kept, describe); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			changes, err := snapshot.Changes(t.Context(), kept, true)
			if slices.Sort(changes); err != nil || strings.Join(changes, " ") != "a gone lib new" {
				t.Errorf("the changes are %v, %v", changes, err)
			}
			if other := filepath.Join(top, "lib"); snapshot.Find(other) != other {
				t.Error("another checkout has a snapshot")
			}
		})
	}
}
