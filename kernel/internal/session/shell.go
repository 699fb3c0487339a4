package session

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/perfnb/perfnb/runners/process"
)

// Shell commands run here rather than in gonb, so that one that fails is an
// error, an interrupt reaches all that it started, and no Go is needed.

// shell runs the text after a !. After !* it runs where Go cells are compiled.
func (r *run) shell(ctx context.Context, text string) error {
	r.lineage.Shell(text)
	if prompt := r.prompt; prompt != "" {
		r.prompt = ""
		return r.relay(ctx, prompt+"\n!"+text)
	}
	text, inModule := strings.CutPrefix(text, "*")
	cmd := process.Command{Args: []string{"bash", "-c", text}}
	if inModule {
		child, err := r.goChild(ctx)
		if err != nil {
			return err
		}
		cmd.Dir = child.Module()
	}
	return r.process(ctx, cmd, text)
}

// maxArgument is safely below Linux's limit on one argument, 128 KiB.
const maxArgument = 100 << 10

// shellScript runs a cell in a shell. It is passed as an argument: on standard
// input, a command such as ssh would swallow the rest of it and the cell would succeed.
func (r *run) shellScript(ctx context.Context, args []string, text string) error {
	if len(text) > maxArgument || slices.Contains(args, "-s") {
		return r.script(ctx, args, text)
	}
	r.lineage.Shell(text)
	// The space keeps a script that starts with a dash from being an option.
	return r.process(ctx, process.Command{Args: append(args, "-c", " "+text)}, text)
}

// script gives a cell to a program as its input.
func (r *run) script(ctx context.Context, args []string, text string) error {
	if len(args) == 0 {
		return errors.New("%%script needs a program to run, such as %%script python3")
	}
	r.lineage.Step(strings.Join(args, " ") + "\n" + text)
	return r.process(ctx, process.Command{Args: args, Stdin: strings.NewReader(text)}, text)
}

func (r *run) process(ctx context.Context, cmd process.Command, text string) (err error) {
	if cmd.Env, err = r.variables(ctx, text); err != nil {
		return err
	}
	stdout, stderr := stream("stdout", r.out.echo), stream("stderr", r.out.echo)
	defer stdout.Close()
	defer stderr.Close()
	// A server started in the background lasts as long as the session.
	cmd.Stdout, cmd.Stderr, cmd.Linger = stdout, stderr, true
	life, end := context.WithCancel(r.life)
	defer context.AfterFunc(ctx, end)()
	_, err = process.Run(life, cmd)
	if failed, ok := errors.AsType[*process.Error](err); ok {
		return errors.New("the command " + failed.Reason) // Its output is already shown.
	}
	return err
}

// variables returns the parameters and gonb's own variables, for a command's
// environment. It starts gonb if the text needs one of those.
func (r *run) variables(ctx context.Context, text string) ([]string, error) {
	if strings.Contains(text, protocol.GONB_TMP_DIR_ENV) {
		if _, err := r.goChild(ctx); err != nil {
			return nil, err
		}
	}
	entries := environ(r.options.Settings.Params)
	if dir, err := os.Getwd(); err == nil {
		entries = append(entries, protocol.GONB_DIR_ENV+"="+dir)
	}
	if child := r.running(); child != nil {
		entries = append(entries, protocol.GONB_TMP_DIR_ENV+"="+child.Module())
	}
	return entries, nil
}
