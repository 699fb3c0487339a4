package hotspots

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// clojureClass is a namespace, which starts its last part in lower case
	// unlike a Java class, and then functions nested in each other.
	clojureClass = regexp.MustCompile(`^((?:[\pL\d_]+[./])*\p{Ll}[\pL\d_]*)((?:\$[\pL_][\pL\d_]*)+)$`)
	// counter matches the numbers that the compiler adds to a name.
	counter = regexp.MustCompile(`(?:__\d+(?:__auto__)?)+$|^(eval)\d+$`)
	digits  = regexp.MustCompile(`\d{1,9}`)

	// demunge reverses the CHAR_MAP of clojure.lang.Compiler.
	demunge = strings.NewReplacer(
		"_COLON_", ":", "_PLUS_", "+", "_GT_", ">", "_LT_", "<", "_EQ_", "=", "_TILDE_", "~", "_BANG_", "!",
		"_CIRCA_", "@", "_SHARP_", "#", "_SINGLEQUOTE_", "'", "_DOUBLEQUOTE_", `"`, "_PERCENT_", "%", "_CARET_", "^",
		"_AMPERSAND_", "&", "_STAR_", "*", "_BAR_", "|", "_LBRACE_", "{", "_RBRACE_", "}", "_LBRACK_", "[",
		"_RBRACK_", "]", "_SLASH_", "/", "_BSLASH_", `\`, "_QMARK_", "?", "_DOT_", ".", "_", "-",
	).Replace
)

// parseClojure reads a method of a class that Clojure compiled from a function.
// All the ways of invoking a function, at every arity, get the function's name.
func parseClojure(class, method string) (parsedName, bool) {
	match := clojureClass.FindStringSubmatch(class)
	if match == nil {
		return parsedName{}, false
	}
	s := parsedName{name: demunge(strings.ReplaceAll(match[1], "/", "."))}
	for part := range strings.SplitSeq(match[2][1:], "$") {
		if numbers := digits.FindAllString(counter.FindString(part), -1); numbers != nil {
			s.number, _ = strconv.Atoi(numbers[len(numbers)-1])
			s.numbering, part = byCompiler, counter.ReplaceAllString(part, "$1")
		}
		s.name += "/" + demunge(part)
	}
	s.body = method == "invokeStatic"
	switch {
	case s.body || method == "invoke" || method == "doInvoke" || method == "invokePrim":
	case s.numbering == unnumbered && !strings.HasPrefix(class, "clojure."):
		return parsedName{}, false
	case method != "":
		s.name += "." + method
	}
	return s, true
}
