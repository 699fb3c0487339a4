package scrub

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// Identity is what must not be published.
type Identity struct {
	Hosts, Users, Homes []string
	// Environment maps variables to their values.
	Environment map[string]string
	// Secrets maps further secret values to the names of their variables.
	Secrets map[string]string
	// Aliases maps names that were made from private details to others.
	Aliases map[string]string
	// Lines holds the entries NAME=value of .env files, as their lines write them.
	Lines []string

	credentials []credential
}

// listed returns the variables whose lines give a listing away.
func (id Identity) listed() map[string]bool {
	lines := map[string]bool{}
	for name, value := range id.Environment {
		lines[name+"="+value] = true
	}
	for _, line := range id.Lines {
		lines[line] = true
	}
	return lines
}

// Guessable reports whether a text holds a secret that is short enough to be found by
// trying guesses against the text's hash.
func (id Identity) Guessable(text string) bool {
	return slices.ContainsFunc(id.secretsIn(text), func(value string) bool { return len(value) < 20 })
}

// UnlessSecret returns a text from which to make a name, or "" if it holds a secret. In a
// name, lower-cased and cut short, neither these rules nor a CI service's would know it.
func UnlessSecret(text string) string {
	id := Here()
	id.Learn([]string{text}, nil)
	if id.LearnBare(text, nil); len(id.secretsIn(text)) > 0 {
		return ""
	}
	return text
}

func (id Identity) secretsIn(text string) []string {
	values := slices.Collect(maps.Keys(id.Secrets))
	for name, value := range id.Environment {
		if Secret(name) && id.telling(name, value) {
			values = append(values, value)
		}
	}
	for _, x := range id.credentials {
		values = append(values, x.Value)
	}
	return lists.Filter(values, func(value string) bool { return value != "" && strings.Contains(text, value) })
}

// ReadEnvFiles adds the variables of the .env files in a folder and the two levels below
// it, which a program may load and print, and returns the files' texts.
func (id *Identity) ReadEnvFiles(dir string) (texts []string) {
	folder := os.DirFS(cmp.Or(dir, "."))
	var names []string
	for _, pattern := range []string{"*.env*", "*/*.env*", "*/*/*.env*"} {
		found, _ := fs.Glob(folder, pattern) // What cannot be read here was not printed.
		names = append(names, found...)
	}
	for _, name := range names {
		if !envFile.MatchString(filepath.Base(name)) || envExample.MatchString(filepath.Base(name)) || strings.Contains(name, "node_modules/") {
			continue
		}
		if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
			continue
		}
		data, _ := fs.ReadFile(folder, name)
		texts = append(texts, string(data))
		for _, line := range assignment.FindAllStringSubmatch(string(data), -1) {
			id.Lines = append(id.Lines, line[2]+"="+line[3])
		}
	}
	return texts
}

// Here returns the identity of this process, from every source that has one.
func Here() Identity {
	id := Identity{
		Hosts:       []string{os.Getenv("HOSTNAME")},
		Users:       []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("SUDO_USER")},
		Homes:       []string{os.Getenv("HOME")},
		Environment: map[string]string{},
		Secrets:     map[string]string{},
	}
	if host, err := os.Hostname(); err == nil {
		id.Hosts = append(id.Hosts, host)
	}
	if account, err := user.Current(); err == nil {
		id.Users, id.Homes = append(id.Users, account.Username), append(id.Homes, account.HomeDir)
	}
	for _, home := range id.Homes {
		if resolved, err := filepath.EvalSymlinks(home); err == nil {
			id.Homes = append(id.Homes, resolved)
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		id.Environment[name] = value
	}
	return id
}

var (
	envFile    = regexp.MustCompile(`^\.env(\.|$)|\.env$`)
	envExample = regexp.MustCompile(`example|sample|template|dist`)
	secretName = regexp.MustCompile(`(?i)(SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY)(_|$)|(TOKEN|COOKIE|_KEY|_KEY_ID|_PASS|_PWD?|_AUTH|_PAT)(_\d+)?$`)
	// publicName matches variables that describe the terminal, that other rules
	// cover, or whose values a report exists to state: versions and commits.
	publicName = regexp.MustCompile(`^(_|PWD|OLDPWD|HOME|USER|LOGNAME|HOSTNAME|TERM|COLORTERM|LANG|LANGUAGE|LC_\w+|TZ|GOTOOLCHAIN|` +
		`(\w+_)?(VERSION|SHA1?|COMMIT|REVISION|REF|REF_NAME|BRANCH|TAG))$`)
	plainValue = regexp.MustCompile(`^(\pL{1,12}|[0-9.,:+-]+|/(usr|s?bin|lib)(/[^:\s]*)?)$`)
)

// Secret reports whether a variable's name says that it holds a secret.
func Secret(name string) bool { return secretName.MatchString(name) }

// telling reports whether a variable's value, met in a text, must have come from
// that variable. A short value, a word or a number may be there by chance.
func (id Identity) telling(name, value string) bool {
	if Secret(name) {
		return len(value) >= 6 && !slices.Contains(ordinary, strings.ToLower(value))
	}
	underHome := slices.ContainsFunc(id.Homes, func(home string) bool {
		return len(home) > 1 && strings.HasPrefix(value+"/", strings.TrimRight(home, "/")+"/") && !strings.Contains(value, ":")
	})
	return len(value) >= 8 && !underHome && !publicName.MatchString(name) && !plainValue.MatchString(value)
}

// ordinary lists common names of accounts and hosts, and passwords, that identify
// nobody, and that reports use as words.
var ordinary = strings.Fields(`
	admin agent alpine analysis arch base bench benchmark build builder cache check claim client cloud code codespace
	compute container control core data debian default demo desktop developer docker enabled disabled example fedora guard guest head heap
	home host java jenkins jovyan jupyter kernel laptop linux local localhost machine main mark master mean metric
	nobody node notebook perf perfnb process profile python quick report result root round runner runtime sample sandbox server
	service shell standard system test tester testing time ubuntu user vagrant vscode will work worker workspace workstation
	changed faster inconclusive mariadb password postgres processes refuted secret slower`)
