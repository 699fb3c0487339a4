package rerun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
)

var (
	variable = regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	// homePath matches a ~ that no shell would expand. One after a space is left to
	// the shell, since the home folder may have a space of its own.
	homePath = regexp.MustCompile(`(^|["'=:,(@` + "`" + `]|-\pL)~/`)
)

var withoutBraces = strings.NewReplacer("{", "", "}", "").Replace

func (p *Plan) isPlaceholder(text string) bool {
	return slices.Contains(p.source.Manifest.Placeholders, withoutBraces(text))
}

// placeholders lists those in the code and in the copies of the inputs.
func (p *Plan) placeholders() []string {
	all := slices.Clone(p.source.Manifest.Placeholders)
	for _, input := range p.source.Manifest.Inputs {
		all = lists.AddNew(all, secretsOf(input)...)
	}
	return all
}

// secretsOf lists the placeholders of a copy that stand for credentials. Any other may be
// in a file by chance, and is left as it is.
func secretsOf(input bundle.Input) []string {
	return lists.Filter(input.Placeholders, func(name string) bool { return strings.HasPrefix(name, "$") && scrub.Secret(name[1:]) })
}

// filledCopy returns the bundle's copy of an input, with this host's credentials in it.
func (p *Plan) filledCopy(input bundle.Input) (data []byte, unset []string) {
	data, secrets := p.source.File(input.File), secretsOf(input)
	if len(secrets) == 0 {
		return data, nil
	}
	return variable.ReplaceAllFunc(data, func(text []byte) []byte {
		if name := withoutBraces(string(text)); slices.Contains(secrets, name) {
			if text = []byte(valueHere(name[1:])); len(text) == 0 {
				unset = append(unset, name)
			}
		}
		return text
	}), unset
}

// askValues puts the user's answers in the environment, where scrubbing the rerun finds them too.
func (p *Plan) askValues(context.Context) error {
	for _, name := range p.placeholders() {
		key, isVariable := strings.CutPrefix(name, "$")
		given := func(param string) bool { return p.source.Manifest.Params[param] == name }
		if p.options.AskValue == nil || !isVariable || valueHere(key) != "" || slices.ContainsFunc(slices.Collect(maps.Keys(p.options.Params)), given) {
			continue
		}
		if value := p.options.AskValue(name); value != "" {
			if err := os.Setenv(key, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) hasPlaceholder(text string) bool {
	return strings.HasPrefix(text, "~") || slices.ContainsFunc(variable.FindAllString(text, -1), p.isPlaceholder)
}

// fill replaces what scrubbing put in a text by this host's values. It names the
// placeholders that have none.
func (p *Plan) fill(text string) (filled string, unset []string) {
	home, err := os.UserHomeDir()
	// A text that starts with ~ and has a space is a command line, which expands it.
	if command := strings.HasPrefix(text, "~") && strings.Contains(text, " ") && strings.Contains(home, " "); err == nil && !command {
		if text == "~" && p.isPlaceholder("~") {
			return home, nil
		} else if p.isPlaceholder("~") {
			text = homePath.ReplaceAllString(text, "${1}"+strings.ReplaceAll(home, "$", "$$")+"/")
		}
	}
	return variable.ReplaceAllStringFunc(text, func(written string) string {
		name := withoutBraces(written)
		// In a cell, this is how a parameter is read.
		if _, param := p.Params[name[1:]]; !p.isPlaceholder(name) || (param && text != name) {
			return written
		}
		value := valueHere(name[1:])
		if value == "" {
			unset = append(unset, name)
		}
		return cmp.Or(value, written)
	}), unset
}

func valueHere(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	switch name {
	case "USER":
		if account, err := user.Current(); err == nil {
			return account.Username
		}
	case "HOSTNAME":
		host, _ := os.Hostname()
		return host
	}
	return ""
}

// fillPlaceholders refuses to go on without a value, since a shell would take
// the placeholder for an empty word and measure something else.
func (p *Plan) fillPlaceholders() error {
	var lacking []string
	p.rewrite(func(text string) string {
		text, unset := p.fill(text)
		lacking = append(lacking, unset...)
		return text
	})
	for _, r := range p.restores {
		_, unset := p.filledCopy(r.Input)
		lacking = append(lacking, unset...)
	}
	if slices.Sort(lacking); len(lacking) > 0 {
		remedy := "set each in the environment"
		if len(p.Params) > 0 {
			remedy += ", or give a parameter's value with -p"
		}
		return fmt.Errorf("%s has placeholders for its author's private values, and this host has no value for %s; %s",
			p.source.Name, report.List(slices.Compact(lacking), 10), remedy)
	}
	if all := p.placeholders(); len(all) > 0 {
		p.note("The author's private details were replaced by %s. The rerun takes yours in their place.", report.List(all, 10))
	}
	return nil
}
