package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name gives the same subject the same name each time, so that its attempts are
// counted, and different subjects different names.
func Name(title string, h Harness) string {
	const maxSlug = 32
	// Paths would put the user's name into the store and the report.
	words := strings.Fields(strings.ToLower(title))
	for i, word := range words {
		words[i] = word[strings.LastIndex(word, "/")+1:]
	}
	slug := notInName.ReplaceAllString(strings.Join(words, " "), "-")
	slug = strings.Trim(slug[:min(len(slug), maxSlug)], "-")
	value, _ := json.Marshal(map[string]Harness{"harness": h}) // Running it reports what cannot be written.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", Identity(value, Subject)))
	return fmt.Sprintf("%s-%x", cmp.Or(slug, "experiment"), sum[:3])
}
