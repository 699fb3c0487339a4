package scrub

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// secretFile matches the paths at which keys and passwords are commonly kept.
var secretFile = regexp.MustCompile(`(?i)(^|[/._-])(secrets?|credentials?|creds|passwords?|passwd|api[_-]?keys?|token|cookies?|kubeconfig)($|[/._-])` +
	`|\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|env|tfvars|tfstate)$|(^|/)id_(rsa|dsa|ecdsa|ed25519)[^/]*$` +
	`|(^|/)\.(env|ssh|aws|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|htpasswd)($|[/.])`)

// SecretFile reports whether a path says that its file holds a secret.
func SecretFile(path string) bool { return secretFile.MatchString(filepath.ToSlash(path)) }

// secretTexts match lower-case text. Each starts with a literal, which makes the
// search of a large file quick.
var secretTexts = func() []*regexp.Regexp {
	const (
		is = `["']?[ \t]*(?:[:=>]|:=)[ \t]*`
		// A value that is read from elsewhere, such as $NAME or get(), is no secret.
		literal = `(?:["'][^"'$<{\n][^"'\n]{3,}["']|[^\s"'$<{(\[][^\s<(\[]{3,}[ \t]*(?:\r?\n|</|$))`
		// Programs have many a token and key, so these must also look random.
		random = `["']?[\w+/.~-]{8,}\d[\w+/.~-]{7,}`
	)
	texts := []string{`private key(?: block)?-----`, `://[^\s/:@]*:[^\s/@$]+@`, `bearer ` + random, `authorization["']?: *["']?basic \w`}
	for _, name := range strings.Fields(`password passwd passphrase secret secret_?key api[_-]?key access_?key private_?key`) {
		texts = append(texts, name+is+literal)
	}
	for _, name := range strings.Fields(`token auth -key-data`) {
		texts = append(texts, name+is+random)
	}
	return lists.Map(texts, regexp.MustCompile)
}()

// HoldsSecret reports whether a file's text seems to have a key or a password in it.
func HoldsSecret(data []byte) bool {
	lower := bytes.ToLower(data)
	return slices.ContainsFunc(secretTexts, func(pattern *regexp.Regexp) bool { return pattern.Match(lower) })
}
