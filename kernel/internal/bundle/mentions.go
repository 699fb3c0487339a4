package bundle

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/runners/process"
)

var (
	// readCall matches a Go cell's results.Read("a.json", "b.json") and its kin.
	readCall     = regexp.MustCompile(`\b\w+\.Read(?:File|Hypotheses)?\(([^()]*)\)`)
	stringInCall = regexp.MustCompile("\"([^\"]+)\"|`([^`]+)`")
)

// mention says how a word came to be taken for a file's name.
type mention int

const (
	// inScript is a word of a command or a script, which may as well be an output.
	inScript mention = iota + 1
	// asArgument was given to perfnb itself, and asResults to be read as results,
	// which may be a folder.
	asArgument
	asResults
)

// mentions maps the words that may name files that were read to how they occur.
type mentions map[string]mention

// findMentions looks at a command's arguments or, in a notebook, at its magics,
// its shell commands and its calls to Read.
func findMentions(c Contents) mentions {
	m := mentions{}
	if len(c.Nested) > 0 {
		return m // The bundles that it was made from have their own.
	}
	command := func(words []string) (typed call.Call) {
		// What cannot be parsed was not run, or is not ours.
		if typed, err := c.Parse(words); err == nil && !slices.Contains(typed.Command, "export") {
			m.addCommand(typed)
			return typed
		}
		return typed
	}
	param := func(name string) string {
		if value, ok := c.Params[name]; ok {
			return call.Quote(value)
		}
		return "${" + name + "}"
	}
	if c.Notebook == nil && len(c.Command) > 0 && slices.Contains(command(c.Command).Command, "sh") {
		m.addScript(os.Expand(c.Source, param))
	}
	for _, part := range c.Document.Parts {
		_, body := cellparse.CellMagic(part.Code)
		for _, line := range cellparse.Parse(part.Code).Commands {
			name, rest := line.Name, os.Expand(line.Rest, param)
			if name == "!" {
				m.addScript(rest)
			} else if args, err := process.Split(strings.TrimLeft(name, "%") + " " + rest); name == "%%bash" || name == "%%sh" ||
				(err == nil && slices.Contains(command(args).Command, "sh")) {
				m.addScript(os.Expand(body, param))
			}
		}
		for _, read := range readCall.FindAllStringSubmatch(part.Code, -1) {
			for _, literal := range stringInCall.FindAllStringSubmatch(read[1], -1) {
				name := literal[1] + literal[2]
				if value, ok := c.Params[name]; ok && strings.Contains(read[1], "Param") {
					name = value
				}
				m.add(name, asArgument)
			}
		}
	}
	return m
}

func (m mentions) add(word string, how mention) { m[word] = max(m[word], how) }

func (m mentions) addCommand(c call.Call) {
	// With revisions, a relative path names a file of each commit, not the one here.
	inCheckouts := c.Value("git") != ""
	words := c.Without(call.Output, call.Text).Flags
	for _, arg := range c.Args {
		words = append(words, call.Flag{Value: arg, Role: c.Role})
	}
	for _, arg := range c.Passed {
		if c.Role == call.Results {
			words = append(words, call.Flag{Value: arg, Role: c.Role})
		} else if !inCheckouts {
			m.addScript(call.Quote(arg)) // It is the measured program's argument, not perfnb's.
		}
	}
	for _, word := range words {
		switch {
		case inCheckouts && word.Name != "hypotheses" && !filepath.IsAbs(word.Value):
		case word.Role == call.Results:
			m.add(word.Value, asResults)
			for trial := range strings.SplitSeq(word.Value, ",") {
				m.add(trial, asResults)
			}
		default:
			if m.add(word.Value, asArgument); word.Role == call.Scripts {
				m.addScript(word.Value)
			}
		}
	}
}

func isHidden(path string) bool { return strings.Contains("/"+filepath.Clean(path), "/.") }

// addScript adds a script's plain words, apart from its outputs. Nobody asked
// for these to be published, so hidden files and other folders are left alone.
func (m mentions) addScript(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return
	}
	previous := ""
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			return node.Op == syntax.RdrIn
		case *syntax.Word:
			source := text[node.Pos().Offset():node.End().Offset()]
			if !strings.ContainsAny(source, "$`{*?") && previous != "-o" && previous != "--output" {
				words, _ := process.Split(source) // What cannot be split names no file.
				for _, word := range words {
					if filepath.IsLocal(word) && !isHidden(word) {
						m.add(word, inScript)
					}
				}
			}
			previous = source
		}
		return true
	})
}
