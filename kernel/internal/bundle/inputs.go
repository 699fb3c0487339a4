package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/kernel/internal/bundle/scrub"
)

const (
	// maxInput and maxInputs bound the size of one copied input, and of all.
	maxInput  = 4 << 20
	maxInputs = 32 << 20
	// maxHashed spares the user a wait for the hash of a heap dump.
	maxHashed = 256 << 20
)

// addInputs copies the small input files into a bundle, and describes them all.
func addInputs(content files, c Contents, private privacy, experiments []Experiment) []Input {
	var inputs []Input
	var copied []string
	room, mentioned := int64(maxInputs), findMentions(c)
	for _, name := range slices.Sorted(maps.Keys(mentioned)) {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, name)
		}
		// A side of a comparison may be a pattern that stands for several trials.
		paths := []string{path}
		if _, err := os.Stat(path); err != nil && strings.ContainsAny(name, "*?") && filepath.Ext(name) != "" {
			paths, _ = filepath.Glob(path)
		}
		for _, found := range paths {
			info, err := os.Stat(found)
			if err != nil || !isInput(info, mentioned[name], experiments) {
				continue
			}
			input := Input{Name: name, Size: info.Size(), Executable: info.Mode().IsRegular() && info.Mode()&0o100 != 0}
			if found != path {
				input.Name = filepath.Join(filepath.Dir(name), filepath.Base(found))
			}
			input.Name = private.text(input.Name)
			data := input.load(found, info, room, private)
			if !c.KeepPrivate && mentioned[name] != asResults {
				input.withhold(data, found, c.Dir, mentioned[name])
			}
			if input.Omitted != "" {
				c.Say(fmt.Sprintf("The bundle has no copy of %s: %s.", input.Name, input.Omitted))
			} else {
				input.File = content.add("inputs/"+fileName(filepath.Base(input.Name), "input"), data)
				if room -= input.Size; mentioned[name] != asResults {
					copied = append(copied, input.Name)
				}
			}
			inputs = append(inputs, input)
		}
	}
	if len(copied) > 0 {
		c.Say(fmt.Sprintf("The bundle includes %s, which its commands name.", report.List(copied, len(copied))))
	}
	return inputs
}

// isInput tells what was read from what merely has a word's name, or was written.
func isInput(info os.FileInfo, how mention, experiments []Experiment) bool {
	if info.IsDir() {
		return how == asResults && slices.ContainsFunc(experiments, func(e Experiment) bool { return e.Design == nil })
	}
	first := slices.IndexFunc(experiments, func(e Experiment) bool { return e.Design != nil })
	written := first >= 0 && info.ModTime().After(experiments[first].Design.Started)
	return info.Mode().IsRegular() && (how != inScript || !written)
}

// load hashes an input and returns the copy to publish, or else sets Omitted.
func (in *Input) load(path string, info os.FileInfo, room int64, private privacy) []byte {
	if info.IsDir() {
		in.Size, in.Omitted = 0, "it is a folder"
		return nil
	}
	if in.Size > min(maxInput, room) {
		in.Omitted = fmt.Sprintf("a bundle takes inputs of up to %d MiB each and %d MiB in all", maxInput>>20, maxInputs>>20)
		if in.Size <= maxHashed {
			in.SHA256 = HashFile(path)
		}
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		in.Omitted = fmt.Sprintf("it cannot be read (%v)", textfile.WithoutPath(err))
		return nil
	}
	in.SHA256 = hash(data)
	isText := utf8.Valid(data) && !bytes.Contains(data, []byte{0})
	switch {
	case !isText && info.Mode()&0o111 != 0:
		in.Omitted = "it is a compiled program"
	case private.scrubber == nil:
	case !isText:
		in.Omitted = "it is not UTF-8 text, so private details cannot be taken out of it (--keep-private includes it)"
	case json.Valid(data):
		return private.scrubber.JSON(data)
	default:
		return []byte(private.text(string(data)))
	}
	return data
}

// withhold sets Omitted for a file that its owner would not expect to be published.
func (in *Input) withhold(data []byte, path, dir string, how mention) {
	target, outside := linkTarget(path, dir)
	switch {
	case scrub.SecretFile(in.Name) || scrub.SecretFile(target) || scrub.HoldsSecret(data) || bytes.Contains(data, []byte("$"+secretSource)):
		// A short password could be found from its hash.
		*in = Input{Name: in.Name, Secret: true, Omitted: "it seems to hold a key or a password (--keep-private includes it)"}
	case in.Omitted == "" && how == inScript && (outside || isHidden(target)):
		in.Omitted = "it is a link to a hidden file or to another folder (--keep-private includes it)"
	}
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
