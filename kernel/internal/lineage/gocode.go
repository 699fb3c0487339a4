package lineage

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// code is a piece of Go, without its comments and spacing.
type code struct {
	tokens []string
	// measuring leaves out the fields that only ask something of measurements.
	measuring []string
	// acts says that the code may change files or start programs.
	acts bool
}

var (
	questionFields = []string{"Title", "Hypotheses", "Margin", "Alpha", "Exploratory", "Exclude", "Budget"}
	systemPackages = []string{"os", "exec", "ioutil", "process", "syscall"}
	readOnlyNames  = []string{"Args", "Environ", "Exit", "Getenv", "Getwd", "LookPath", "LookupEnv", "Open", "ReadDir", "ReadFile", "Stat", "Stderr", "Stdin", "Stdout"}
)

func scan(source string) (c code) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if text == "" || kind == token.SEMICOLON {
			text = kind.String()
		}
		c.tokens = append(c.tokens, text)
	}
	for i := 0; i < len(c.tokens); i++ {
		switch rest := c.tokens[i:]; {
		case len(rest) > 2 && rest[1] == ":" && slices.Contains(questionFields, rest[0]) && i > 0 && (c.tokens[i-1] == "," || c.tokens[i-1] == "{"):
			i += fieldLength(rest) - 1
			continue
		case len(rest) > 2 && rest[1] == "." && slices.Contains(systemPackages, rest[0]):
			c.acts = c.acts || !slices.Contains(readOnlyNames, rest[2])
		}
		if c.tokens[i] != "," { // the last field's is optional
			c.measuring = append(c.measuring, c.tokens[i])
		}
	}
	return c
}

// fieldLength counts the tokens of the struct literal's field that they begin with.
func fieldLength(tokens []string) int {
	depth := 0
	for i, text := range tokens {
		switch text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth < 0 || depth == 0 && text == "," {
			return i
		}
	}
	return len(tokens)
}

// declarations holds package-level code by name. A method is named TYPE.METHOD.
type declarations map[string]code

var (
	mainLine  = regexp.MustCompile(`(?m)^(?:%%|%main)(?:\s|$)`)
	magicLine = regexp.MustCompile(`(?m)^%.*`)
)

// parseGo divides a cell into what later cells inherit and what only it runs.
func parseGo(source string) (declarations, code) {
	declared, body := declarations{}, ""
	if at := mainLine.FindStringIndex(source); at != nil {
		source, body = source[:at[0]], source[at[0]:]
	}
	// Magics such as %test and %exec name what to run.
	body += strings.Join(magicLine.FindAllString(source, -1), "\n")
	source = magicLine.ReplaceAllString(source, "")
	if !strings.HasPrefix(strings.TrimSpace(source), "package ") {
		source = "package main\n" + source
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return declared, scan(source + "\n" + body)
	}
	text := func(node ast.Node) string { return source[node.Pos()-parsed.FileStart : node.End()-parsed.FileStart] }
	for _, d := range parsed.Decls {
		for _, name := range declaredNames(d) {
			if name == "main" || strings.Contains(body, "%test") {
				body += "\n" + text(d)
			}
			if name != "main" && name != "_" {
				declared[name] = scan(text(d))
			}
		}
	}
	return declared, scan(body)
}

func declaredNames(d ast.Decl) (names []string) {
	ast.Inspect(d, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GenDecl:
			return true
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		case *ast.FuncDecl:
			names = append(names, receiver(node)+node.Name.Name)
		}
		return false
	})
	return names
}

// receiver returns a method's type and a dot, or "" for a function.
func receiver(f *ast.FuncDecl) (prefix string) {
	if f.Recv != nil && len(f.Recv.List) > 0 {
		ast.Inspect(f.Recv.List[0].Type, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok && prefix == "" {
				prefix = name.Name + "."
			}
			return prefix == ""
		})
	}
	return prefix
}

// reached returns the declarations that some code can lead to. A type leads to
// its methods, and any program to the init functions.
func (d declarations) reached(from code) declarations {
	found, named := declarations{}, map[string]bool{}
	for queue := []code{from}; len(queue) > 0 && len(from.tokens) > 0; queue = queue[1:] {
		for _, text := range queue[0].tokens {
			named[text] = true
		}
		for name, c := range d {
			owner, _, _ := strings.Cut(name, ".")
			if _, done := found[name]; !done && (named[owner] || name == "init" || strings.HasPrefix(name, "init_")) {
				found[name], queue = c, append(queue, c)
			}
		}
	}
	return found
}
