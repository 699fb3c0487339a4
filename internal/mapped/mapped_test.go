package mapped

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileThatShrinksIsAnErrorAndNotACrash(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "data"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(make([]byte, 1<<18)); err != nil {
		t.Fatal(err)
	}
	zeros := func(data []byte) (int, error) { return bytes.Count(data, []byte{0}), nil }
	if n, err := Parse(file, zeros); n != 1<<18 || err != nil {
		t.Errorf("read %d bytes: %v", n, err)
	}
	_, err = Parse(file, func(data []byte) (int, error) {
		if err := file.Truncate(1); err != nil {
			return 0, err
		}
		return zeros(data)
	})
	if err == nil || !strings.Contains(err.Error(), "shrank") {
		t.Errorf("error %v", err)
	}
}
