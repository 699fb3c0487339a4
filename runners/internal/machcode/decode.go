package machcode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/process"
)

// ErrNoDecoder means that only the bytes of the code are known.
var ErrNoDecoder = errors.New("the JDK has no hsdis plugin, and there is no GNU objdump for this processor")

// machines holds objdump's names for processors.
var machines = map[string]string{"amd64": "i386:x86-64", "arm64": "aarch64"}

// objdumps lists where GNU objdump may be. macOS has LLVM's under that name,
// which cannot read bare bytes.
var objdumps = []string{"objdump", "gobjdump", "/opt/homebrew/opt/binutils/bin/objdump", "/usr/local/opt/binutils/bin/objdump"}

var decodedLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t(.*\S)`)

// decode gives m its instructions, with the JVM's comments on them.
func (m *Method) decode(ctx context.Context) (err error) {
	if len(m.bytes) > 0 {
		m.instructions, err = objdump(ctx, objdumps, runtime.GOARCH, m.start, m.bytes)
	}
	if err == nil {
		m.annotate()
	}
	return err
}

func objdump(ctx context.Context, programs []string, arch string, start uint64, code []byte) ([]instruction, error) {
	file, err := os.CreateTemp("", "perfnb-code-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(code)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	for _, program := range programs {
		out, err := process.Output(ctx, process.Command{Timeout: time.Minute, Args: []string{
			program, "-D", "-z", "-b", "binary", "-m", machines[arch], "--no-show-raw-insn", fmt.Sprintf("--adjust-vma=%#x", start), file.Name(),
		}})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if lines := decodedLine.FindAllStringSubmatch(string(out), -1); err == nil && lines != nil {
			return lists.Map(lines, func(match []string) instruction {
				address, _ := strconv.ParseUint(match[1], 16, 64)
				return instruction{address: address, text: match[2]}
			}), nil
		}
	}
	return nil, ErrNoDecoder
}

// at returns the index of the instruction that holds an address, or -1.
func (m *Method) at(address uint64) int {
	if !m.holds(address) {
		return -1
	}
	return sort.Search(len(m.instructions), func(i int) bool { return m.instructions[i].address > address }) - 1
}

var (
	bytecode   = regexp.MustCompile(`^\*(.*?)(?: \{.*)?$`)
	frame      = regexp.MustCompile(`^- (?:\(reexecute\) )?(\S+::\S+)@-?\d+(?: \(line (\d+)\))?`)
	relocation = regexp.MustCompile(`^\{(?:runtime_call (.+)|(poll)(?:_return)?)\}$`)
	call       = regexp.MustCompile(`^(callq?|blr?)\s`)
)

const uncommonTrap = "uncommon trap"

// annotate keeps two kinds of comment: the bytecode and the innermost method
// that an instruction came from, and the runtime's routine that it calls.
func (m *Method) annotate() {
	for i, c := range m.comments {
		if match := relocation.FindStringSubmatch(c.text); match != nil {
			target := strings.NewReplacer("UncommonTrapBlob", uncommonTrap, " (C2 runtime)", "").Replace(match[1])
			if match[2] != "" {
				target = "safepoint poll"
			}
			if in := m.subject(c.address, false); in != nil {
				in.target = target
			}
		}
		match := bytecode.FindStringSubmatch(c.text)
		if match == nil || i+1 == len(m.comments) {
			continue
		}
		if in, place := m.subject(c.address, true), frame.FindStringSubmatch(m.comments[i+1].text); in != nil && place != nil {
			if in.source = shortName(place[1]); place[2] != "" && !isJMHLoop(place[1]) {
				in.source += ":" + place[2]
			}
			// Other bytecodes say no more than the instruction does.
			if strings.Contains(match[1], " ") && match[1] != "synchronization entry" {
				in.source += " " + match[1]
			}
		}
	}
}

// subject returns the instruction that a comment is about. Without hsdis, the JVM
// says only that it starts, or for a bytecode ends, within four bytes. Where
// several do and none is a call, the result is nil.
func (m *Method) subject(address uint64, byEnd bool) *instruction {
	first := m.at(address)
	if first < 0 {
		return nil
	}
	if len(m.bytes) == 0 {
		return &m.instructions[first]
	}
	var found []*instruction
	for i := first; i < len(m.instructions) && m.instructions[i].address < address+4; i++ {
		in := &m.instructions[i]
		if (byEnd && m.at(address+4) != i) || (!byEnd && in.address >= address) {
			if call.MatchString(in.text) {
				return in
			}
			found = append(found, in)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}
