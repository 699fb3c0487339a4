package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
)

const (
	manifestFormat = "perfnb-bundle"
	// formatVersion is raised when an older perfnb would misread a bundle. New
	// keys and new files do not raise it.
	formatVersion = 1
)

// header opens manifest.json and report.json.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Manifest is manifest.json: what a bundle holds, and how to make it again.
type Manifest struct {
	header
	// Perfnb is the version of the program that wrote the bundle.
	Perfnb  string    `json:"perfnb"`
	Created time.Time `json:"created"`
	// Command is the command line, without the program's name or, in a one-off
	// bundle, its output flags. Source is the body of a cell magic.
	Command []string `json:"command,omitempty"`
	Source  string   `json:"source,omitempty"`
	// Notebook names the executed notebook among Files. OneOff is set when it was
	// built from Command rather than written by someone.
	Notebook string            `json:"notebook"`
	OneOff   bool              `json:"one_off"`
	Params   map[string]string `json:"params,omitempty"`
	Effort   string            `json:"effort,omitempty"`
	// Scrubbed is set when private details were replaced by placeholders.
	Scrubbed bool `json:"scrubbed"`
	// Placeholders lists those in the code, the command and the parameters.
	Placeholders []string `json:"placeholders,omitempty"`
	// Repository is the address of the repository in which a comparison of commits
	// ran, and CheckoutFolder is where in it.
	Repository     string       `json:"repository,omitempty"`
	CheckoutFolder string       `json:"checkout_folder,omitempty"`
	Experiments    []Experiment `json:"experiments,omitempty"`
	Inputs         []Input      `json:"inputs,omitempty"`
	// Bundles names the subfolders that hold the bundles this one was made from.
	Bundles []string `json:"bundles,omitempty"`
	// Files maps every other file of the bundle to its SHA-256.
	Files map[string]string `json:"files"`
}

// Experiment records how one set of measurements was made.
type Experiment struct {
	Name string `json:"name"`
	// Raw names the measurements among the bundle's files.
	Raw    string        `json:"raw"`
	Source string        `json:"source,omitempty"`
	Arms   []measure.Arm `json:"arms"`
	// Design holds the experiment's value, the seed and the hashes of the artifacts.
	// It is nil for imported files.
	Design *measure.Design `json:"design,omitempty"`
	// Subject holds the commits, and Environment the host and its toolchains.
	Subject     []measure.Fact `json:"subject,omitempty"`
	Environment []measure.Fact `json:"environment,omitempty"`
}

// Input is a file that the command or the notebook read.
type Input struct {
	// Name is the path as it was typed.
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Executable is set for a script or a program.
	Executable bool `json:"executable,omitempty"`
	// SHA256 is the hash of the original. A copy has another if it was scrubbed. If the
	// original held a password, which could be guessed from its hash, this is the copy's.
	SHA256 string `json:"sha256,omitempty"`
	// File names the copy among the bundle's files, or else Omitted says why
	// there is none.
	File    string `json:"file,omitempty"`
	Omitted string `json:"omitted,omitempty"`
	// Placeholders lists those that scrubbing put into the copy.
	Placeholders []string `json:"placeholders,omitempty"`
	// Secret marks a file of keys or passwords, of which only the name is kept.
	Secret bool `json:"secret,omitempty"`
}

// seal hashes the files and adds the manifest to them.
func (m *Manifest) seal(content files) error {
	m.header = header{manifestFormat, formatVersion}
	m.Files = map[string]string{}
	for name, data := range content {
		if name != manifestFile {
			m.Files[name] = hash(data)
		}
	}
	var data bytes.Buffer
	err := writeJSON(&data, m)
	content[manifestFile] = data.Bytes()
	return err
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func parseManifest(data []byte) (*Manifest, error) {
	var m Manifest
	if err := decodeVersioned(manifestFile, data, manifestFormat, &m); err != nil {
		return nil, err
	}
	for name := range m.Files {
		if !safeName(name) {
			return nil, fmt.Errorf("%s lists %q, which lies outside the bundle", manifestFile, name)
		}
	}
	return &m, nil
}

// safeName reports whether a name stays inside a bundle on any system.
func safeName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "\\:\x00")
}

// newerError refuses a format version that this perfnb does not know.
type newerError struct {
	file string
	header
}

func (e *newerError) Error() string {
	return fmt.Sprintf("%s is in format %s version %d, and this perfnb reads up to version %d; upgrade perfnb",
		e.file, e.Format, e.Version, formatVersion)
}

// decodeVersioned looks at the header first, since a newer file may have any shape.
func decodeVersioned(name string, data []byte, format string, v any) error {
	var h header
	if err := json.Unmarshal(data, &h); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	switch {
	case h.Format != format || h.Version < 1:
		return fmt.Errorf("%s was not written by perfnb", name)
	case h.Version > formatVersion:
		return &newerError{name, h}
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}
