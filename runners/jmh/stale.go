package jmh

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
)

// refuseStaleClasses refuses revisions that run one class although its source changed, as
// when a build takes the project's own library from the local Maven repository. A change
// that compiles to the same class, such as to a comment, is told by the class files that
// the builds left in the trees.
func refuseStaleClasses(trees *runners.Trees, arms []*arm) error {
	if trees == nil || len(arms) != len(trees.Roots) {
		return nil
	}
	sources := changedSources(trees)
	if len(sources) == 0 {
		return nil
	}
	base, head, built := packedClasses(arms[0]), packedClasses(arms[1]), lists.Map(trees.Roots, classFiles)
	contents := func(paths []string) []string { return lists.Map(paths, digest.Path) }
	// A jar may hold several versions of a class, for several JDKs.
	differing := map[string]bool{"module-info.class": true, "package-info.class": true}
	for name, sum := range head {
		differing[filepath.Base(name)] = differing[filepath.Base(name)] || base[name] != sum
	}
	for _, source := range sources {
		// The class's name is some tail of the source's path.
		for name, more := strings.TrimSuffix(source, filepath.Ext(source))+".class", true; more; _, name, more = strings.Cut(name, "/") {
			if _, packed := head[name]; !packed || differing[filepath.Base(name)] || len(built[1]) == 0 {
				continue
			}
			// A jar may rewrite its classes, so those of the two trees are compared with each other.
			if own := contents(built[1][filepath.Base(name)]); len(own) > 0 && slices.Equal(own, contents(built[0][filepath.Base(name)])) {
				continue
			}
			return fmt.Errorf("both sides' jars hold the same %s, which was not built from their own %s; "+
				"make --build build that module with the benchmarks, as `mvn -pl MODULE -am package` does", name, source)
		}
	}
	return nil
}

// packedClasses returns the checksum of each class in an arm's jars.
func packedClasses(a *arm) map[string]uint32 {
	sums := map[string]uint32{}
	for _, path := range slices.Backward(a.classpath) { // the first one counts
		if jar, err := zip.OpenReader(path); err == nil {
			for _, entry := range jar.File {
				sums[entry.Name] = entry.CRC32
			}
			jar.Close()
		}
	}
	return sums
}

// classFiles lists those below a folder, by their last names.
func classFiles(root string) map[string][]string {
	found := map[string][]string{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".class" {
			found[entry.Name()] = append(found[entry.Name()], path)
		}
		return nil
	})
	return found
}
