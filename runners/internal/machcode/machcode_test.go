package machcode

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/internal/testenv"
)

// The logs are written by hand in HotSpot's layout.
const (
	bytesLog = `Compiled method (c2)     274   12       4       demo.Sum::add (10 bytes)
 main code      [0x00007f0000001000,0x00007f000000100c] = 12
[MachCode]
  0x00007f0000001000: ;*getfield total {reexecute=0 rethrow=0 return_oop=0}
                      ; - demo.Sum::add@1 (line 7)
  0x00007f0000001000: 8b46 0c48 | 83c1 2075 | fac3 f4f4 
[Stub Code]
  0x00007f000000100c: f4f4 f4f4 
[/MachCode]
Compiled method (c2)     275   13       4       demo.Sum::cutShort (10 bytes)
 main code      [0x00007f0000002000,0x00007f0000002004] = 4
[MachCode]
  0x00007f0000002000: 8b46`

	hsdisLog = `Compiled method (c2) 425   13 %     4       demo.Sum::&lt;init&gt; @ 2 (10 bytes)
 main code      [0x0000ffff00001000,0x0000ffff00001014] = 20
[Disassembly]
  0x0000ffff00001000:   ldr	w10, [x1, #12]              ;*getfield total {reexecute=0 rethrow=0 return_oop=0}
                                                            ; - demo.Sum::add@1 (line 7)
  0x0000ffff00001004:   subs	x2, x2, #0x8
  0x0000ffff00001008:   b.gt	0x0000ffff00001004
  0x0000ffff0000100c:   bl	0x0000ffff00000100          ; ImmutableOopMap {}
                                                            ;   {runtime_call UncommonTrapBlob}
  0x0000ffff00001010:   ret
[/Disassembly]
`
)

func checkListing(t *testing.T, log string, samples []uint64, want string, marked ...int) {
	t.Helper()
	methods := Parse(log)
	pane, err := List(t.Context(), methods, samples, methods)
	if diff := cmp.Diff(want, pane.Text); err != nil || diff != "" || !slices.Equal(pane.Marked, marked) {
		t.Errorf("%v, with the marks %v:\n%s", err, pane.Marked, diff)
	}
}

func TestBytesAreDecodedAndSamplesCounted(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the bytes are x86-64, for GNU objdump")
	}
	testenv.Need(t, "objdump")
	checkListing(t, bytesLog, []uint64{0x7f0000001003, 0x7f0000001003, 0x7f0000001007, 0x400000}, `; Sum.add
; C2, 6 instructions, 75.0% of samples
        0: mov 0xc(%rsi),%eax  ; Sum.add:7 getfield total
50.0%   3: add $0x20,%rcx
25.0%   7: jne 3
      ⋮ 3 instructions left out, 0.0% of samples

; Of 4 samples, 0.0% fell in other C2 code,
; and 25.0% in stubs, the JVM and colder tiers.`, 4, 5)
}

func TestHsdisOutputNeedsNoObjdumpNorSamples(t *testing.T) {
	t.Setenv("PATH", "")
	checkListing(t, hsdisLog, nil, `; Sum.<init>
; C2, on-stack replacement, 5 instructions
  0: ldr w10, [x1, #12]  ; Sum.add:7 getfield total
  4: subs x2, x2, #0x8
  8: b.gt 4
  c: bl 0x0000ffff00000100  ; uncommon trap
⋮ 1 instruction left out`)
}

func TestSamplesBelongToTheLastCodeAtTheirAddress(t *testing.T) {
	methods := Parse(hsdisLog + strings.ReplaceAll(hsdisLog, "&lt;init&gt;", "later"))
	pane, err := List(t.Context(), methods, []uint64{0xffff00001004}, nil)
	if err != nil || !strings.HasPrefix(pane.Text, "; Sum.later") || strings.Contains(pane.Text, "init") {
		t.Errorf("got %v:\n%s", err, pane.Text)
	}
}

func TestAMissingObjdumpIsNamed(t *testing.T) {
	if _, err := objdump(t.Context(), []string{"no-such-objdump"}, "amd64", 0, []byte{0xc3}); !errors.Is(err, ErrNoDecoder) {
		t.Errorf("got %v", err)
	}
}
