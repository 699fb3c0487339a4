package symbols

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"strings"
)

// illegal holds an instruction that each kind of processor refuses.
var illegal = map[elf.Machine][]byte{elf.EM_X86_64: {0x0f, 0x0b}, elf.EM_AARCH64: {0, 0, 0, 0}}

// linkedName returns a function's name as both the compiler and the linker can be made to spell it.
func linkedName(name string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(name, ".abi0"), ".abiinternal"), "·", ".")
}

// Trap copies a program, with an illegal instruction at the start of some functions. Those that
// the linker dropped are passed over. It returns the size of the variables that each collection scans.
func Trap(program, to string, functions map[string]bool) (globals int64, err error) {
	data, err := os.ReadFile(program)
	if err != nil {
		return 0, err
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	all, err := file.Symbols()
	if err != nil {
		return 0, err
	}
	if illegal[file.Machine] == nil {
		return 0, errors.New("this kind of processor is not known")
	}
	wanted := map[string]bool{}
	for name := range functions {
		wanted[linkedName(name)] = true
	}
	for _, s := range all {
		if s.Name == "plugin.Open" || s.Name == "plugin.open" {
			return 0, errors.New("the linker renames the functions of a program that loads plugins")
		}
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && wanted[linkedName(s.Name)] && int(s.Section) < len(file.Sections) {
			section := file.Sections[s.Section]
			copy(data[section.Offset+s.Value-section.Addr:], illegal[file.Machine])
		}
	}
	for _, name := range []string{".data", ".bss"} {
		if section := file.Section(name); section != nil {
			globals += int64(section.Size)
		}
	}
	return globals, os.WriteFile(to, data, 0o700)
}
