package jmh

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

// usualPackages need no import in a snippet.
var usualPackages = []string{
	"java.io", "java.math", "java.nio", "java.nio.charset", "java.nio.file", "java.time", "java.util", "java.util.concurrent",
	"java.util.concurrent.atomic", "java.util.function", "java.util.regex", "java.util.stream",
}

var (
	// notCode matches comments, text blocks, strings and characters.
	notCode = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'`)
	// member matches the start of what Java allows in a class and not in a method:
	// anything static, a type, or a method.
	member = regexp.MustCompile(`^(?:@[\w.]+(?:\([^)]*\))?\s+|(?:public|protected|private|final|abstract|sealed|non-sealed|synchronized)\s+)*` +
		`(?:static\b|(?:class|record|interface|enum)\s+\w|` +
		`(?:<[^;=(]*>\s*)?([\w.]+)(?:<[^;=(]*>)?(?:\[\])*\s+\w+\s*\([^;=]*?\)\s*(?:throws\s[\w.,\s]+)?\{)`)
	importing = regexp.MustCompile(`^import\s`)
	decimal   = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// citation matches a place in Cell.java, as javac or a stack trace gives it.
	citation = regexp.MustCompile(`(?:perfnb\.snippet\.Cell\.(?:lambda\$)?perfnbCell\S*\(Cell\.java:(\d+)\))|Cell\.java:(\d+)`)
)

// program is the source of the class Cell.
type program struct {
	text strings.Builder
	// lines holds, for each line of text, the line of the cell to cite for it.
	lines []int
}

// generate makes the setup the body of a method, and each variant a lambda at
// its end. The setup's imports and members move to where Java wants them.
func generate(cell *snippet.Cell, params map[string][]string) *program {
	p, top := &program{}, cell.Setup.Line
	imports, members, statements := divide(cell.Setup.Text)
	p.add(top, 0, "package perfnb.snippet;")
	for _, name := range usualPackages {
		p.add(top, 0, "import "+name+".*;")
	}
	p.add(top, 1, imports)
	p.add(top, 0, "public class Cell extends perfnb.snippet.Driver {")
	for _, name := range slices.Sorted(maps.Keys(params)) {
		values := lists.Map(params[name], javaString)
		p.add(top, 0, fmt.Sprintf("@org.openjdk.jmh.annotations.Param({%s}) public %s %s;", strings.Join(values, ", "), javaType(params[name]), name))
	}
	p.add(top, 1, members)
	p.add(top, 0, "@Override perfnb.snippet.Variant perfnbCell(org.openjdk.jmh.infra.Blackhole blackhole) throws Throwable {")
	p.add(top, 1, statements)
	for i, v := range cell.Variants {
		p.add(v.Line-1, 0, fmt.Sprintf("if (PERFNB_VARIANT == %d) return perfnb.snippet.Variant.of(() -> {", i))
		p.add(v.Line, 1, v.Text)
		p.add(p.last(), 0, "});")
	}
	p.add(p.last(), 0, "throw new AssertionError(); }}")
	return p
}

// add appends text whose lines are cited as first, first+step and so on.
func (p *program) add(first, step int, text string) {
	for i, line := range strings.Split(strings.TrimRight(text, " \t\n"), "\n") {
		p.text.WriteString(line + "\n")
		p.lines = append(p.lines, first+i*step)
	}
}

func (p *program) last() int { return p.lines[len(p.lines)-1] }

// cite rewrites places in Cell.java as lines of the cell, and drops the stack
// frames of the code around it.
func (p *program) cite(message string) string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool {
		return strings.Contains(line, "at perfnb.snippet.Variant") || strings.Contains(line, "at perfnb.snippet.Driver") ||
			strings.Contains(line, "location: class Cell")
	})
	return citation.ReplaceAllStringFunc(strings.Join(lines, "\n"), func(place string) string {
		groups := citation.FindStringSubmatch(place)
		n, _ := strconv.Atoi(groups[1] + groups[2])
		return "line " + strconv.Itoa(p.lines[min(max(n, 1), len(p.lines))-1])
	})
}

// divide returns three copies of the setup. Each keeps one kind of text in its
// place and has spaces for the rest, so that lines and columns are the cell's.
func divide(setup string) (imports, members, statements string) {
	code := notCode.ReplaceAllStringFunc(setup, blank)
	var parts [3]strings.Builder
	for start := 0; start < len(code); {
		rest := strings.TrimLeft(code[start:], " \t\n")
		kind := 2
		if importing.MatchString(rest) {
			kind = 0
		} else if m := member.FindStringSubmatch(rest); m != nil && m[1] != "else" && m[1] != "new" {
			kind = 1
		}
		end := start + statementLength(code[start:])
		for i := range parts {
			if i == kind {
				parts[i].WriteString(setup[start:end])
			} else {
				parts[i].WriteString(blank(setup[start:end]))
			}
		}
		start = end
	}
	return parts[0].String(), parts[1].String(), parts[2].String()
}

// statementLength returns where the first statement or declaration ends: at a
// semicolon outside brackets, or at the brace that closes its body.
func statementLength(code string) int {
	depth, assigns := 0, false
	for i := range len(code) {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '=':
			assigns = assigns || depth == 0
		}
		if depth <= 0 && (code[i] == ';' || code[i] == '}' && !assigns) {
			return i + 1
		}
	}
	return len(code)
}

// blank replaces each byte but line breaks with a space.
func blank(text string) string {
	spaces := []byte(text)
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

// javaType returns the narrowest type that holds all of a parameter's values.
func javaType(values []string) string {
	all := func(fits func(string) bool) bool {
		return !slices.ContainsFunc(values, func(v string) bool { return !fits(v) })
	}
	integer := func(bits int) func(string) bool {
		return func(v string) bool { _, err := strconv.ParseInt(v, 10, bits); return err == nil }
	}
	switch {
	case all(integer(32)):
		return "int"
	case all(integer(64)):
		return "long"
	case all(decimal.MatchString):
		return "double"
	case all(func(v string) bool { return v == "true" || v == "false" }):
		return "boolean"
	}
	return "String"
}

// javaString returns a string literal in ASCII.
func javaString(text string) string {
	literal := []byte{'"'}
	for _, c := range utf16.Encode([]rune(text)) {
		switch {
		case c > '~':
			literal = fmt.Appendf(literal, `\u%04x`, c)
		case c < ' ' || c == '"' || c == '\\':
			// javac would turn a \u escape back into the character before it read the string.
			literal = fmt.Appendf(literal, `\%03o`, c)
		default:
			literal = append(literal, byte(c))
		}
	}
	return string(append(literal, '"'))
}
