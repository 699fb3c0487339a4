package rerun

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/internal/gitcmd"
)

// Within reports whether a path is a folder or lies below it, whatever links
// lead to either. The path need not exist.
func Within(path, folder string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	path, _ = filepath.Abs(path) // Without a working folder nothing is found.
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
}

// chooseFolder starts from the current folder, since a bundle holds no source
// tree and no compiled program.
func (p *Plan) chooseFolder(ctx context.Context) (err error) {
	if p.Dir, err = filepath.Abs(p.options.Dir); err != nil {
		return err
	}
	m, original := p.source.Manifest, p.options.Bundle
	// The same pattern or path means other code in another folder of the checkout.
	if top := gitcmd.Query(ctx, p.Dir, "rev-parse", "--show-toplevel"); top != "" && filepath.IsLocal(m.CheckoutFolder) {
		if dir := filepath.Join(top, m.CheckoutFolder); exists(dir) {
			p.Dir = dir
			return nil
		}
	}
	switch {
	case p.options.Dir != "":
	case Within(p.Dir, original) || unix.Access(p.Dir, unix.W_OK) != nil:
		p.Dir = filepath.Join(p.options.Scratch, "work")
		p.note("The current folder is in the bundle, or is read-only, so the rerun gets an empty one. --dir names another.")
	case !m.OneOff:
		// A notebook's cells run in its own folder.
		if args := p.typed.Args; len(args) > 0 && filepath.IsLocal(args[0]) && exists(args[0]) && !Within(args[0], original) {
			p.Dir = filepath.Join(p.Dir, filepath.Dir(args[0]))
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
