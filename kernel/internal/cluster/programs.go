package cluster

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
)

// Programs returns the hashes of the user's programs, jars and scripts that an experiment names.
// Outside git nothing can stand in for them, so a job can only notice that they have changed.
func Programs(experiment json.RawMessage) map[string]string {
	hashes := map[string]string{}
	for _, fact := range spec.Identity(experiment, spec.Subject) {
		for _, word := range strings.FieldsFunc(fact.Value, func(c rune) bool { return strings.ContainsRune(" \t\n'\";|&()<>", c) }) {
			info, err := os.Stat(word)
			if err == nil && info.Mode().IsRegular() && !filekind.IsSystem(word) && (info.Mode()&0o111 != 0 || filekind.HasCodeName(word) || strings.HasSuffix(word, ".jar")) {
				hashes[word] = bundle.HashFile(word)
			}
		}
	}
	return hashes
}
