package gctrace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADumpIsUnpackedOnlyUpToALimit(t *testing.T) {
	usual := maxUnpacked
	t.Cleanup(func() { maxUnpacked = usual })
	maxUnpacked = 1 << 20
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, "{", strings.Repeat(" ", 4<<20))
	path := filepath.Join(t.TempDir(), "big.gz")
	if w.Close() != nil || os.WriteFile(path, packed.Bytes(), 0o600) != nil {
		t.Fatal("cannot write", path)
	}
	if _, err := readGraph(t.Context(), path); !strings.Contains(fmt.Sprint(err), "big.gz: it unpacks to over 1 MiB") {
		t.Errorf("got %v", err)
	}
}
