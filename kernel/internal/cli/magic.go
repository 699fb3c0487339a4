package cli

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/quote"
	"github.com/perfnb/perfnb/kernel/internal/session"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// magics offers the commands to a notebook's session.
type magics struct {
	settings *settings.Settings
	// home is the folder in which the notebook started.
	home string
	// overrides holds the parameters given with -p.
	overrides map[string]string
	// history holds the cells run so far, and the running one last.
	history []session.Execution
	// shown holds the results that cells have shown.
	shown quote.Shown
	// exports holds what %export asked for in a headless run, which must wait
	// until the notebook is whole.
	exports []output
	list    []session.Magic
}

// scopeOf divides a magic's name into its scope and its command's name.
func scopeOf(magic string) (scope, string) {
	if name, ok := strings.CutPrefix(magic, "%%"); ok {
		return cellMagic, name
	}
	return lineMagic, strings.TrimPrefix(magic, "%")
}

func (m *magics) env(stdout, stderr io.Writer) *env {
	return &env{Stdout: stdout, Stderr: stderr, InNotebook: true, Settings: m.settings, notebook: m}
}

// command returns a magic's command on its own, so that its usage and its errors
// call it by the magic's name.
func (m *magics) command(e *env, magic string) *cobra.Command {
	where, name := scopeOf(magic)
	root := newRoot(e, where)
	cmd := root.Commands()[slices.IndexFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })]
	cmd.SetFlagErrorFunc(root.FlagErrorFunc())
	root.RemoveCommand(cmd)
	cmd.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: magic}
	cmd.Example = strings.ReplaceAll(cmd.Example, "perfnb "+name, magic)
	cmd.SilenceUsage, cmd.SilenceErrors, cmd.CompletionOptions.DisableDefaultCmd = true, true, true
	cmd.SetOut(e.Stdout)
	cmd.SetErr(e.Stderr)
	return cmd
}

func (m *magics) List() []session.Magic {
	if m.list == nil {
		for _, prefix := range []string{"%%", "%"} {
			where, _ := scopeOf(prefix)
			for _, cmd := range newRoot(m.env(io.Discard, io.Discard), where).Commands() {
				m.list = append(m.list, session.Magic{Name: prefix + cmd.Name(), Summary: cmd.Short})
			}
		}
	}
	return m.list
}

func (m *magics) Run(ctx context.Context, call session.Call) error {
	_, name := scopeOf(call.Name)
	e := m.env(call.Stdout, call.Stderr)
	e.Args, e.Body, e.Show, e.Progress = append([]string{name}, call.Args...), call.Body, call.Show, call.Progress
	m.history, m.shown = call.History, call.Shown
	cmd := m.command(e, call.Name)
	cmd.SetArgs(e.Args[1:])
	return cmd.ExecuteContext(ctx)
}

func (m *magics) Usage(magic string) string {
	var usage strings.Builder
	cmd := m.command(m.env(&usage, io.Discard), magic)
	cmd.InitDefaultHelpFlag()
	_ = cmd.Help() // It writes to memory.
	return usage.String()
}

// Complete asks cobra, as a shell's completion does, and where a shell would
// offer files it offers stored names as well.
func (m *magics) Complete(magic string, args []string, partial string) []string {
	var answer strings.Builder
	where, name := scopeOf(magic)
	root := newRoot(m.env(&answer, io.Discard), where)
	root.SetArgs(slices.Concat([]string{cobra.ShellCompNoDescRequestCmd, name}, args, []string{partial}))
	if root.Execute() != nil {
		return nil
	}
	// The answer is a word on each line, and then a colon and a directive.
	words := strings.Split(strings.TrimSuffix(answer.String(), "\n"), "\n")
	directive, _ := strconv.Atoi(strings.TrimPrefix(words[len(words)-1], ":"))
	words = words[:len(words)-1]
	if cobra.ShellCompDirective(directive)&cobra.ShellCompDirectiveNoFileComp != 0 {
		return words
	}
	stored, _ := store.Open(m.settings.Store).Names() // Completion has nowhere to report an error.
	return slices.Concat(words, stored, session.Files(partial))
}
