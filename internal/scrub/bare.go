package scrub

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	bareWord = regexp.MustCompile(`^[\w+/-]{20,}=*$`)
	// commonHash has the length of a commit's name or of a SHA-256.
	commonHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// alikeRun matches what a name or a number is made of.
	alikeRun = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
)

// LearnBare is like [Identity.Learn], for the words of commands and code that nothing marks
// as keys but their being long and random.
func (id *Identity) LearnBare(typed string, public func(value string) bool) {
	var found []credential
	for word := range strings.FieldsFuncSeq(typed, func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'`,;|&()<>", c) }) {
		if _, value, _ := strings.Cut(word, "="); strings.Trim(value, "=") != "" {
			word = value
		}
		known := slices.ContainsFunc(id.credentials, func(x credential) bool { return strings.Contains(word, x.Value) && !weak(x.Value) })
		if !known && isRandomWord(word) {
			if _, notFile := os.Lstat(word); notFile != nil {
				found = append(found, credential{Name: "secret", Value: word, doubtful: true})
			}
		}
	}
	id.add(found, public)
}

// isRandomWord tells a key from a name by how often it changes between letters, capitals and
// digits: at about every other character, against every fourth or fifth.
func isRandomWord(word string) bool {
	if !bareWord.MatchString(word) || commonHash.MatchString(word) || word[0] == '/' || word[0] == '-' || !strings.ContainsAny(word, "0123456789") {
		return false
	}
	parts := strings.FieldsFunc(word, func(c rune) bool { return !isPlain(c) })
	return slices.ContainsFunc(parts, func(part string) bool { return len(part) >= 12 }) &&
		10*len(alikeRun.FindAllString(word, -1)) >= 3*len(word)
}

// Log scrubs a text that comes in parts, each of whole lines.
type Log struct{ id Identity }

// NewLog returns the log of a command with these arguments.
func NewLog(args ...string) *Log {
	l := &Log{Here()}
	l.id.Learn(append(l.id.ReadEnvFiles(""), append(args, strings.Join(args, " "))...), nil)
	l.id.LearnBare(strings.Join(args, " "), nil)
	return l
}

// Scrub scrubs the next part, also of the credentials that earlier ones showed.
func (l *Log) Scrub(lines string) string {
	l.id.Learn([]string{lines}, nil)
	return New(l.id, nil).Output(lines)
}
