package scrub

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

var (
	// vocabulary holds the keys whose values are perfnb's own words, not a user's.
	vocabulary = map[string]bool{
		"mark": true, "tone": true, "section": true, "estimator": true, "kind": true, "result": true,
		"verdict": true, "format": true, "language": true, "stopped": true, "started": true, "seed": true,
	}
	// factLabel matches a fact's name, and identityKey a key, whose value is the
	// host or the user. A bare "user" is no such key: it may be a parameter's.
	factLabel   = regexp.MustCompile(`(?i)^(host|user)([ ._]?name)?( \(.*\))?$`)
	identityKey = regexp.MustCompile(`(?i)^(host|user)[._]?name$`)
)

// JSON scrubs the strings of a JSON text and changes nothing else. It returns
// data itself if there is nothing to scrub.
func (s *Scrubber) JSON(data []byte) []byte {
	var out []byte
	var key, factName, previous string
	known := map[string]string{}
	done := 0
	for start, end := nextString(data, 0); start >= 0; start, end = nextString(data, end) {
		text := string(data[start+1 : end-1])
		if strings.Contains(text, `\`) && json.Unmarshal(data[start:end], &text) != nil {
			continue
		}
		clean, isKey := text, bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":"))
		switch {
		case isKey:
			// Keys are structure, unless they are paths.
			if key = text; strings.ContainsAny(text, `/\`) {
				clean = s.Text(text)
			}
		case vocabulary[key] && !strings.ContainsAny(text, `/\`):
		case key == "text" || key == "output":
			clean = s.Output(text)
		default:
			var ok bool
			if clean, ok = known[text]; !ok {
				clean = s.Text(text)
				known[text] = clean
			}
			if len(s.weak) > 0 && clean == text {
				clean = s.After(previous, text)
			}
			if key == "name" {
				factName = text
			} else if key == "value" && factLabel.MatchString(factName) {
				clean = s.labelled(factName, clean)
			} else if identityKey.MatchString(key) {
				clean = s.labelled(key, clean)
			}
		}
		if previous = text; clean != text {
			quoted, _ := json.Marshal(clean) // a string always has an encoding
			out, done = append(append(out, data[done:start]...), quoted...), end
		}
	}
	if done == 0 {
		return data
	}
	return append(out, data[done:]...)
}

// Strings returns the distinct strings of a JSON text, for [Identity.Learn]. A value
// that has a flag or a key before it is also given with that.
func Strings(data []byte) (texts []string) {
	seen, previous, afterKey := map[string]bool{}, "", false
	add := func(text string) {
		if !seen[text] {
			seen[text], texts = true, append(texts, text)
		}
	}
	for start, end := nextString(data, 0); start >= 0; start, end = nextString(data, end) {
		text := string(data[start+1 : end-1])
		if strings.Contains(text, `\`) && json.Unmarshal(data[start:end], &text) != nil {
			continue
		}
		isKey := bytes.HasPrefix(bytes.TrimLeft(data[end:], " \t\r\n"), []byte(":"))
		if add(text); !isKey && len(previous) < 64 && !strings.ContainsAny(text, "'\n") {
			if afterKey && len(text) < 256 {
				add(previous + "='" + text + "'")
			} else if strings.HasPrefix(previous, "-") {
				add(previous + " '" + text + "'")
			}
		}
		previous, afterKey = text, isKey
	}
	return texts
}

// labelled scrubs a value whose label starts with "host" or "user".
func (s *Scrubber) labelled(label, value string) string {
	prefix := label[:len("host")] + ": "
	clean, ok := strings.CutPrefix(s.Text(prefix+value), prefix)
	if !ok {
		return value
	}
	return clean
}

// nextString finds the next string literal, with its quotes, or returns -1.
func nextString(data []byte, from int) (start, end int) {
	if start = bytes.IndexByte(data[from:], '"'); start < 0 {
		return -1, -1
	}
	start += from
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return start, i + 1
		}
	}
	return -1, -1
}
