package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/cellpipe"
	"github.com/perfnb/perfnb/kernel/internal/gonb"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/lineage"
	"github.com/perfnb/perfnb/runners"
)

// Execution is a cell that has been run. The first has count 1.
type Execution struct {
	Code     string
	Finished time.Time
	// Blocks counts the blocks that it showed.
	Blocks int
}

// History returns the cells that were counted, in order.
func (s *Session) History() []Execution { return s.history }

// Stamp says what the running cell, or else the last, has done and depended on. A
// front end may call it from its own methods.
func (s *Session) Stamp() lineage.Stamp {
	r := s.latest
	declares := r.Whole && slices.Contains([]string{"%%params", "%%hypotheses", "%%prose"}, r.Commands[0].Name)
	return s.lineage.Stamp(r.out.blocks > 0 && !declares)
}

// run is one cell being executed.
type run struct {
	*Session
	cellparse.Cell
	out *output
	// prompt is "%with_inputs" or "%with_password" if the next shell command asks.
	prompt string
}

// Execute runs a cell, and returns nil if it succeeds. A counted cell joins the
// history. The id tells the cell from the notebook's others. Ending the context
// interrupts the cell.
func (s *Session) Execute(ctx context.Context, id, code string, counted bool, front Frontend) *Failure {
	r := &run{Session: s, Cell: cellparse.Parse(code), out: &output{front: front, shown: s.shown, limit: limiter{front: front}}}
	if counted {
		s.history = append(s.history, Execution{Code: code})
		defer func() { s.history[len(s.history)-1] = Execution{code, time.Now(), r.out.blocks} }()
	}
	s.latest = r
	s.options.Settings.Cell.ID, s.options.Settings.Cell.Count = id, len(s.history)
	s.lineage.Begin(code)
	if child := s.running(); child != nil {
		defer child.PauseCompletion()()
	}
	defer r.out.endProgress()
	defer r.out.flush()
	if line, err := r.steps(ctx); err != nil {
		return r.failure(ctx, line, err)
	}
	return nil
}

// steps runs the cell's parts. With an error it returns the line of the command
// at fault, counted from 1, or 0.
func (r *run) steps(ctx context.Context) (line int, err error) {
	if r.Whole {
		return 0, r.cellMagic(ctx, r.Commands[0])
	}
	// A misspelt magic should fail the cell before an hour's measuring, not after.
	for _, c := range r.Commands {
		if err := r.checkName(c); err != nil {
			return c.First + 1, err
		}
	}
	// gonb runs every command before the cell's Go code, wherever it stands.
	// perfnb's magics below that code run after it, since they may need what it stores.
	code, start := r.GoCode()
	var later []cellparse.Command
	for _, c := range r.Commands {
		if c.First > start && r.isCommand(c.Name) && !slices.Contains(gonbMagics, c.Name) {
			later = append(later, c)
		} else if err := r.command(ctx, c); err != nil {
			return c.First + 1, err
		}
	}
	if code != "" {
		keep := r.lineage.Go(code)
		err := r.relay(ctx, code)
		if failed, ok := errors.AsType[*gonb.Failure](err); !ok || failed.Ran {
			keep()
		}
		if err != nil {
			return 0, err
		}
	}
	for _, c := range later {
		if err := r.command(ctx, c); err != nil {
			return c.First + 1, err
		}
	}
	return 0, nil
}

// magic runs one of perfnb's commands.
func (r *run) magic(ctx context.Context, c cellparse.Command, body string) (err error) {
	r.lineage.Mentions(c.Rest)
	args, err := expand(c.Rest, r.options.Settings.Params)
	if err != nil {
		return err
	}
	defer func() {
		// The kernel holds the user's declarations, so it outlives a magic's bug.
		if problem := recover(); problem != nil {
			log.Printf("perfnb: %s: %v\n%s", c.Name, problem, debug.Stack())
			err = fmt.Errorf("%s has a bug: %v; the kernel's log has the details", c.Name, problem)
		}
	}()
	stdout, notes := stream("stdout", r.out.print), r.out.notes()
	defer stdout.Close()
	defer notes.Close()
	return r.options.Commands.Run(ctx, Call{
		Name: c.Name, Args: args, Body: body, History: r.history, Shown: r.shown,
		Stdout: stdout, Stderr: notes, Show: r.out.show, Progress: r.out.progress,
	})
}

// goChild returns the gonb child for this cell.
func (r *run) goChild(ctx context.Context) (*gonb.Child, error) {
	child, err := r.gonb(ctx, func(message string) { r.out.progress(runners.Progress{Message: message}) })
	r.out.endProgress()
	if err == nil && r.childDied {
		r.childDied = false
		r.out.note("gonb, which runs Go cells, had stopped and was restarted. It has lost the declarations of " +
			"earlier Go cells, so run those again. Stored measurements are kept.")
	}
	return child, err
}

// relay has gonb run some code.
func (r *run) relay(ctx context.Context, code string) error {
	child, err := r.goChild(ctx)
	if err != nil {
		return err
	}
	if err := r.options.Settings.Save(r.dir); err != nil {
		return err
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	var reported error
	err = child.Run(ctx, len(r.history), code, func(m *jupyter.Message) {
		switch message, ok := fromCell(m); {
		case ok:
			reported = errors.Join(reported, r.receive(message))
		case m.Header.Type == "input_request":
			if err := r.out.askInput(m.Content); err != nil {
				abandon(err)
			}
		default:
			r.out.publish(m.Header.Type, m.Content)
		}
	})
	return cmp.Or(reported, err)
}

// fromCell returns what package nb sent, if the message is that.
func fromCell(m *jupyter.Message) (message cellpipe.Message, ok bool) {
	var display ipynb.Output
	if m.Header.Type != ipynb.DisplayOutput || m.Decode(&display) != nil || display.Data[cellpipe.MIMEType] == nil {
		return message, false
	}
	if err := json.Unmarshal([]byte(display.Data.Text(cellpipe.MIMEType)), &message); err != nil {
		message.Error = "the cell showed something that cannot be read: " + err.Error()
	}
	return message, true
}

func (r *run) receive(message cellpipe.Message) error {
	defer r.receipts.Confirm(message)
	switch {
	case message.Error != "":
		return errors.New(strings.TrimSpace(message.Error))
	case message.Progress != nil:
		r.out.progress(*message.Progress)
		return nil
	}
	return r.out.show(message.Blocks...)
}

// Failure is a cell's error, in the form that Jupyter shows.
type Failure struct {
	Name string `json:"ename"`
	// Value is the first problem, with its line.
	Value string `json:"evalue"`
	// Traceback is every problem, each followed by the line at fault.
	Traceback []string `json:"traceback"`
}

// failure describes an error at a line of the cell, or at none if that is 0.
// If the cell was interrupted, it says only that.
func (r *run) failure(ctx context.Context, line int, err error) *Failure {
	if ctx.Err() != nil {
		message := "interrupted"
		if r.out.measured {
			message += "; finished rounds are kept"
		}
		return &Failure{Name: "Interrupted", Value: message, Traceback: []string{message}}
	}
	problems := []gonb.Problem{{Cell: len(r.history), Line: line, Message: err.Error()}}
	if failed, ok := errors.AsType[*gonb.Failure](err); ok && line == 0 {
		problems = failed.Problems
	}
	f := &Failure{Name: "Error"}
	for _, problem := range problems {
		place, source := r.locate(problem)
		f.Value = cmp.Or(f.Value, place+problem.Message)
		f.Traceback = append(f.Traceback, place+problem.Message)
		if source != "" {
			f.Traceback = append(f.Traceback, "    "+source)
		}
	}
	return f
}

// locate returns words that say where a problem is, and the line that is there.
func (r *run) locate(problem gonb.Problem) (place, source string) {
	if problem.Line == 0 {
		return "", ""
	}
	lines := r.Lines
	place = fmt.Sprintf("line %d: ", problem.Line)
	// Declarations live on, so a change here can break an earlier cell.
	if problem.Cell > 0 && problem.Cell < len(r.history) {
		lines = strings.Split(r.history[problem.Cell-1].Code, "\n")
		place = fmt.Sprintf("cell [%d], %s", problem.Cell, place)
	}
	if problem.Line <= len(lines) {
		source = strings.TrimSpace(lines[problem.Line-1])
	}
	return place, source
}
