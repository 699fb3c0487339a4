// Package scrub replaces the host name, the user name, home paths, credentials and
// the values of environment variables with $HOSTNAME, $USER, ~ and $NAME.
//
// A name that is also a word, such as "root" or "vm", is replaced only where it
// plainly names the account or the host, as in root@vm.
package scrub

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfnb/perfnb/internal/ansi"
)

// Scrubber scrubs texts. It is safe for concurrent use.
type Scrubber struct {
	rules []rule
	// listed holds the lines NAME=value of the environment.
	listed map[string]bool
	// weak holds the credentials that are known only by what stands before them.
	weak []credential
	// names holds the benchmarks' names, joined by newlines.
	names string
}

// New returns a scrubber for an identity. Names are those of benchmarks, their
// parameters, arms and metrics, which a chance likeness must not change.
func New(id Identity, names []string) *Scrubber {
	s := &Scrubber{listed: id.listed(), names: strings.Join(names, "\n")}
	addVariable := func(name, value string) {
		switch {
		case !id.telling(name, value):
		case Secret(name):
			s.addSecret(name, value)
		case !slices.Contains(names, value):
			s.add(value, "$"+name, isWhole)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(id.Environment)) {
		addVariable(name, id.Environment[name])
	}
	for _, value := range slices.Sorted(maps.Keys(id.Secrets)) {
		addVariable(id.Secrets[value], value)
	}
	for _, x := range id.credentials {
		if x.lead == "" && !weak(x.Value) {
			s.addSecret(x.Name, x.Value)
			continue
		}
		s.weak = append(s.weak, x)
		s.add(x.Value, "$"+x.Name, func(before, after string) bool { return strings.HasSuffix(before, x.lead) && isWord("", after) })
	}
	for _, name := range slices.Sorted(maps.Keys(id.Aliases)) {
		s.add(name, id.Aliases[name], isWord)
	}
	for _, home := range id.Homes {
		if home = strings.TrimRight(home, "/"); strings.HasPrefix(home, "/") && home != "/tmp" {
			s.add(home, "~", func(before, after string) bool {
				return isWhole(before, after) || (strings.Count(home, "/") > 1 && endsName(after))
			})
		}
	}
	s.sortFrom(0)

	paths := len(s.rules)
	for _, host := range id.Hosts {
		short, _, _ := strings.Cut(host, ".")
		s.addName(host, "$HOSTNAME", names, namesHost)
		s.addName(short, "$HOSTNAME", names, namesHost)
	}
	for _, user := range id.Users {
		s.addName(user, "$USER", names, namesUser)
	}
	s.sortFrom(paths)
	return s
}

func (s *Scrubber) add(private, placeholder string, fits func(before, after string) bool) {
	if private != "" {
		s.rules = append(s.rules, newRule(private, placeholder, fits))
	}
}

// addSecret covers a secret in Base64, cut short, and line by line.
func (s *Scrubber) addSecret(name, value string) {
	if len(value) < 8 || plainValue.MatchString(value) {
		s.add(value, "$"+name, func(before, after string) bool {
			return isWord(before, after) || (shortOption.MatchString(tail(before)) && isWord("", after))
		})
		return
	}
	anywhere := func(string, string) bool { return true }
	s.add(value, "$"+name, anywhere)
	s.rules[len(s.rules)-1].cut = len(value) > minPiece && looksRandom(value) && !strings.ContainsAny(value, " \n:") && !namesFile(value)
	for _, form := range inBase64(value) {
		s.add(form, "$"+name, anywhere)
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != value && len(line) >= 16 && !strings.Contains(line, " ") {
			s.add(line, "$"+name, anywhere)
		}
	}
}

// sortFrom puts longer literals first, so that none is broken up by a part of itself.
func (s *Scrubber) sortFrom(start int) {
	slices.SortStableFunc(s.rules[start:], func(a, b rule) int { return cmp.Compare(len(b.private), len(a.private)) })
}

func (s *Scrubber) addName(name, placeholder string, names []string, inContext func(before, after string) bool) {
	if name == "localhost" || name == "" {
		return
	}
	anywhere := newRule(name, placeholder, isWord)
	inBenchmark := func(benchmark string) bool {
		// A command or a path is no benchmark's own name, though a row may bear it.
		return !strings.Contains(benchmark, " ") && !strings.HasPrefix(benchmark, "/") && anywhere.apply(benchmark) != benchmark
	}
	letters := !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(name) < 4 || !strings.ContainsFunc(name, unicode.IsLetter) || slices.Contains(ordinary, strings.ToLower(name)) ||
		(letters && slices.ContainsFunc(names, inBenchmark)) {
		s.add(name, placeholder, func(before, after string) bool { return isWord(before, after) && inContext(before, after) })
		return
	}
	s.add(name, placeholder, isWord)
}

var (
	// otherHome matches the home of anyone, as in a file measured on another host.
	otherHome  = regexp.MustCompile(`(?:/home|/Users)/[\pL\pN._-]+/|[A-Z]:\\{1,2}Users\\{1,2}[\pL\pN._ -]+\\`)
	assignment = regexp.MustCompile(`(?m)^(export +)?(\w+)=([^\r\n]+)`)
)

// Text scrubs prose, a command or a name.
func (s *Scrubber) Text(text string) string {
	for _, r := range s.rules {
		text = r.apply(text)
	}
	if !strings.Contains(text, "/home/") && !strings.Contains(text, "Users") {
		return text
	}
	for _, match := range otherHome.FindAllString(text, -1) {
		if !strings.Contains(s.names, match) {
			text = rule{private: match, placeholder: "~" + match[len(match)-1:], fits: func(before, _ string) bool { return startsName(before) }}.apply(text)
		}
	}
	return text
}

// After scrubs a word of a command line, given the word before it.
func (s *Scrubber) After(previous, word string) string {
	for _, x := range s.weak {
		if word == x.Value && previous != "" && strings.HasSuffix(strings.TrimRight(x.lead, ` ='"`), previous) {
			return "$" + x.Name
		}
	}
	return s.Text(word)
}

// Output scrubs what a program printed. There a whole line of NAME=value is a
// listing of the environment, however plain the value.
func (s *Scrubber) Output(text string) string {
	if strings.Contains(text, "=") {
		text = assignment.ReplaceAllStringFunc(text, func(line string) string {
			if m := assignment.FindStringSubmatch(line); s.listed[m[2]+"="+m[3]] {
				return m[1] + m[2] + "=$" + m[2]
			}
			return line
		})
	}
	return s.Text(text)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var spelledOut = regexp.MustCompile(`(\\[nrt]|(\\u00|\\x|%)[0-9A-Fa-f]{2})$`)

// endsInEscape reports whether text ends in an escape sequence, whose last letter
// starts no word.
func endsInEscape(text string) bool {
	at := strings.LastIndexByte(text, 0x1b)
	return (at >= 0 && ansi.Strip(text[at:]) == "") || spelledOut.MatchString(text)
}

func startsWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return !inWord(last) || endsInEscape(tail(before))
}

func isWord(before, after string) bool {
	next, _ := utf8.DecodeRuneInString(after)
	return startsWord(before) && !inWord(next)
}

var (
	// joinedBefore and joinedAfter match where a longer name or path goes on.
	joinedBefore = regexp.MustCompile(`[\pL\pN_~][./-]?$|\.$`)
	joinedAfter  = regexp.MustCompile(`^[.-]?[\pL\pN_]`)
	shortOption  = regexp.MustCompile(`(^|[\s'"])-\pL$`)
)

func startsName(before string) bool {
	before = tail(before)
	return !joinedBefore.MatchString(before) || shortOption.MatchString(before) || endsInEscape(before)
}

func endsName(after string) bool { return !joinedAfter.MatchString(head(after)) }

// isWhole reports whether a value stands alone, or starts a path.
func isWhole(before, after string) bool { return startsName(before) && endsName(after) }

var (
	userBefore = regexp.MustCompile(`(?i)((\b|-D)(user|user[ ._]?name|logname|login|owner)"?(=|: *)"?|\b[ug]id=\d+\(|(^|\s)~|(^|[\s"'=:])/(home|users)/)$`)
	// A module's version, as in test@v1.2.0, is no host.
	userAfter  = regexp.MustCompile(`^@([^v\P{L}]|v\D|\$)`)
	hostBefore = regexp.MustCompile(`(?i)(\b(host|host[ ._]?name|nodename|machine)"?(=|: *)"?|\w@|://)$`)
	// The output of uname -a starts with the system, the host and the release.
	systemBefore = regexp.MustCompile(`\b(Linux|Darwin) $`)
	releaseAfter = regexp.MustCompile(`^ \d+\.\d+\.\d+`)
)

func namesUser(before, after string) bool {
	return userBefore.MatchString(tail(before)) || userAfter.MatchString(head(after))
}

func namesHost(before, after string) bool {
	before, after = tail(before), head(after)
	return hostBefore.MatchString(before) || (systemBefore.MatchString(before) && releaseAfter.MatchString(after))
}

// context is how many bytes either side of a match the patterns look at.
const context = 24

func tail(s string) string { return s[max(0, len(s)-context):] }
func head(s string) string { return s[:min(len(s), context)] }
