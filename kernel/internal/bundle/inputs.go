package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

const (
	// maxInput and maxInputs bound the size of one input that is copied unasked, and of
	// all. maxIncluded bounds all that are asked for.
	maxInput    = 4 << 20
	maxInputs   = 32 << 20
	maxIncluded = 256 << 20
	// maxHashed spares the user a wait for the hash of a heap dump.
	maxHashed = 256 << 20
)

// candidate is an input before it is scrubbed. Data is nil unless it is to be copied.
type candidate struct {
	Input
	how  mention
	data []byte
}

func (in candidate) isText() bool { return utf8.Valid(in.data) && !bytes.Contains(in.data, []byte{0}) }

// text returns what may be searched for credentials.
func (in candidate) text() string { return strings.ToValidUTF8(string(in.data), "\n") }

// findInputs describes the files that were read, and loads those to copy.
func findInputs(c Contents) (found []candidate) {
	if c.from != nil {
		return c.from.candidates()
	}
	var started time.Time
	for _, o := range slices.Backward(c.outlines) {
		if o.Set.Design != nil {
			started = o.Set.Design.Started
		}
	}
	paths := expand(c, findMentions(c))
	room := map[bool]int64{false: maxInputs, true: maxIncluded}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		path, how := inFolder(c.Dir, name), paths[name]
		info, err := os.Stat(path)
		if err != nil || !isInput(name, info, how, started) {
			continue
		}
		in := candidate{Input: Input{Name: name, Size: info.Size(), Executable: info.Mode().IsRegular() && info.Mode()&0o100 != 0}, how: how}
		in.load(path, info, room[how == included], c)
		room[how == included] -= int64(len(in.data))
		found = append(found, in)
	}
	return found
}

func inFolder(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// expand replaces patterns, and the folders that are included, by their files.
func expand(c Contents, mentioned mentions) mentions {
	all := mentions{}
	for name, how := range mentioned {
		names := []string{name}
		if _, err := os.Stat(inFolder(c.Dir, name)); err != nil && strings.ContainsAny(name, "*?") && (how == included || filepath.Ext(name) != "") {
			names, _ = filepath.Glob(inFolder(c.Dir, name))
			for i := 0; i < len(names) && !filepath.IsAbs(name); i++ {
				names[i] = relativeTo(c.Dir, names[i])
			}
		}
		count := 0
		for _, name := range names {
			if info, err := os.Stat(inFolder(c.Dir, name)); err != nil || name == "" {
				continue
			} else if count++; how != included || !info.IsDir() {
				all.add(name, how)
				continue
			}
			_ = fs.WalkDir(os.DirFS(inFolder(c.Dir, name)), ".", func(file string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && !isHidden(file) {
					all.add(filepath.Join(name, file), how)
				}
				return nil // A folder that cannot be read has no files to copy.
			})
		}
		if count == 0 && how == included {
			c.Say(fmt.Sprintf("The bundle has no copy of %s, which --include names: there is no such file.", name))
		}
	}
	// One file may be named as data.txt and as ./data.txt.
	strongest := mentions{}
	for name, how := range all {
		strongest.add(filepath.Clean(name), how)
	}
	for name := range all {
		if all[name] = strongest[filepath.Clean(name)]; name != filepath.Clean(name) && all[filepath.Clean(name)] != 0 {
			delete(all, name)
		}
	}
	return all
}

// isInput tells what was read from what merely has a word's name, belongs to the host,
// or was written since measuring started.
func isInput(name string, info os.FileInfo, how mention, started time.Time) bool {
	if info.IsDir() {
		return how == asResults && started.IsZero()
	}
	if how != inScript && how != asProgram {
		return info.Mode().IsRegular()
	}
	installed := filekind.IsSystem(name) || (info.Mode()&0o111 != 0 && (!filepath.IsLocal(name) || isHidden(name)))
	return info.Mode().IsRegular() && !installed && (started.IsZero() || !info.ModTime().After(started))
}

// load hashes an input and reads it, or else sets Omitted.
func (in *candidate) load(path string, info os.FileInfo, room int64, c Contents) {
	if info.IsDir() {
		in.Size, in.Omitted = 0, "it is a folder (--include copies its files)"
		return
	}
	var data []byte
	var err error
	if in.Size <= maxInput || (in.how == included && in.Size <= room) {
		if data, err = os.ReadFile(path); err != nil {
			in.Omitted = fmt.Sprintf("it cannot be read (%v)", textfile.WithoutPath(err))
			return
		}
		in.data, in.SHA256 = data, hash(data)
	} else if in.Size <= maxHashed {
		in.SHA256 = HashFile(path)
	}
	target, outside := linkTarget(path, c.Dir)
	script := in.how == asProgram || (in.Executable && strings.HasPrefix(in.Name, "./") && bytes.HasPrefix(data, []byte("#!")))
	ask := " (--include " + call.Quote(in.Name) + " copies it)"
	switch secret := scrub.SecretFile(in.Name) || scrub.SecretFile(target); {
	case !c.KeepPrivate && in.how != asResults && (secret || (in.how <= asData && !script && len(data) < maxGuessable && scrub.HoldsSecret(data))):
		in.withhold()
	case in.how == included && in.Size > room:
		in.Omitted = fmt.Sprintf("a bundle includes up to %d MiB", maxIncluded>>20)
	case in.how == included:
	case in.Executable && (data == nil || !in.isText()):
		in.Omitted = "it is a compiled program"
	case in.how <= asData && !script:
		in.Omitted = "it is data" + ask
	case in.how < asArgument && (outside || isHidden(target)):
		in.Omitted = "it is hidden, or in another folder" + ask
	case in.Size > min(maxInput, room):
		in.Omitted = fmt.Sprintf("it is over %d MiB, or the inputs over %d MiB", maxInput>>20, maxInputs>>20) + ask
	case !in.isText() && !c.KeepPrivate:
		in.Omitted = "it is not UTF-8 text, so private details cannot be taken out of it" + ask
	}
	if in.Omitted != "" {
		in.data = nil
	}
}

// maxGuessable is the size of a file of settings, whose password could be found from its hash.
const maxGuessable = 64 << 10

// withhold keeps nothing of a file but its name.
func (in *candidate) withhold() {
	in.Input = Input{Name: in.Name, Secret: true, Omitted: "it seems to hold a key or a password (--include copies it only with --keep-private)"}
}

// scrub replaces the private details of a copy, or withholds one that may still hold a secret.
func (in *candidate) scrub(private privacy) {
	in.Name, in.Omitted = private.text(in.Name), private.text(in.Omitted)
	if private.scrubber == nil || in.Omitted != "" {
		return
	}
	original := in.text()
	clean := private.text(original)
	if json.Valid(in.data) {
		clean = string(private.scrubber.JSON(in.data))
	}
	added := newPlaceholders(original, clean)
	credential := slices.ContainsFunc(added, func(name string) bool { return scrub.Secret(strings.TrimPrefix(name, "$")) })
	switch {
	case in.how != asResults && (scrub.HoldsSecret([]byte(clean)) || slices.Contains(added, "$"+secretSource)), credential && !in.isText():
		in.withhold()
	case in.isText():
		if in.data, in.Placeholders = []byte(clean), added; credential {
			in.Size, in.SHA256 = int64(len(clean)), hash(in.data)
		}
	}
}

// addInputs copies the inputs that may be published into a bundle, and describes them all.
func addInputs(content files, c Contents, private privacy, found []candidate) (inputs []Input) {
	var copied []string
	for _, in := range found {
		if in.scrub(private); in.Omitted != "" {
			c.Say(fmt.Sprintf("The bundle has no copy of %s: %s.", in.Name, in.Omitted))
		} else if in.File = content.add("inputs/"+fileName(filepath.Base(in.Name), "input"), in.data); in.how != asResults {
			copied = append(copied, in.Name)
		}
		inputs = append(inputs, in.Input)
	}
	if len(copied) > 0 {
		c.Say(fmt.Sprintf("The bundle includes %s.", report.List(copied, 20)))
	}
	return inputs
}

// linkTarget follows a path's links, and returns the way there from dir.
func linkTarget(path, dir string) (target string, outside bool) {
	follow := func(path string) string {
		path, _ = filepath.Abs(path) // The file was just found by this path.
		resolved, _ := filepath.EvalSymlinks(path)
		return resolved
	}
	target, err := filepath.Rel(follow(dir), follow(path))
	return target, err != nil || !filepath.IsLocal(target)
}

// HashFile returns a file's SHA-256, or "" if it cannot be read.
func HashFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
