package hotspots

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// parsedName is a recorded name taken apart.
type parsedName struct {
	// name is readable, and the same in every run.
	name string
	// overload tells apart methods of one name in every run.
	overload string
	// number tells apart anonymous functions, but may differ in another run.
	number    int
	numbering numbering
	// body marks the method to which a Clojure function's entry point forwards.
	body bool
}

// numbering is where an anonymous function's number comes from.
type numbering int

const (
	unnumbered numbering = iota
	// byClass counts 0, 1, 2 within a class, so one new lambda passes its number on.
	byClass
	// byCompiler is a counter of all that Clojure has compiled.
	byCompiler
	// byLine is the place of the definition: its line times columns, plus its column.
	byLine
)

// columns is more than a line has, even in a minified script.
const columns = 1e9

// generated lists the parts of class names that a JVM or a library makes up in each run.
var generated = []struct {
	hint    string
	pattern *regexp.Regexp
	stable  string
}{
	{"$$Lambda", regexp.MustCompile(`\$\$Lambda(?:\$\d+)?(?:[/.+_]0x[0-9a-f]+)?(?:[/.]\d+\b)?`), "$$$$Lambda"},
	{"LambdaForm$", regexp.MustCompile(`(LambdaForm\$[A-Z]+)\d*(?:[/.+_]0x[0-9a-f]+)?(?:[/.]\d+\b)?`), "$1"},
	{"0x", regexp.MustCompile(`(\w)[/.+]0x[0-9a-f]{16}(?:[/.]\d+\b)?`), "$1"},
	{"$Proxy", regexp.MustCompile(`(?:(jdk[./]proxy)\d+([./]))?\$Proxy\d+`), "$1$2$$Proxy"},
	{"Accessor", regexp.MustCompile(`(Generated\w*Accessor)\d+`), "$1"},
	{"$$", regexp.MustCompile(`(\$\$\w*(?:CGLIB|Guice))\$\$[0-9a-f]+`), "$1"},
	{"$", regexp.MustCompile(`(\$(?:ByteBuddy|MockitoMock|HibernateProxy))\$[0-9A-Za-z]+`), "$1"},
}

func stable(name string) string {
	for _, g := range generated {
		if strings.Contains(name, g.hint) {
			name = g.pattern.ReplaceAllString(name, g.stable)
		}
	}
	return name
}

var (
	javaLambda = regexp.MustCompile(`^(.*\.lambda\$.+?)(?:\$[0-9a-f]{7,8})?\$(\d{1,9})$`)
	definition = regexp.MustCompile(`^(.+?):(\d{1,9})(?::(\d{1,9}))?$`)
)

func parseName(frame Frame) parsedName {
	name := cmp.Or(strings.ToValidUTF8(frame.Name, "\uFFFD"), unknownName)
	if place := definition.FindStringSubmatch(frame.Overload); place != nil {
		line, _ := strconv.Atoi(place[2])
		column, _ := strconv.Atoi(place[3])
		return parsedName{name: name, overload: place[1], number: line*columns + column, numbering: byLine}
	}
	name = stable(name)
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && strings.Contains(name, "$") {
		if s, ok := parseClojure(name[:dot], name[dot+1:]); ok {
			return s
		}
		if lambda := javaLambda.FindStringSubmatch(name); lambda != nil {
			number, _ := strconv.Atoi(lambda[2])
			return parsedName{name: lambda[1], number: number, numbering: byClass}
		}
	}
	return parsedName{name: name, overload: frame.Overload}
}

var primitives = map[string]string{
	"B": "byte", "C": "char", "D": "double", "F": "float", "I": "int", "J": "long", "S": "short", "Z": "boolean",
}

// className makes an allocated type readable: "[B" becomes "byte[]".
func className(class string) string {
	element := strings.TrimLeft(class, "[")
	brackets := strings.Repeat("[]", len(class)-len(element))
	switch {
	case brackets == "":
	case primitives[element] != "":
		element = primitives[element]
	case strings.HasPrefix(element, "L") && strings.HasSuffix(element, ";"):
		element = element[1 : len(element)-1]
	default:
		return class // not a JVM's descriptor, as Go's "[]byte" is not
	}
	element = stable(element)
	if s, ok := parseClojure(element, ""); ok {
		element = s.name
	}
	return element + brackets
}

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
