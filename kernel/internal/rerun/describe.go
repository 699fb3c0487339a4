package rerun

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

// code lays out all that the plan executes.
func (p *Plan) code() string {
	var b strings.Builder
	section := func(heading, text string) {
		if text == "" {
			return
		}
		fmt.Fprintf(&b, "%s\n    %s\n", heading, strings.ReplaceAll(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n", "\n    "))
	}
	if p.Notebook == nil {
		section("The command:", "perfnb "+call.Quote(p.Command()...))
	}
	for _, value := range p.values {
		section("The experiment that it stored, which is what runs:", strings.Join(spec.Lines(value), "\n"))
	}
	section("Its hypotheses, whose checks are commands too:", strings.Join(p.Rerun.Hypotheses, "\n"))
	for i, cell := range p.cells() {
		section(fmt.Sprintf("Cell [%d]:", i+1), string(cell.Source))
	}
	settings := lists.Map(slices.Sorted(maps.Keys(p.Params)), func(name string) string { return "-p " + call.Quote(name+"="+p.Params[name]) })
	if p.Effort != "" {
		settings = append(settings, "--effort "+string(p.Effort))
	}
	section("With:", strings.Join(settings, "\n"))
	files := lists.Map(p.restores, func(r restore) string { return fmt.Sprintf("%s (%s in the bundle)", r.Name, r.File) })
	section("These files, which may be code too, are restored for as long as it runs:", strings.Join(files, "\n"))
	return b.String()
}

// Describe tells a person what would be executed, where, and how that departs
// from the original. Nothing in the bundle can hide part of it from a terminal.
func (p *Plan) Describe() string {
	text := p.shown + "In the folder:\n    " + p.Dir + "\n"
	for _, note := range p.notes {
		text += "Note: " + note + "\n"
	}
	return visible(text)
}

// visible spells out the characters with which a text could hide part of itself.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Ask puts a question to the person at the terminal. Text piped in is nobody's answer.
func Ask(ctx context.Context, in io.Reader, out io.Writer, question string) error {
	if file, ok := in.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(out, question)
		return errors.New("nothing was executed, as there is no terminal to ask; if you trust this bundle, add --yes")
	}
	fmt.Fprint(out, question, " [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // The end of input is a no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was executed")
}

// AskValue asks the person at the terminal for a private value, without showing it.
// It returns "" if there is nobody to ask.
func AskValue(ctx context.Context, in io.Reader, out io.Writer, name string) string {
	file, ok := in.(*os.File)
	if !ok || ctx.Err() != nil {
		return ""
	}
	state, err := term.GetState(int(file.Fd()))
	if err != nil {
		return ""
	}
	fmt.Fprintf(out, "Your value for %s, which the bundle's code will be given: ", visible(name))
	defer fmt.Fprintln(out)
	answered := make(chan []byte, 1)
	go func() {
		value, _ := term.ReadPassword(int(file.Fd())) // The end of input gives no value.
		answered <- value
	}()
	select {
	case value := <-answered:
		return string(value)
	case <-ctx.Done():
		_ = term.Restore(int(file.Fd()), state) // Nothing else could turn the echo on again.
		return ""
	}
}
