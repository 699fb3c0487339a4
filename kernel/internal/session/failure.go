package session

import (
	"errors"
	"fmt"
	"strings"

	"github.com/perfnb/perfnb/kernel/internal/gonb"
)

// Failure is a cell's error, in the form that Jupyter shows.
type Failure struct {
	Name string `json:"ename"`
	// Value is the first problem, with its line.
	Value string `json:"evalue"`
	// Traceback is every problem, each followed by the line at fault.
	Traceback []string `json:"traceback"`
}

func (r *run) interrupted() *Failure {
	message := "interrupted"
	if r.out.measured {
		message += "; finished rounds are kept"
	}
	return &Failure{Name: "Interrupted", Value: message, Traceback: []string{message}}
}

// failure describes an error at a line of the cell, or at none if that is 0.
func (r *run) failure(line int, err error) *Failure {
	problems := []gonb.Problem{{Cell: len(r.history), Line: line, Message: err.Error()}}
	if failed := (*gonb.Failure)(nil); errors.As(err, &failed) && line == 0 {
		problems = failed.Problems
	}
	f := &Failure{Name: "Error"}
	for _, problem := range problems {
		place, source := r.locate(problem)
		if f.Value == "" {
			f.Value = place + problem.Message
		}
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
