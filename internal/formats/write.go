// Package formats saves profiles. The packages below it read and write each
// format of profiles and heap dumps.
package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/formats/collapsed"
	"github.com/perfnb/perfnb/internal/formats/pprof"
	"github.com/perfnb/perfnb/internal/textfile"
)

// CheckTarget returns an error if [Write] would refuse a path, so that a caller
// can learn it before recording.
func CheckTarget(path string) error {
	if !isPprof(path) && !hasSuffix(path, ".collapsed", ".folded", ".txt") {
		return fmt.Errorf("cannot tell the format to write from the name %s; end it in .pprof or .collapsed", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it exists, and is not a file", path)
	}
	return nil
}

func isPprof(path string) bool { return hasSuffix(path, ".pprof", ".prof", ".pb.gz", ".pprof.gz") }

func hasSuffix(path string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(path), suffix) })
}

// Write saves a profile in the format that the path ends in. A .pprof, .prof or
// .pb.gz file gets all of it. A .collapsed, .folded or .txt file gets the counts
// of one kind, by default the profile's first. An existing file is replaced only
// once the new one is whole.
func Write(path string, p *hotspots.Profile, kind hotspots.Kind) error {
	if err := CheckTarget(path); err != nil {
		return err
	}
	if kinds := p.Kinds(); len(kinds) == 0 || kind != "" && !slices.Contains(kinds, kind) {
		return fmt.Errorf("cannot write %s: %s has no %s samples", path, p.Name, cmp.Or(kind, "usable"))
	}
	p = p.Blamed()
	var data bytes.Buffer
	var err error
	if isPprof(path) {
		err = pprof.Write(&data, p)
	} else {
		err = collapsed.Write(&data, p, cmp.Or(kind, p.Kinds()[0]))
	}
	if err == nil {
		err = atomicfile.Write(path, data.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, textfile.WithoutPath(err))
	}
	return nil
}
