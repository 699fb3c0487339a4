package rerun

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

// restore is an input to write before the rerun.
type restore struct {
	bundle.Input
	// folder is one that the file cannot leave, and path its place there.
	folder, path string
}

// findInputs decides where each file that the original read will come from.
func (p *Plan) findInputs(context.Context) error {
	var errs []error
	for _, input := range p.source.Manifest.Inputs {
		if taken := p.Rerun.Hypotheses != nil && input.Name == p.typed.Value("hypotheses"); !taken && !p.writes(input.Name) {
			errs = append(errs, p.findInput(input))
		}
	}
	return errors.Join(errs...)
}

// writes reports whether one of the notebook's %%writefile cells makes a file.
func (p *Plan) writes(name string) bool {
	for _, cell := range p.cells() {
		for _, c := range cellparse.Parse(string(cell.Source)).Commands {
			if c.Name == "%%writefile" && filepath.Clean(strings.Trim(c.Rest, `"`)) == filepath.Clean(name) {
				return true
			}
		}
	}
	return false
}

func (p *Plan) findInput(input bundle.Input) error {
	path, _ := p.fill(input.Name)
	local := path == input.Name && filepath.IsLocal(path) && !p.hasPlaceholder(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	info, err := os.Stat(path)
	present := err == nil
	if present && input.Secret {
		p.note("The rerun uses your own %s, since the bundle keeps nothing of its author's.", input.Name)
		return nil
	} else if present {
		// A file too large to be hashed is known by its size.
		sum := ""
		if input.SHA256 != "" && info.Mode().IsRegular() {
			sum = bundle.HashFile(path)
		}
		filled, _ := p.filledCopy(input)
		if sum == fmt.Sprintf("%x", sha256.Sum256(filled)) && input.File != "" {
			return nil
		}
		if (sum == input.SHA256 && (sum != "" || info.Size() == input.Size || info.IsDir())) || (sum != "" && sum == p.source.Manifest.Files[input.File]) {
			return nil
		}
	}
	switch copied := input.File != ""; {
	case present && p.options.AllowChanged:
		p.note("%s differs from the original's, and will be used as it is.", input.Name)
		if p.typed.Measures && p.Source == "" {
			p.values = nil // it may hold the file's old text, so the command runs instead
		}
	case copied && !present && local:
		p.addRestore(restore{input, p.Dir, filepath.Clean(input.Name)})
	case copied && !local && p.relocate(input):
	case present && copied:
		return fmt.Errorf("%s is not the file that the original read; to use the bundle's copy, move yours aside or name an empty folder with --dir; "+
			"to use yours, add --allow-changed", path)
	case present:
		return fmt.Errorf("%s is not the file that the original read%s, and the bundle has no copy; "+
			"put that file there or, to use this one, such as a rebuild of the same source, add --allow-changed", path, identify(input))
	case copied:
		return fmt.Errorf("the original read %s, which is outside the folder it ran in; copy %s there from the bundle", input.Name, input.File)
	case p.Notebook != nil || p.typed.Value("setup") != "" || p.typed.Value("build") != "" || p.source.Manifest.Source != "":
		p.note("%s%s is not here, and the bundle has no copy. Unless the code makes it, put it at %s first.", input.Name, identify(input), path)
	default:
		reason, _, _ := strings.Cut(input.Omitted, " (--") // The flags are for the author.
		return fmt.Errorf("the original read %s%s, and the bundle has no copy (%s); put it at %s, or name the folder that has it with --dir",
			input.Name, identify(input), reason, path)
	}
	return nil
}

// identify says how a reader can know a file that the bundle only names.
func identify(input bundle.Input) string {
	if input.SHA256 == "" {
		return ""
	}
	return fmt.Sprintf(" (%s, SHA-256 %s)", report.Plural(int(input.Size), "byte"), input.SHA256)
}

func (p *Plan) addRestore(r restore) {
	// Two names may lead to one file.
	if slices.ContainsFunc(p.restores, func(other restore) bool { return other.folder == r.folder && other.path == r.path }) {
		return
	}
	p.restores = append(p.restores, r)
	if r.SHA256 != p.source.Manifest.Files[r.File] {
		p.note("The bundle's copy of %s has placeholders, such as ~, for its author's private details. "+
			"If they matter, put a mended copy in its place and add --allow-changed.", r.Name)
	}
}

// relocate points the code at a copy of an input that lay outside its folder,
// where a bundle may write nothing. It fails if the code does not spell the name out.
func (p *Plan) relocate(input bundle.Input) (found bool) {
	path := filepath.Join(fmt.Sprint("input-", len(p.restores)+1), filepath.Base(input.Name))
	name := regexp.MustCompile(`(^|[\s"'=:,<` + "`" + `])` + regexp.QuoteMeta(strings.ToValidUTF8(input.Name, "")) + `($|[\s"':,;|)` + "`" + `])`)
	place := strings.ReplaceAll(filepath.Join(p.options.Scratch, path), "$", "$$")
	p.rewrite(func(text string) string {
		found = found || name.MatchString(text)
		return name.ReplaceAllString(text, "${1}"+place+"${2}")
	})
	if found {
		p.addRestore(restore{input, p.options.Scratch, path})
	}
	return found
}

// Restore makes the folder and writes the inputs that it lacks. It overwrites
// nothing. Remove takes them away again, and must be called even after an error.
func (p *Plan) Restore() (remove func(), err error) {
	var made []string
	remove = func() {
		for _, path := range slices.Backward(made) {
			_ = os.Remove(path) // A folder in which the rerun left files stays.
		}
	}
	if err := os.MkdirAll(p.Dir, 0o777); err != nil {
		return remove, err
	}
	for _, r := range p.restores {
		data, _ := p.filledCopy(r.Input)
		if err := r.write(data, &made); err != nil {
			return remove, fmt.Errorf("cannot restore %s: %w; name an empty folder with --dir", r.Name, err)
		}
	}
	return remove, nil
}

// write adds each folder and file that it creates to made.
func (r restore) write(data []byte, made *[]string) error {
	root, err := os.OpenRoot(r.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	steps := strings.Split(r.path, string(filepath.Separator))
	for i := 1; i < len(steps); i++ {
		dir := filepath.Join(steps[:i]...)
		if err := root.Mkdir(dir, 0o777); err == nil {
			*made = append(*made, filepath.Join(r.folder, dir))
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	mode := fs.FileMode(0o666)
	if r.Executable {
		mode = 0o777
	}
	file, err := root.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	*made = append(*made, filepath.Join(r.folder, r.path))
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
