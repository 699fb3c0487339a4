package symbols

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A type's descriptor ends with its methods. Each has four offsets of 4 bytes: of its name, and
// three of the kind R_METHODOFF. Their count follows the offset of the type's package.
const methodSize, methodReferences = 16, 4

// privateName returns the unexported name that a symbol holds, after its flags and its length. It is empty for any other symbol.
func (t *Table) privateName(symbol string) string {
	const exported = 1
	all := t.byName[symbol]
	if !strings.HasPrefix(symbol, "type:.namedata.") || all == nil || len(all[0].data) == 0 || all[0].data[0]&exported != 0 {
		return ""
	}
	length, width := binary.Uvarint(all[0].data[1:])
	rest := all[0].data[1+max(width, 0):]
	return string(rest[:min(length, uint64(len(rest)))])
}

// dropPrivateMethods takes out of the types' descriptors the unexported methods that no interface
// has. No running program can find those, so adding one leaves the type's users as they were.
func (t *Table) dropPrivateMethods() {
	var types []*symbol
	inInterface := map[string]bool{"": true}
	for name, all := range t.byName {
		if !strings.HasPrefix(name, "type:") {
			continue
		}
		for _, s := range all {
			types = append(types, s)
			for _, r := range s.references[:s.firstMethod()] {
				if r.kind == "R_ADDROFF" {
					inInterface[t.privateName(r.name)] = true
				}
			}
		}
	}
	for _, s := range types {
		s.dropMethods(func(name string) bool { return !inInterface[t.privateName(name)] })
	}
}

// firstMethod returns the index of the reference to the first method's name, or else their number.
func (s *symbol) firstMethod() int {
	if at := slices.IndexFunc(s.references, func(r reference) bool { return r.kind == "R_METHODOFF" }); at > 0 {
		return at - 1
	}
	return len(s.references)
}

// dropMethods leaves a descriptor of another form as it is.
func (s *symbol) dropMethods(unwanted func(name string) bool) {
	first := s.firstMethod()
	own, methods := s.references[:first:first], s.references[first:]
	pkg := slices.IndexFunc(own, func(r reference) bool { return r.kind == "R_ADDROFF" && strings.HasPrefix(r.name, "type:.importpath.") })
	if len(methods) == 0 || pkg < 0 || len(methods)%methodReferences != 0 {
		return
	}
	start, count := methods[0].offset, own[pkg].offset+4
	if start+len(methods)/methodReferences*methodSize != s.size || count+2 > min(start, len(s.data)) {
		return
	}
	for method := range slices.Chunk(methods, methodReferences) {
		if !unwanted(method[0].name) {
			for _, r := range method {
				r.offset = 0 // their order is enough
				own = append(own, r)
			}
		}
	}
	clear(s.data[count : count+2])
	s.data, s.size, s.references = s.data[:min(start, len(s.data))], start, own
}
