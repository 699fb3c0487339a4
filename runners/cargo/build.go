package cargo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/process"
)

// build is one arm's run of cargo, in a target folder of its own.
type build struct {
	dir, target string
	flags, env  []string

	// programs holds those whose harness is known, and foreign names the others.
	programs []program
	foreign  []string
	// local names the packages that come from a folder, and so may differ between the arms.
	local []string
	// wholeSeconds says that its Criterion is too old to take a fraction of one.
	wholeSeconds bool
}

// message is a line of cargo's JSON.
type message struct {
	Reason     string
	PackageID  string `json:"package_id"`
	Manifest   string `json:"manifest_path"`
	Target     struct{ Name string }
	Profile    struct{ Test bool }
	Executable string
	Fresh      bool
}

var oldCriterion = regexp.MustCompile(`criterion[@ ]0\.[0-3]\.`)

// run builds the benchmarks. It starts from the compiled dependencies of the first arm, unless it is that.
func (b *build) run(ctx context.Context, first *build) error {
	_, absent := os.Stat(b.target)
	seeded := first != b && absent != nil
	if seeded {
		if err := b.seed(ctx, first); err != nil {
			return err
		}
	}
	args := []string{"cargo", "bench", "--no-run", "--message-format=json-render-diagnostics", "--target-dir", b.target}
	// A shared folder for intermediate files would undo that.
	out, err := process.Output(ctx, process.Command{Args: append(args, b.flags...), Dir: b.dir, Env: append(slices.Clip(b.env), "CARGO_BUILD_BUILD_DIR="+b.target)})
	if err != nil {
		return withoutMessages(err)
	}
	for line := range bytes.Lines(out) {
		var m message
		if json.Unmarshal(line, &m) != nil || m.Reason != "compiler-artifact" {
			continue
		}
		if b.wholeSeconds = b.wholeSeconds || oldCriterion.MatchString(m.PackageID); strings.Contains(m.PackageID, "path+file://") {
			if b.local = lists.AddNew(b.local, packageName(m.PackageID)); seeded && m.Fresh {
				return fmt.Errorf("cargo took the other arm's build of %s for this one's; give each its own with --build 'cargo bench --no-run'", m.Target.Name)
			}
		}
		if m.Executable == "" || !m.Profile.Test {
			continue
		}
		p, known, err := readProgram(program{path: m.Executable, target: m.Target.Name, dir: filepath.Dir(m.Manifest)})
		if err != nil {
			return err
		} else if known {
			b.programs = append(b.programs, p)
		} else {
			b.foreign = append(b.foreign, p.target)
		}
	}
	slices.SortFunc(b.programs, func(p, q program) int { return strings.Compare(p.dir+p.target, q.dir+q.target) })
	return nil
}

// seed copies another arm's target folder, less what cargo knows of its local packages. Cargo tells
// those apart by their files' times alone, and would take them for this arm's.
func (b *build) seed(ctx context.Context, from *build) error {
	if _, err := process.Run(ctx, process.Command{Args: []string{"cp", "-pR", from.target, b.target}}); err != nil {
		return err
	}
	for _, name := range from.local {
		for _, pattern := range []string{"*/.fingerprint/%s-*", "*/*/.fingerprint/%s-*", "*/build/%s"} {
			stale, _ := filepath.Glob(filepath.Join(b.target, fmt.Sprintf(pattern, name))) // A package's name is no pattern.
			for _, path := range stale {
				if err := os.RemoveAll(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// packageName reads "path+file:///dir#name@1.0", "path+file:///name#1.0" and the older "name 1.0 (path+…)".
func packageName(id string) string {
	if name, _, old := strings.Cut(id, " "); old {
		return name
	}
	dir, fragment, _ := strings.Cut(id, "#")
	if name, _, named := strings.Cut(fragment, "@"); named {
		return name
	}
	return filepath.Base(dir)
}

var jsonLine = regexp.MustCompile(`(?m)^.*"(reason|fresh|success)":.*\n?`)

// withoutMessages leaves the compiler's words in a failure, and not cargo's JSON.
func withoutMessages(err error) error {
	if failure, ok := errors.AsType[*process.Error](err); ok {
		failure.Output = jsonLine.ReplaceAllString(failure.Output, "")
	}
	return err
}

// aligner runs rustc, through the user's own wrapper if there is one, with each function on a cache line.
// Cargo takes flags from one source alone, so any that perfnb set would replace the project's, or be ignored.
const aligner = `#!/bin/sh
case "$*" in *align-all-functions*) ;; *) set -- "$@" -Cllvm-args=-align-all-functions=6 ;; esac
exec ${PERFNB_WRAPPER:+"$PERFNB_WRAPPER"} "$@"
`

// aligning writes the aligner in a folder, and returns variables that also make cargo use it.
func aligning(dir string, env []string) ([]string, error) {
	path, own := filepath.Join(dir, "align"), ""
	for _, entry := range slices.Concat(os.Environ(), env) {
		if wrapper, ok := strings.CutPrefix(entry, "RUSTC_WRAPPER="); ok {
			own = wrapper
		}
	}
	return append(slices.Clip(env), "RUSTC_WRAPPER="+path, "PERFNB_WRAPPER="+own), os.WriteFile(path, []byte(aligner), 0o700)
}
