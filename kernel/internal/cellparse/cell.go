// Package cellparse divides the source of a notebook's cell into magics, shell
// commands and Go code, and reads the parameters of a %%params cell. It runs nothing.
package cellparse

import (
	"fmt"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// CommentPrefix lets a magic pass for a comment in a Go editor, as in gonb.
const CommentPrefix = "//gonb:"

// Modifiers are gonb's magics that say how the cell's Go code is to be run, and
// so must be sent along with it.
var Modifiers = []string{"%%", "%main", "%args", "%exec", "%test", "%wasm", "%capture"}

// Command is a magic or a shell command.
type Command struct {
	// Name is "!" for a shell command, and otherwise includes its % or %%.
	// Rest is what follows the name.
	Name, Rest string
	// First and Last are its lines, counted from 0. A backslash continues a line.
	First, Last int
}

// IsCellMagic reports whether the command is one that takes a whole cell.
func (c Command) IsCellMagic() bool { return strings.HasPrefix(c.Name, "%%") && c.Name != "%%" }

// Cell is a cell's source, divided as gonb divides it: any line that starts
// with % or ! is a command.
type Cell struct {
	Lines    []string
	Commands []Command
	// Whole is set when the only command is a cell magic, which owns the rest.
	Whole bool
}

// Parse divides a cell's source.
func Parse(code string) Cell {
	c := Cell{Lines: strings.Split(strings.ReplaceAll(code, "\r\n", "\n"), "\n")}
	blank := true
	for i := 0; i < len(c.Lines); i++ {
		text := strings.TrimPrefix(c.Lines[i], CommentPrefix)
		if blank {
			// No Go code starts so, and a stray space is easily typed.
			text = strings.TrimLeft(text, " \t")
		}
		if !strings.HasPrefix(text, "%") && !strings.HasPrefix(text, "!") {
			blank = blank && text == ""
			continue
		}
		found := Command{First: i}
		c.Lines[i] = text
		for strings.HasSuffix(text, `\`) && i+1 < len(c.Lines) {
			i++
			text = strings.TrimSuffix(text, `\`) + " " + strings.TrimPrefix(c.Lines[i], CommentPrefix)
		}
		found.Last = i
		found.Name, found.Rest = CutName(text)
		c.Commands = append(c.Commands, found)
		if c.Whole = blank && found.IsCellMagic(); c.Whole {
			break
		}
		blank = false
	}
	return c
}

// CutName divides a command, which starts with % or !, into its name and the rest.
func CutName(text string) (name, rest string) {
	kind, text := text[:1], strings.TrimSpace(text[1:])
	if kind == "!" {
		return kind, text
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return kind + text[:end], strings.TrimSpace(text[end:])
}

// Body returns what follows a cell magic. If the magic does not end on the cell's
// first line, the body is padded with empty lines so that errors cite the right one.
func (c Cell) Body() string {
	last := c.Commands[0].Last
	return strings.Repeat("\n", last) + strings.Join(c.Lines[last+1:], "\n")
}

// GoCode returns what gonb is to compile, with each line where it was, and the
// first line that is not a comment, or the cell's length if there is none.
func (c Cell) GoCode() (code string, start int) {
	lines := slices.Clone(c.Lines)
	for _, command := range c.Commands {
		if !slices.Contains(Modifiers, command.Name) {
			clear(lines[command.First : command.Last+1])
		}
	}
	start = slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && !strings.HasPrefix(line, "//")
	})
	if start < 0 {
		return "", len(lines)
	}
	return strings.Join(lines, "\n"), start
}

// CellMagic returns the name and the body of the magic that owns a cell, if any.
func CellMagic(code string) (name, body string) {
	if c := Parse(code); c.Whole {
		return c.Commands[0].Name, c.Body()
	}
	return "", ""
}

// Uses reports whether a cell holds the named magic.
func Uses(code, name string) bool {
	return slices.ContainsFunc(Parse(code).Commands, func(c Command) bool { return c.Name == name })
}

// Only reports whether a cell does nothing but use the named magic.
func Only(code, name string) bool {
	c := Parse(code)
	program, _ := c.GoCode()
	return program == "" && len(c.Commands) > 0 && !slices.ContainsFunc(c.Commands, func(c Command) bool { return c.Name != name })
}

// Completeness tells a console whether code is "complete", "incomplete" or
// "invalid". Code with a body of any length ends at an empty line.
func Completeness(code string) string {
	c := Parse(code)
	open := c.Whole || Uses(code, "%%") || Uses(code, "%main")
	depth, invalid := 0, false
	if !c.Whole {
		for _, command := range c.Commands {
			clear(c.Lines[command.First : command.Last+1])
		}
		source := []byte(strings.Join(c.Lines, "\n"))
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, func(_ token.Position, message string) {
			if strings.HasPrefix(message, "raw string") || strings.HasPrefix(message, "comment not") {
				depth++
			} else {
				invalid = true
			}
		}, 0)
		for _, kind, _ := tokens.Scan(); kind != token.EOF; _, kind, _ = tokens.Scan() {
			switch kind {
			case token.LPAREN, token.LBRACK, token.LBRACE:
				depth++
			case token.RPAREN, token.RBRACK, token.RBRACE:
				depth--
				invalid = invalid || depth < 0
			}
		}
	}
	switch last := code[strings.LastIndexByte(code, '\n')+1:]; {
	case invalid:
		return "invalid"
	case depth > 0 || strings.HasSuffix(last, `\`) || (open && strings.TrimSpace(last) != ""):
		return "incomplete"
	}
	return "complete"
}

// Param is one line of a %%params cell. Note is its comment.
type Param struct{ Name, Value, Note string }

// paramLine matches a name, a value that may be quoted, and a comment. A # inside
// a word, as in a URL, starts no comment.
var paramLine = regexp.MustCompile(`^([A-Za-z_]\w*)\s*=\s*?(?:\s*("(?:\\.|[^"\\])*")|\s*'([^']*)'|(.*?))(?:\s+#\s*(.*))?$`)

// Params reads the body of a %%params cell, which starts at line 2.
func Params(body string) (params []Param, err error) {
	for i, line := range strings.Split(body, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		parts := paramLine.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("line %d: %q is not NAME = VALUE, with a name made of letters, digits and _", i+2, line)
		}
		p := Param{Name: parts[1], Value: parts[3] + strings.TrimSpace(parts[4]), Note: parts[5]}
		if parts[2] != "" {
			if p.Value, err = strconv.Unquote(parts[2]); err != nil {
				return nil, fmt.Errorf("line %d: %s is not a Go string; single quotes keep backslashes as they are", i+2, parts[2])
			}
		}
		if slices.ContainsFunc(params, func(other Param) bool { return other.Name == p.Name }) {
			return nil, fmt.Errorf("line %d: %s is declared twice; remove one", i+2, p.Name)
		}
		params = append(params, p)
	}
	return params, nil
}

// Override returns the parameter with another value, and a note of the notebook's own.
func (p Param) Override(value string) Param {
	if value != p.Value {
		p.Value, p.Note = value, strings.TrimSpace(fmt.Sprintf("%s (set for this run; the notebook has %q)", p.Note, p.Value))
	}
	return p
}
