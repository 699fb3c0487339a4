package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"unicode/utf8"

	"github.com/perfnb/perfnb/internal/charset"
)

func TestLargeInputIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, nil); !errors.Is(err, errTooLarge) {
		t.Errorf("a large file gives %v", err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(make([]byte, 1<<20)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	if _, err := readAll(&packed, packed.Len(), 1<<16); !errors.Is(err, errTooLarge) {
		t.Errorf("a file that expands past the limit gives %v", err)
	}
}

func TestStep(t *testing.T) {
	for number, want := range map[string]float64{"12": 1, "1.50": 0.01, "1.5e3": 100, "2E-3": 0.001, "0,250": 0.001} {
		if _, got, ok := Decimal(number); !ok || got != want {
			t.Errorf("%s has the step %v, want %v", number, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a\r\nb\rc", "\xff\xfea\x00", "\x00a\x00b", "1 \xb1 2 ≈", "[info] \x1b[0mx"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		original := bytes.Clone(data)
		text := charset.Decode(data)
		if !utf8.Valid(text) || bytes.Contains(text, []byte("\r")) || !bytes.Equal(data, original) {
			t.Fatalf("%q became %q", original, text)
		}
		for number, line := range Lines(text) {
			if bytes.Contains(line, []byte("\n")) {
				t.Fatalf("line %d is %q", number, line)
			}
		}
	})
}

func TestALongStreamTakesMemoryOnlyIfItFits(t *testing.T) {
	// A gzip file may hold many members.
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	piece := bytes.Repeat([]byte("0123456\n"), 1<<17)
	if _, err := w.Write(piece); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	if data, err := Read(Stdin, bytes.NewReader(bytes.Repeat(member.Bytes(), 20))); err != nil || !bytes.Equal(data, bytes.Repeat(piece, 20)) {
		t.Errorf("20 MiB came as %d bytes, %v", len(data), err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readAll(bytes.NewReader(bytes.Repeat(member.Bytes(), 200)), 0, 128<<20)
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; !errors.Is(err, errTooLarge) || used > 64 {
		t.Errorf("refusing 200 MiB took %d MiB, and gave %v", used, err)
	}
}
