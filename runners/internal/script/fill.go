package script

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/process"
)

var (
	placeholder = regexp.MustCompile(`\$?\{(\w+)(\.\.\.)?\}`)
	// plainValue matches what means the same to a shell wherever it stands.
	plainValue = regexp.MustCompile(`^[\w.,:/=+@%-]+$`)
)

// Mentions reports whether a script has a place for a parameter's value.
func Mentions(text, name string) bool {
	return strings.Contains(text, "{"+name+"}") || strings.Contains(text, "{"+name+"...}")
}

// Fill puts values in the places {NAME} and ${NAME} of a script, each as one word of
// text whatever it holds. {NAME...} takes a word for each part between spaces.
func Fill(text string, values map[string]string) (filled string, err error) {
	// Each place gets a mark that any shell reads as text, to learn how it is quoted.
	prefix, pending := "x"+rand.Text(), map[string][]string{}
	marked := placeholder.ReplaceAllStringFunc(text, func(place string) string {
		m := placeholder.FindStringSubmatch(place)
		value, known := values[m[1]]
		if !known {
			return place
		} else if plainValue.MatchString(value) {
			return value
		}
		mark := fmt.Sprintf("%s_%d_", prefix, len(pending))
		if pending[mark] = []string{value}; m[2] != "" {
			pending[mark] = strings.Fields(value)
		}
		return mark
	})
	if len(pending) == 0 {
		return marked, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(marked), "")
	if err != nil {
		return "", fmt.Errorf("cannot put the parameters into %q: %w", text, err)
	}
	var pairs []string
	for mark, words := range pending {
		quoted, ok := quote(file, marked, mark, words)
		if !ok {
			return "", fmt.Errorf("the value %q cannot stay text where %q has it; give it a variable first, as in v={NAME}", strings.Join(words, " "), text)
		}
		pairs = append(pairs, mark, quoted)
	}
	return strings.NewReplacer(pairs...).Replace(marked), nil
}

var (
	inSingleQuotes = strings.NewReplacer(`'`, `'\''`)
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`", `"`, `\"`)
	inHereDocument = strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`")
)

var shellName = regexp.MustCompile(`(^|/)(ba|da|z|k)?sh$`)

// quote writes words for a mark in a script. Within the script of `sh -c`, they are quoted for both shells.
func quote(file *syntax.File, text, mark string, words []string) (quoted string, ok bool) {
	ok = true
	syntax.Walk(file, func(node syntax.Node) bool {
		call, _ := node.(*syntax.CallExpr)
		for i := 2; call != nil && i < len(call.Args); i++ {
			source, option := text[call.Args[i].Pos().Offset():call.Args[i].End().Offset()], call.Args[i-1].Lit()
			isShell := slices.ContainsFunc(call.Args[:i], func(word *syntax.Word) bool { return shellName.MatchString(word.Lit()) })
			if !isShell || !strings.HasPrefix(option, "-") || !strings.HasSuffix(option, "c") || !strings.Contains(source, mark) {
				continue
			}
			// A value that is the whole script is meant to be run.
			if inner, err := process.Split(source); err == nil && len(inner) == 1 && inner[0] != mark {
				if script, err := syntax.NewParser().Parse(strings.NewReader(inner[0]), ""); err == nil {
					quoted, ok = quote(script, inner[0], mark, words)
					words = []string{quoted}
					return false
				}
			}
		}
		return true
	})
	quoted, allowed := quoteAt(file, uint(strings.Index(text, mark)), words)
	return quoted, ok && allowed
}

// quoteAt writes words for a place in a script, if they can be text there.
func quoteAt(file *syntax.File, offset uint, words []string) (quoted string, ok bool) {
	holds := func(node syntax.Node) bool { return node.Pos().Offset() <= offset && offset < node.End().Offset() }
	joined := strings.Join(words, " ")
	bare := strings.Join(lists.Map(words, func(word string) string { return "'" + inSingleQuotes.Replace(word) + "'" }), " ")
	quoted, ok = bare, true
	// Inner nodes come later, and so have the last word.
	syntax.Walk(file, func(node syntax.Node) bool {
		if redirect, is := node.(*syntax.Redirect); is && redirect.Hdoc != nil && holds(redirect.Hdoc) {
			if quoted, ok = joined, ok && !strings.Contains(joined, "\n"); redirect.Word.Lit() != "" && !strings.Contains(redirect.Word.Lit(), `\`) {
				quoted = inHereDocument.Replace(joined)
			}
		}
		if node == nil || !holds(node) {
			return true
		}
		switch node := node.(type) {
		case *syntax.SglQuoted:
			quoted, ok = inSingleQuotes.Replace(joined), ok && !node.Dollar
		case *syntax.DblQuoted:
			quoted = inDoubleQuotes.Replace(joined)
		case *syntax.CmdSubst:
			quoted, ok = bare, ok && !node.Backquotes
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.ParamExp:
			ok = false
		}
		return true
	})
	return quoted, ok
}
