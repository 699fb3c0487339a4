// Package call is a command line as its command's own flags understand it, so that
// no other code need guess which word is a flag and which a value.
package call

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"
)

// Role is what a flag or an argument is for.
type Role string

// The roles. A word with none may name a file that is read.
const (
	// Output says where or how results are delivered, and Local what is done with
	// this host's store. Neither is part of what was done.
	Output Role = "output"
	Local  Role = "local"
	// Unrepeatable names something, such as a process, that exists on one host only.
	Unrepeatable Role = "unrepeatable"
	// Text names no file. Results may name files or folders of results, and Scripts
	// may be a command that names files itself.
	Text    Role = "text"
	Results Role = "results"
	Scripts Role = "scripts"
)

const annotation = "perfnb-role"

// Mark gives flags a role.
func Mark(flags *pflag.FlagSet, role Role, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, annotation, []string{string(role)}) // The flag exists.
	}
}

// Reads returns the annotations of a command whose words have a role by default.
func Reads(role Role) map[string]string { return map[string]string{annotation: string(role)} }

// Call is one use of a command.
type Call struct {
	// Command is its name, followed by any subcommand's. Passed follows --.
	Command, Args, Passed []string
	Flags                 []Flag
	// Role is that of the arguments.
	Role Role
	// Measures is set for a command that can run an experiment.
	Measures bool
}

// Flag is one use of a flag.
type Flag struct {
	Name, Value string
	Role        Role
	// bare is the value that the flag has when it is given none.
	bare string
}

// Parser reads words, the first of which names a command.
type Parser func(words []string) (Call, error)

// Parse reads words for one of the root's commands. It sets none of their flags.
func Parse(root *cobra.Command, words []string) (Call, error) {
	cmd, rest, err := root.Find(words)
	if err != nil {
		return Call{}, err
	}
	flags := cmd.Flags()
	c := Call{Command: strings.Fields(cmd.CommandPath())[1:], Role: Role(cmd.Annotations[annotation]), Measures: flags.Lookup("budget") != nil}
	err = flags.ParseAll(rest, func(flag *pflag.Flag, value string) error {
		role := Role(slices.Concat(flag.Annotations[annotation], []string{string(c.Role)})[0])
		c.Flags = append(c.Flags, Flag{flag.Name, value, role, flag.NoOptDefVal})
		return nil
	})
	if err != nil {
		return Call{}, err
	}
	if c.Args = flags.Args(); flags.ArgsLenAtDash() >= 0 {
		c.Args, c.Passed = c.Args[:flags.ArgsLenAtDash()], c.Args[flags.ArgsLenAtDash():]
	}
	return c, nil
}

// Value returns a flag's value, or "".
func (c Call) Value(name string) (value string) {
	for _, flag := range c.Flags {
		if flag.Name == name {
			value = flag.Value
		}
	}
	return value
}

// With gives a flag one value in place of any that it had, or removes it for "".
func (c Call) With(name, value string) Call {
	if c.Flags = slices.DeleteFunc(slices.Clone(c.Flags), func(f Flag) bool { return f.Name == name }); value != "" {
		c.Flags = append(c.Flags, Flag{Name: name, Value: value})
	}
	return c
}

// Without removes the flags of some roles.
func (c Call) Without(roles ...Role) Call {
	c.Flags = slices.DeleteFunc(slices.Clone(c.Flags), func(f Flag) bool { return slices.Contains(roles, f.Role) })
	return c
}

// Words writes the call out.
func (c Call) Words() []string {
	words := slices.Concat(c.Command, c.Args)
	for _, flag := range c.Flags {
		switch flag.bare {
		case "":
			words = append(words, "--"+flag.Name, flag.Value)
		case flag.Value:
			words = append(words, "--"+flag.Name)
		default:
			words = append(words, "--"+flag.Name+"="+flag.Value)
		}
	}
	if len(c.Passed) > 0 {
		words = append(append(words, "--"), c.Passed...)
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\pL\pN_%+,./:=@-]+$`)

// Quote joins words so that a shell, or a magic, reads them back unchanged.
func Quote(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			// Only a null byte cannot be quoted, and no argument holds one.
			quoted[i], _ = syntax.Quote(strings.ReplaceAll(word, "\x00", ""), syntax.LangBash)
		}
	}
	return strings.Join(quoted, " ")
}
