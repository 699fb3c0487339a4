package scrub

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/perfnb/perfnb/internal/lists"
)

// gitleaksRule is one of gitleaks' default rules. They are applied here because its
// detect package links archive readers and terminal styling, which every start of
// perfnb would initialise, and compiles all rules where a report needs a few.
type gitleaksRule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist
}

// allowlist describes matches that are no secrets.
type allowlist struct {
	Condition, RegexTarget string
	Paths, Regexes         []string
}

// gitleaksRules leaves out what applies only to files of certain names. It also leaves
// out the stop words, which excuse any secret that has a word such as "admin" in it.
var gitleaksRules = sync.OnceValue(func() []gitleaksRule {
	var file struct {
		Allowlist allowlist
		Rules     []gitleaksRule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic(err) // the text is embedded
	}
	rules := lists.Filter(file.Rules, func(r gitleaksRule) bool { return r.Regex != "" && r.Path == "" })
	for i, r := range rules {
		anywhere := func(a allowlist) bool { return a.Condition != "AND" || a.Paths == nil }
		rules[i].Allowlists = append(lists.Filter(r.Allowlists, anywhere), file.Allowlist)
	}
	return rules
})

var compiled sync.Map

func compile(pattern string) *regexp.Regexp {
	re, ok := compiled.Load(pattern)
	if !ok {
		re, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

// genericRule matches anything random after a word such as "key".
const genericRule = "generic-api-key"

var (
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
	lastName   = regexp.MustCompile(`([A-Za-z][\w.-]*)\W*$`)
)

// gitleaks returns what gitleaks' rules find in a corpus.
func (c corpus) gitleaks() (found []credential) {
	for _, r := range gitleaksRules() {
		// The rules for curl take user and password as one, and [corpus.named] has them.
		if strings.HasPrefix(r.ID, "curl-") {
			continue
		}
		for _, text := range c.around(r.Keywords, r.ID == "private-key") {
			for _, groups := range compile(r.Regex).FindAllStringSubmatch(text, -1) {
				match, value := groups[0], cmp.Or(cmp.Or(groups[min(max(r.SecretGroup, 1), len(groups)):]...), groups[0])
				lead, _, _ := strings.Cut(match, value)
				if entropy(value) <= r.Entropy || r.allows(value, match, text) || (lead == "" && commitHash.MatchString(value)) {
					continue
				}
				name := r.ID
				if named := lastName.FindStringSubmatch(lead); named != nil && r.ID == genericRule {
					name = named[1]
				}
				if r.ID != genericRule || (looksRandom(value) && !namesFile(value)) {
					found = append(found, credential{Name: name, Value: value, doubtful: lead != ""})
				}
			}
		}
	}
	return found
}

func (r gitleaksRule) allows(value, match, line string) bool {
	return slices.ContainsFunc(r.Allowlists, func(a allowlist) bool {
		target := cmp.Or(map[string]string{"match": match, "line": line}[a.RegexTarget], value)
		return slices.ContainsFunc(a.Regexes, func(pattern string) bool { return compile(pattern).MatchString(target) })
	})
}

// entropy returns Shannon's entropy of a text's bytes, in bits.
func entropy(text string) (bits float64) {
	var counts [256]float64
	for _, b := range []byte(text) {
		counts[b]++
	}
	for _, n := range counts {
		if p := n / float64(len(text)); n > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
