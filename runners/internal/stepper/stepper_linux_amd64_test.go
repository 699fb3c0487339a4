package stepper

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

// A turn is the first move, ten times the inner loop's two instructions, and the jump.
const loop = `int main(void) { __asm__("1: mov $10, %ecx\n 2: dec %ecx\n jnz 2b\n jmp 1b"); }`

func TestALoopWithAnInnerLoopIsCountedExactly(t *testing.T) {
	testenv.Need(t, "cc")
	program := filepath.Join(t.TempDir(), "loop")
	if err := os.WriteFile(program+".c", []byte(loop), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "cc", "-o", program, program+".c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), program)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 2 { // it runs on after the first
		if n, err := Count(cmd.Process.Pid); n != 1+10*2+1 {
			t.Errorf("got %d instructions: %v", n, err)
		}
	}
}

func TestAPathThatVariesHasNoPeriod(t *testing.T) {
	if n := period([]uint64{1, 2, 1, 2, 1, 3, 1, 2, 1, 2, 1, 2}); n != 0 {
		t.Errorf("got %d", n)
	}
}
