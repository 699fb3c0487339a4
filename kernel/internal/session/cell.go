package session

import (
	"go/scanner"
	"go/token"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// commentPrefix lets a magic pass for a comment in a Go editor, as in gonb.
const commentPrefix = "//gonb:"

// modifiers are gonb's magics that say how the cell's Go code is to be run, and
// so must be sent along with it.
var modifiers = []string{"%%", "%main", "%args", "%exec", "%test", "%wasm", "%capture"}

// command is a magic or a shell command.
type command struct {
	// name is "!" for a shell command, and otherwise includes its % or %%.
	name, rest string
	// first and last are its lines, counted from 0. A backslash continues it.
	first, last int
}

func (c command) isCellMagic() bool { return strings.HasPrefix(c.name, "%%") && c.name != "%%" }

// cell is a cell's source, divided as gonb divides it: any line that starts
// with % or ! is a command.
type cell struct {
	lines    []string
	commands []command
	// whole is set when the only command is a cell magic, which owns the rest.
	whole bool
}

func parse(code string) cell {
	c := cell{lines: strings.Split(strings.ReplaceAll(code, "\r\n", "\n"), "\n")}
	blank := true
	for i := 0; i < len(c.lines); i++ {
		text := strings.TrimPrefix(c.lines[i], commentPrefix)
		if blank {
			// No Go code starts so, and a stray space is easily typed.
			text = strings.TrimLeft(text, " \t")
		}
		if !strings.HasPrefix(text, "%") && !strings.HasPrefix(text, "!") {
			blank = blank && text == ""
			continue
		}
		found := command{first: i}
		c.lines[i] = text
		for strings.HasSuffix(text, `\`) && i+1 < len(c.lines) {
			i++
			text = strings.TrimSuffix(text, `\`) + " " + strings.TrimPrefix(c.lines[i], commentPrefix)
		}
		found.last = i
		found.name, found.rest = cutName(text)
		c.commands = append(c.commands, found)
		if c.whole = blank && found.isCellMagic(); c.whole {
			break
		}
		blank = false
	}
	return c
}

func cutName(text string) (name, rest string) {
	kind, text := text[:1], strings.TrimSpace(text[1:])
	if kind == "!" {
		return kind, text
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return kind + text[:end], strings.TrimSpace(text[end:])
}

// body returns what follows a cell magic. Empty lines stand in for any more than
// one that the magic took, so that errors cite the right line.
func (c cell) body() string {
	last := c.commands[0].last
	return strings.Repeat("\n", last) + strings.Join(c.lines[last+1:], "\n")
}

// goCode returns what gonb is to compile, with each line where it was, and the
// first line that is not a comment, or the cell's length if there is none.
func (c cell) goCode() (code string, start int) {
	lines := slices.Clone(c.lines)
	for _, command := range c.commands {
		if !slices.Contains(modifiers, command.name) {
			clear(lines[command.first : command.last+1])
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
	if c := parse(code); c.whole {
		return c.commands[0].name, c.body()
	}
	return "", ""
}

// Uses reports whether a cell holds the named magic.
func Uses(code, name string) bool {
	return slices.ContainsFunc(parse(code).commands, func(c command) bool { return c.name == name })
}

// Only reports whether a cell does nothing but use the named magic.
func Only(code, name string) bool {
	c := parse(code)
	program, _ := c.goCode()
	return program == "" && len(c.commands) > 0 && !slices.ContainsFunc(c.commands, func(c command) bool { return c.name != name })
}

// Completeness tells a console whether code is "complete", "incomplete" or
// "invalid". Code with a body of any length ends at an empty line.
func Completeness(code string) string {
	c := parse(code)
	open := c.whole || Uses(code, "%%") || Uses(code, "%main")
	depth, invalid := 0, false
	if !c.whole {
		for _, command := range c.commands {
			clear(c.lines[command.first : command.last+1])
		}
		source := []byte(strings.Join(c.lines, "\n"))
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

// CommandLines yields each magic of a cell, with its % or %%, and each shell command,
// as "!", with the rest of its line.
func CommandLines(code string) iter.Seq2[string, string] {
	return func(yield func(name, rest string) bool) {
		for _, c := range parse(code).commands {
			if !yield(c.name, c.rest) {
				return
			}
		}
	}
}
