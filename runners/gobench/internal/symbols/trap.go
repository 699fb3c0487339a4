package symbols

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"slices"
	"strings"
)

// illegal holds an instruction that each kind of processor refuses.
var illegal = map[elf.Machine][]byte{elf.EM_X86_64: {0x0f, 0x0b}, elf.EM_AARCH64: {0, 0, 0, 0}}

// Program is a linked program.
type Program struct {
	// Globals is the size of the variables that each collection scans.
	Globals int64

	data []byte
	trap []byte
	// entries holds where each function starts in the file.
	entries map[string][]uint64
}

// linkedName returns a function's name as both the compiler and the linker can be made to spell it.
func linkedName(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(name, ".abi0"), ".abiinternal"), "·", ".")
}

// Open reads a program, which must have its symbols.
func Open(path string) (*Program, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	all, err := file.Symbols()
	if err != nil {
		return nil, errors.New("the program has no symbols")
	}
	p := &Program{data: data, trap: illegal[file.Machine], entries: map[string][]uint64{}}
	for _, s := range all {
		if name := linkedName(s.Name); elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && int(s.Section) < len(file.Sections) {
			section := file.Sections[s.Section]
			p.entries[name] = append(p.entries[name], section.Offset+s.Value-section.Addr)
		}
	}
	for _, name := range []string{".data", ".bss"} {
		if section := file.Section(name); section != nil {
			p.Globals += int64(section.Size)
		}
	}
	if p.trap == nil {
		return nil, errors.New("this kind of processor is not known")
	}
	if p.entries["plugin.Open"] != nil || p.entries["plugin.open"] != nil {
		return nil, errors.New("the linker renames the functions of a program that loads plugins")
	}
	return p, nil
}

// Trap writes a copy with an illegal instruction at the start of some functions, and of those that
// another program lacks, as when only this one uses a table and so has to fill it.
func (p *Program) Trap(to string, functions map[string]bool, other *Program) error {
	changed, data := map[string]bool{}, slices.Clone(p.data)
	for name := range functions {
		changed[linkedName(name)] = true
	}
	for name, entries := range p.entries {
		if changed[name] || other.entries[name] == nil {
			for _, at := range entries {
				copy(data[at:], p.trap)
			}
		}
	}
	return os.WriteFile(to, data, 0o700)
}
