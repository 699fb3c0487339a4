package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Scope is a sense in which two experiments are the same. Each includes those before it.
type Scope int

const (
	// Subject is what is measured. Experiments of one subject share a default name,
	// and so count as attempts at one question.
	Subject Scope = iota
	// Method adds how it is measured. Hosts must agree on it to be merged.
	Method
	// Attempt adds one host's own choices. Rounds may be added only if these are unchanged.
	Attempt
	// question is what is asked of the rounds, or when they stop. It may change freely.
	question
)

// scopes places the value's keys. Any other belongs to the method, so that a new
// setting keeps unlike runs apart without being listed.
var scopes = map[string]Scope{
	"harness": Subject,
	"seed":    Attempt, "pin": Attempt,
	"version": question, "name": question, "title": question, "hypotheses": question, "margin": question,
	"alpha": question, "exploratory": question, "exclude": question, "budget": question, "precision": question,
}

var (
	firstKey     = regexp.MustCompile(`^\w*`)
	absolutePath = regexp.MustCompile(`^~?/\S+$`)
)

// Identity lists what must be equal for two values to be the same experiment. Between
// hosts a path counts by its last name, since its place may differ and the
// file's contents are among the artifacts.
func Identity(value json.RawMessage, scope Scope) (facts []measure.Fact) {
	walk(value, func(name string, inHarness bool, leaf any) any {
		own, listed := scopes[firstKey.FindString(name)]
		if !listed {
			own = Method
		}
		text := fmt.Sprint(leaf)
		if scope == Method && absolutePath.MatchString(text) {
			text = path.Base(text)
		}
		if own <= scope && (!inHarness || !strings.HasSuffix(name, ".timeout")) {
			facts = append(facts, measure.Fact{Name: name, Value: text})
		}
		return leaf
	})
	return facts
}

// Methods returns the identities by which two runs are held to each other. A
// harness counts only if both recorded it.
func Methods(a, b *measure.Design) (first, second []measure.Fact) {
	first, second = Identity(valueOf(a), Method), Identity(valueOf(b), Method)
	if !slices.ContainsFunc(first, OfHarness) || !slices.ContainsFunc(second, OfHarness) {
		return slices.DeleteFunc(first, OfHarness), slices.DeleteFunc(second, OfHarness)
	}
	return first, second
}

// OfHarness reports whether a fact of an identity is a setting of the harness.
func OfHarness(fact measure.Fact) bool { return strings.HasPrefix(fact.Name, "harness.") }

// ArmsDiffer reports whether a harness gives its arms settings of their own,
// other than their names and folders.
func ArmsDiffer(h Harness) bool {
	value, _ := json.Marshal(h) // What cannot be written has no known arms.
	var first, others []string
	walk(value, func(name string, _ bool, leaf any) any {
		if arm := armSetting.FindStringSubmatch(name); arm != nil && arm[2] != "name" && arm[2] != "dir" {
			list := &others
			if arm[1] == "0" {
				list = &first
			}
			*list = append(*list, fmt.Sprint(arm[2], "=", leaf))
		}
		return leaf
	})
	return !slices.Equal(first, others)
}

var armSetting = regexp.MustCompile(`\barms\[(\d+)\]\.(.*)`)

// Arms says what each arm ran, apart from what its commit happened to be called.
func Arms(set *measure.Set) (facts []measure.Fact) {
	labels := Revisions(set).Labels
	for i, arm := range set.Arms {
		if i < len(labels) {
			arm.Detail = strings.TrimPrefix(strings.TrimPrefix(arm.Detail, labels[i]), ", ")
		}
		facts = append(facts, measure.Fact{Name: arm.Name, Value: arm.Detail})
	}
	return facts
}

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
