package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/gonb"
)

// gonbMagics lists all of gonb's magics. They all work in this kernel too.
var gonbMagics = slices.Concat(cellparse.Modifiers, []string{
	"%autoget", "%noautoget", "%cd", "%env", "%goflags", "%goworkfix", "%help", "%list", "%ls", "%remove", "%rm",
	"%reset", "%track", "%untrack", "%version", "%widgets", "%widgets_hb", "%with_inputs", "%with_password",
	"%%bash", "%%sh", "%%script", "%%writefile", "%%gx",
})

// isCommand reports whether a magic is one of perfnb's commands.
func (s *Session) isCommand(name string) bool {
	return slices.ContainsFunc(s.options.Commands.List(), func(m Magic) bool { return m.Name == name })
}

// names returns every magic's name, sorted.
func (s *Session) names() []string {
	names := append(lists.Map(s.options.Commands.List(), func(m Magic) string { return m.Name }), gonbMagics...)
	slices.Sort(names)
	return slices.Compact(names)
}

// checkName refuses an unknown or misplaced magic, of which gonb would only warn.
func (r *run) checkName(c cellparse.Command) error {
	names := r.names()
	switch exists := c.Name == "!" || slices.Contains(names, c.Name); {
	case exists && c.IsCellMagic() && !r.Whole:
		return fmt.Errorf("%s takes a whole cell, so it must be the first line", c.Name)
	case exists:
		return nil
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a, c.Name) - distance(b, c.Name) })
	if distance(nearest, c.Name) <= 2 && len(nearest) > 2 {
		return fmt.Errorf("there is no magic %s; did you mean %s? %%help lists them all", c.Name, nearest)
	}
	return fmt.Errorf("there is no magic %s; %%help lists them all", c.Name)
}

// distance counts the edits that turn one name into another.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func (r *run) cellMagic(ctx context.Context, c cellparse.Command) error {
	if err := r.checkName(c); err != nil {
		return err
	}
	script := strings.Join(r.Lines[c.Last+1:], "\n") + "\n"
	switch c.Name {
	case "%%bash", "%%sh":
		return r.shellScript(ctx, append([]string{c.Name[2:]}, r.words(c)...), script)
	case "%%script":
		return r.script(ctx, r.words(c), script)
	case "%%writefile":
		return r.writeFile(ctx, r.words(c), script)
	case "%%gx":
		return r.relay(ctx, strings.Join(r.Lines[c.First:], "\n"))
	}
	return r.magic(ctx, c, r.Body())
}

// command runs a line magic or a shell command.
func (r *run) command(ctx context.Context, c cellparse.Command) error {
	if err := ctx.Err(); err != nil || slices.Contains(cellparse.Modifiers, c.Name) {
		return err
	}
	switch c.Name {
	case "!":
		return r.shell(ctx, c.Rest)
	case "%with_inputs", "%with_password":
		r.prompt = c.Name
		return nil
	case "%cd":
		return r.changeDir(r.words(c))
	case "%env":
		return r.setenv(r.words(c))
	case "%goflags":
		r.lineage.Step(c.Name + " " + c.Rest)
	case "%help":
		return r.help(ctx, c.Rest)
	case "%autoget", "%noautoget", "%reset":
		return r.moduleMagic(ctx, c)
	}
	if r.isCommand(c.Name) && !r.removesDeclarations(c) {
		if err := r.magic(ctx, c, ""); err != nil || c.Name != "%list" || r.running() == nil {
			return err
		}
	}
	return r.relay(ctx, c.Name+" "+c.Rest)
}

// removesDeclarations tells gonb's %rm, which forgets Go declarations, from ours,
// which deletes stored measurements.
func (r *run) removesDeclarations(c cellparse.Command) bool {
	if c.Name != "%rm" || r.running() == nil {
		return false
	}
	stored, _ := store.Open(r.options.Settings.Store).Names() // Whatever loads one reports a damaged store.
	args, _ := expand(c.Rest, r.options.Settings.Params)      // What we cannot read is gonb's.
	return !slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") || slices.Contains(stored, arg)
	})
}

func (r *run) moduleMagic(ctx context.Context, c cellparse.Command) error {
	child, err := r.goChild(ctx)
	if err != nil {
		return err
	}
	if c.Name != "%reset" {
		child.SetFetch(c.Name == "%autoget")
		return nil
	}
	return errors.Join(r.relay(ctx, c.Name+" "+c.Rest), child.SeedModule())
}

// words returns the arguments of one of gonb's magics, by gonb's rules.
func (r *run) words(c cellparse.Command) []string {
	r.lineage.Mentions(c.Rest)
	return lists.Map(gonb.Words(c.Rest), func(word string) string { return substitute(word, r.options.Settings.Params) })
}

func (r *run) changeDir(args []string) error {
	if len(args) == 0 {
		dir, err := os.Getwd()
		r.out.print("stdout", fmt.Sprintf("Current directory: %q\n", dir))
		return err
	}
	if len(args) > 1 {
		return errors.New("%cd takes one folder; put double quotes around a name with spaces")
	}
	dir, err := filepath.Abs(fromHome(args[0]))
	if err = cmp.Or(err, os.Chdir(dir)); err != nil {
		return err
	}
	if err := os.Setenv("PWD", dir); err != nil {
		return err
	}
	r.lineage.Step("%cd " + args[0])
	r.out.print("stdout", fmt.Sprintf("Changed directory to %q\n", dir))
	if child := r.running(); child != nil {
		return child.FollowDir()
	}
	return nil
}

func fromHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

func (r *run) setenv(args []string) error {
	if len(args) == 1 {
		args = strings.SplitN(args[0], "=", 2)
	}
	if len(args) != 2 {
		return errors.New("write %env NAME VALUE or %env NAME=VALUE, with double quotes around a value with spaces")
	}
	if child := r.running(); child != nil {
		if err := child.Setenv(args[0], args[1]); err != nil {
			return err
		}
	}
	if err := os.Setenv(args[0], args[1]); err != nil {
		return fmt.Errorf("%q cannot be the name of an environment variable", args[0])
	}
	r.lineage.Variable(args[0], args[1])
	r.out.print("stdout", fmt.Sprintf("Set: %s=%q\n", args[0], args[1]))
	return nil
}

func (r *run) writeFile(ctx context.Context, args []string, text string) error {
	mode, done := os.O_TRUNC, "written"
	if len(args) == 2 && args[0] == "-a" {
		mode, done, args = os.O_APPEND, "appended", args[1:]
	}
	if len(args) != 1 {
		return errors.New("write %%writefile [-a] FILE, with double quotes around a name with spaces")
	}
	extra, err := r.variables(ctx, args[0])
	if err != nil {
		return err
	}
	variables := map[string]string{}
	for _, entry := range append(os.Environ(), extra...) {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	path := substitute(fromHome(args[0]), variables)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if mode == os.O_APPEND {
		r.lineage.Step(path + "\n" + text)
	} else {
		r.lineage.File(filepath.Clean(args[0]), text)
	}
	r.out.note(fmt.Sprintf("Cell contents %s to %q.", done, path))
	return nil
}
