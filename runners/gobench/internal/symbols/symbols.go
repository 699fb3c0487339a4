// Package symbols finds the functions that differ between two builds of a Go program, and makes a
// copy of a program that crashes if it enters one.
//
// It compares what the compiler made, so it sees what an edit does to other functions through
// inlining, escape analysis, constants and the layout of types.
package symbols

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Table holds the symbols of some packages. A name can have several, as for two calling conventions.
type Table struct {
	byName   map[string][]*symbol
	packages map[string]bool
}

type symbol struct {
	function   bool
	attributes string
	size       int
	data       []byte
	references []reference
	digest     string
}

// reference is a relocation: a place in a symbol's data that the linker fills in from another's address.
type reference struct {
	offset                   int
	size, kind, name, addend string
}

var (
	header     = regexp.MustCompile(`^(.*) (S[A-Z]+) ((?:[a-z]+ )*)size=(\d+)(.*)$`)
	relocation = regexp.MustCompile(`^\trel (\d+)\+(\d+) t=(\S+) (.*)\+(\S+)$`)
	// numbered matches data whose name changes when the compiler has met more of its kind.
	numbered = regexp.MustCompile(`(\.\.(stmp_|gobytes\.|typeAssert\.|interfaceSwitch\.)|^type:\.namedata\..*\.)\d+$`)
)

// Read reads what the go command prints under -gcflags=-S, and passes over some symbols.
func Read(listing io.Reader, skip ...string) (*Table, error) {
	t := &Table{byName: map[string][]*symbol{}, packages: map[string]bool{}}
	lines, current := bufio.NewScanner(listing), &symbol{}
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		line := lines.Text()
		if pkg, ok := strings.CutPrefix(line, "# "); ok {
			t.packages[pkg] = true
		} else if strings.HasPrefix(line, "\t") {
			if !current.add(line) {
				return nil, fmt.Errorf("unknown line: %s", line)
			}
		} else if m := header.FindStringSubmatch(line); m != nil {
			size, _ := strconv.Atoi(m[4])
			current = &symbol{function: strings.HasPrefix(m[2], "STEXT"), attributes: m[2] + m[3] + m[5], size: size}
			if m[1] != "" && !slices.Contains(skip, m[1]) && !strings.HasPrefix(m[2], "SDWARF") {
				t.byName[m[1]] = append(t.byName[m[1]], current)
			}
		} else if !strings.HasPrefix(line, "go: ") {
			return nil, fmt.Errorf("unknown line: %s", line)
		}
	}
	t.dropPrivateMethods()
	return t, lines.Err()
}

// add takes in a line of bytes or a relocation, and passes over an instruction's text, which has its line number.
func (s *symbol) add(line string) (known bool) {
	if strings.HasPrefix(line, "\t0x") {
		const columns = 16 * 3
		_, rest, _ := strings.Cut(line, " ")
		if len(rest) < columns || rest[2] != ' ' {
			return strings.Contains(rest, " (")
		}
		var err error
		s.data, err = hex.AppendDecode(s.data, []byte(strings.ReplaceAll(rest[:columns], " ", "")))
		return err == nil
	}
	m := relocation.FindStringSubmatch(line)
	if m != nil {
		offset, _ := strconv.Atoi(m[1])
		s.references = append(s.references, reference{offset, m[2], m[3], m[4], m[5]})
	}
	return m != nil
}

// Lists reports whether a package was in the listing, by the name that `go list -test` gives it.
func (t *Table) Lists(pkg string) bool { return t.packages[pkg] }

func (t *Table) isNumbered(name string) bool {
	return t.byName[name] != nil && strings.TrimRight(name, "0123456789") != name && numbered.MatchString(name)
}

// describe returns a text that is the same for the same symbols.
func (t *Table) describe(name string) string {
	var digests []string
	for _, s := range t.byName[name] {
		if s.digest == "" {
			s.digest = name // in case it refers to itself
			sum := sha256.New()
			fmt.Fprintln(sum, s.attributes, s.size, len(s.data))
			if sum.Write(s.data); s.size > len(s.data) && strings.Contains(name, "..gobytes.") {
				fmt.Fprintf(sum, "%p", s) // the bytes of an embedded file are not listed, so it is like no other
			}
			for _, r := range s.references {
				if t.isNumbered(r.name) {
					r.name = t.describe(r.name)
				}
				fmt.Fprintln(sum, r)
			}
			s.digest = string(sum.Sum(nil))
		}
		digests = append(digests, s.digest)
	}
	slices.Sort(digests)
	return strings.Join(slices.Compact(digests), "")
}

// Changed returns the functions whose code differs, that only one table has, or that refer to such
// data, directly or through other data. It reports false if packages may start in another order.
func Changed(a, b *Table) (functions map[string]bool, ok bool) {
	functions = map[string]bool{}
	return functions, a.addChanged(b, functions) && b.addChanged(a, functions)
}

func (t *Table) addChanged(other *Table, functions map[string]bool) (ok bool) {
	users, seen := map[string][]string{}, map[string]bool{}
	var pending []string
	for name, all := range t.byName {
		for _, s := range all {
			for _, r := range s.references {
				users[r.name] = append(users[r.name], name)
			}
		}
		if !t.isNumbered(name) && t.describe(name) != other.describe(name) {
			pending = append(pending, name)
		}
	}
	for len(pending) > 0 {
		name := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[name] {
			continue
		}
		switch seen[name] = true; {
		case strings.HasSuffix(name, "..inittask"):
			return false
		case t.byName[name][0].function:
			functions[name] = true
		default:
			pending = append(pending, users[name]...)
		}
	}
	return true
}
