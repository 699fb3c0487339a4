package jvmtool

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Classpath joins jars and folders into a value for -cp. It makes them
// absolute, so the command may run in any folder.
func Classpath(entries ...string) string {
	absolute := slices.Clone(entries)
	for i, entry := range entries {
		if path, err := filepath.Abs(entry); err == nil {
			absolute[i] = path
		}
	}
	return strings.Join(absolute, string(filepath.ListSeparator))
}

// Expand returns the absolute paths that a classpath entry stands for. The entry
// may be a pattern, and a relative one starts from dir.
func Expand(dir, pattern string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	path, glob := pattern, pattern
	if !filepath.IsAbs(pattern) {
		path = filepath.Join(dir, pattern)
		glob = filepath.Join(strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(dir), pattern)
	}
	if _, err := os.Stat(path); err == nil {
		return []string{path}, nil
	}
	if filepath.Base(glob) == "*" {
		glob += ".jar" // As for java itself.
	}
	if matches, _ := filepath.Glob(glob); len(matches) > 0 {
		return matches, nil
	}
	return nil, fmt.Errorf("%s does not exist: check the path, and that the build makes it", pattern)
}

// buildStamp matches the manifest attributes, and the comments in Maven's
// pom.properties, that say when or by whom a jar was built.
var buildStamp = regexp.MustCompile(`(?im)^(#.*|[\w-]*(time|timestamp|date|lastmodified|built-by): .*)\n`)

// Hash returns a SHA-256, in hexadecimal, of what the jars and folders of a
// classpath hold, with the jars that their manifests add. It ignores where they
// are, and the times and order of their entries, so building the same sources
// again gives the same hash.
func Hash(classpath ...string) (string, error) {
	sum := sha256.New()
	seen := map[string]bool{}
	for queue := slices.Clone(classpath); len(queue) > 0; {
		entry := filepath.Clean(queue[0])
		queue = queue[1:]
		if seen[entry] {
			continue
		}
		seen[entry] = true
		files, added, err := hashEntry(entry)
		if err != nil {
			return "", err
		}
		// Of two entries with one name, which is loaded depends on their order.
		name := func(file string) string { return file[:strings.LastIndexByte(file, ' ')+1] }
		slices.SortStableFunc(files, func(a, b string) int { return strings.Compare(name(a), name(b)) })
		fmt.Fprintf(sum, "%q\n", files)
		queue = append(added, queue...)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// hashEntry returns a name and hash for each file of a jar or a folder, and the
// classpath entries that a jar's manifest adds.
func hashEntry(entry string) (files, added []string, err error) {
	info, err := os.Stat(entry)
	if err != nil {
		return nil, nil, err
	}
	add := func(name string, file io.ReadCloser) error {
		defer file.Close()
		var content io.Reader = file
		if name == "META-INF/MANIFEST.MF" || path.Base(name) == "pom.properties" {
			data, err := io.ReadAll(io.LimitReader(file, 1<<24))
			if err != nil {
				return err
			}
			// A manifest continues a long line after a line break and a space.
			text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n ", "")
			if !info.IsDir() {
				added = append(added, manifestClasspath(entry, text)...)
			}
			content = io.MultiReader(strings.NewReader(buildStamp.ReplaceAllString(text, "")), file)
		}
		sum := sha256.New()
		_, err := io.Copy(sum, content)
		files = append(files, fmt.Sprintf("%s %x", name, sum.Sum(nil)))
		return err
	}
	if info.IsDir() {
		folder := os.DirFS(entry)
		err = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
			// Stat follows links, and keeps pipes and dangling links out.
			if info, missing := fs.Stat(folder, name); err != nil || missing != nil || !info.Mode().IsRegular() {
				return err
			}
			file, err := folder.Open(name)
			if err != nil {
				return err
			}
			return add(name, file)
		})
		return files, nil, err
	}
	jar, err := zip.OpenReader(entry)
	if err != nil {
		return nil, nil, fmt.Errorf("%s is not a jar, or is cut short: build it again", entry)
	}
	defer jar.Close()
	for _, member := range jar.File {
		if strings.HasSuffix(member.Name, "/") {
			continue
		}
		file, err := member.Open()
		if err == nil {
			err = add(member.Name, file)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s is damaged at %s (%w): build it again", entry, member.Name, err)
		}
	}
	return files, added, nil
}

// manifestClasspath returns the entries of a jar's Class-Path that exist. Like
// the JVM, it passes over the others.
func manifestClasspath(jar, manifest string) []string {
	var entries []string
	for line := range strings.Lines(manifest) {
		list, ok := strings.CutPrefix(line, "Class-Path: ")
		if !ok {
			continue
		}
		for _, field := range strings.Fields(list) {
			address, err := url.Parse(field)
			if err != nil || address.Path == "" {
				continue
			}
			entry := address.Path
			if !filepath.IsAbs(entry) {
				entry = filepath.Join(filepath.Dir(jar), entry)
			}
			if _, err := os.Stat(entry); err == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
