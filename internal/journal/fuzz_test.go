package journal

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzRead checks that a damaged attempt gives an error, or rounds that end within its log.
func FuzzRead(f *testing.F) {
	f.Add(`{"version":1,"design":{"stopped":"settled"},"arms":[{"name":"a"}],"rows":[{"name":"r"}]}`,
		`{"row":0,"processes":[{"arm":"a","round":1,"readings":[{"metric":{"name":"t","primary":true},"values":[1],"counts":[2]}]}]}`+"\n\x00")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, header, rounds string) {
		for name, text := range map[string]string{headerFile: header, roundsFile: rounds} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if a, err := Read(dir); err == nil && a.intact > int64(len(rounds)) {
			t.Errorf("%d of %d bytes are intact", a.intact, len(rounds))
		}
	})
}
