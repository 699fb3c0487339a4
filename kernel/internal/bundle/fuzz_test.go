package bundle

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/perfnb/perfnb/analysis/verdict"
)

// FuzzBundle checks a bundle in which some bytes have taken the place of a part of one file. It may
// give an error or mismatches, and must give one of them unless that file is the manifest.
func FuzzBundle(f *testing.F) {
	f.Setenv("XDG_CACHE_HOME", f.TempDir()) // so that the chart library is left out
	f.Setenv("PATH", "")
	c := contents(analyse(f, simulate("trial", inRounds(0), []effect{{"parse", 2, 6}}), 0.05, verdict.Claim("H1").All("parse").Faster()))
	c.Parse, c.Say = parse, func(string) {}
	whole, err := assemble(f.Context(), c)
	if err != nil {
		f.Fatal(err)
	}
	names := slices.Sorted(maps.Keys(whole))
	for i, name := range names {
		f.Add(uint8(i), uint32(len(whole[name])/2), uint8(1), []byte("7"))
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint32, length uint8, insert []byte) {
		content, name := maps.Clone(whole), names[int(which)%len(names)]
		old := whole[name]
		start := int(at) % (len(old) + 1)
		content[name] = slices.Concat(old[:start], insert, old[min(start+int(length), len(old)):])
		// The workbook stands in for a zipped bundle.
		_, _ = openZip(bytes.NewReader(content[name]), int64(len(content[name])))
		m, err := parseManifest(content[manifestFile])
		if err != nil {
			return
		}
		b, err := load("bundle", m, content[manifestFile], func(name string) ([]byte, error) {
			if data, ok := content[name]; ok {
				return data, nil
			}
			return nil, fs.ErrNotExist
		}, 0)
		if changed := !bytes.Equal(content[name], old); name != manifestFile && changed == (err == nil && b.Err() == nil) {
			t.Errorf("%s has changed: %t, and the error is %v", name, changed, err)
		}
	})
}
