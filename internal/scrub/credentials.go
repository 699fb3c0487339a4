package scrub

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/ansi"
)

// credential is a secret that was found in a text.
type credential struct {
	// Name is that of the variable that stands for Value.
	Name, Value string
	// lead is the text before Value, without which a short value is left alone.
	lead string
	// doubtful marks a value that may as well be a benchmark's parameter.
	doubtful bool
}

// corpus is texts to search, each ended by a line break and a null byte.
type corpus struct{ text, lower string }

func newCorpus(texts []string) corpus {
	text := strings.Join(texts, "\n\x00") + "\n\x00"
	if strings.Contains(text, "\x1b") {
		text += ansi.Strip(text)
	}
	// Unlike ToLower, this keeps each byte in its place.
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return corpus{text, string(lower)}
}

// around returns the distinct lines that hold a keyword, or else all from the keyword to
// the end of its text. Of a very long line it returns only the parts near a keyword.
func (c corpus) around(keywords []string, toEnd bool) (parts []string) {
	const before, after = 256, 8 << 10
	seen := map[string]bool{}
	for _, keyword := range keywords {
		for from := 0; ; {
			at := strings.Index(c.lower[from:], strings.ToLower(keyword))
			if at < 0 {
				break
			}
			at += from
			start, end, stop := max(0, at-before), min(len(c.text), at+after), byte('\n')
			if toEnd {
				end, stop = len(c.text), 0
			}
			start += strings.LastIndexAny(c.text[start:at], "\n\x00") + 1
			if from = at + after/2; strings.IndexByte(c.text[at:end], stop) >= 0 {
				end = at + strings.IndexByte(c.text[at:end], stop)
				from = max(end, at+1)
			}
			if part := c.text[start:end]; !seen[part] {
				seen[part], parts = true, append(parts, part)
			}
		}
	}
	return parts
}

// The patterns have a name and a value as their first two groups.
const (
	// valuePattern is a word of a shell, or a string of most languages.
	valuePattern = `(\\+"[^"\n]*?\\+"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?:[^\s"'\\;|&<>` + "`" + `]|\\[^nrt"\s]|\\ )+)`
	namePattern  = `[\w.-]*(?:pass|pwd|_pw|secret|token|key|auth|cred|cookie|salt|sig|pat)[\w.-]*`

	flagPattern      = `(?i)(?:^|[\s"'\[])--?(` + namePattern + `)(?:["']?, *|[ \t]+)` + valuePattern
	settingPattern   = `(?i)(` + namePattern + `)\\*["']?(?:=|[ \t]*(?::=|=>|[:=])[ \t]*|>)` + valuePattern
	linePattern      = `^(?:export +)?(\w+)=([^\s"'](?:[^\r]*\S)?)\r?$`
	entryPattern     = `^[ \t-]*([\w.-]+)[ \t]*[:=][ \t]+([A-Za-z]+)[ \t\r]*$`
	netrcPattern     = `\b(?:login|machine)[ \t]+\S+[ \t]+(password)[ \t]+(\S+)`
	oraclePattern    = `(?i)(oracle:\w+:|sqlplus +)[\w$#]+/([^\s"@]+)@`
	addressPattern   = `([A-Za-z][\w+]*):\\*/\\*/[^\s/:@"']*:([^\s/"]+|[^\s"@:/]*[^\s"@:\d/][^\s"@:]*)@[\w\[$]`
	tokenUserPattern = `([A-Za-z][\w+]*):\\*/\\*/([\w.%~-]{16,})(?::|:x-oauth-basic)?@[\w\[$]`
	goDSNPattern     = `(?:^|[\s"'=])[\w.-]+:()([^\s"]+)@(?:tcp|unix)\(`
	headerPattern    = `(?i)\b(authorization)\\*["']?: *\\*["']?(?:bearer|basic|token|apikey) +([\w.~+/=-]+)`
	bearerPattern    = `(?i)\b(bearer) +([\w.~+/=-]{16,})`
	cookiePattern    = `(?i)\b(cookie): *([\w.-]+=[^"'\r]+)`
	userPattern      = `\b(curl|wget|http|ab|hey|siege|oha)\b.*?\s(?:-[uUAa] ?|--(?:proxy-)?user[ =]|--auth[ =])["']?[^\s:"'/]*:([^\s"']+)`
	mysqlPattern     = `\b(mysql|mariadb)[\w-]*\s(?:[^|;&]*?\s)?-p` + valuePattern
	optionPattern    = `\b(sshpass|mongosh|mongo|login)\s(?:[^|;&]*?\s)?-p +` + valuePattern
	redisPattern     = `\b(redis|valkey)-\w+\s(?:[^|;&]*?\s)?-a +` + valuePattern
)

var (
	nameKeywords = strings.Fields("pass pwd _pw secret token key auth cred cookie salt sig pat")
	// certainName says that any value is a secret, and likelyName that a random one is.
	certainName = regexp.MustCompile(`(PASSWORD|PASSWD|PASSPHRASE|SECRET|_PASS|_PWD?|CREDENTIALS?|` +
		`(API|ACCESS|SECRET|PRIVATE|AUTH|LICENSE|SIGNING|ENCRYPTION|MASTER)_?KEY|(API|ACCESS|AUTH|REFRESH|BEARER|PRIVATE|SESSION)_?TOKEN)$`)
	likelyName = regexp.MustCompile(`(^|_)(TOKEN|KEY|KEY_ID|KEY_BASE|PASS|PWD|AUTH|AUTHORIZATION|CREDS|COOKIE|SALT|SIG|AMZ_SIGNATURE|PAT)$`)
	// reference matches a value that is read from elsewhere, is code, or is masked.
	reference = regexp.MustCompile(`^(\$[A-Z_][A-Z0-9_]*\b.*|\$[a-z_]+|\$[{(].*|\{.*\}|%\w+%|%\w|[<=\[].*|[\w.]+[(\[].*|\*+|x+|\W|(?i:true|false|null|nil|none|yes|no|on|off|string|str|required|optional))$`)
	filePath  = regexp.MustCompile(`^(\.{0,2}/|~/)[\w.-]+(/[a-z0-9._-]+)*$|^[\w./~-]+\.(txt|json|ya?ml|toml|pem|key|crt|p12|jks|env|cfg|conf|ini|csv|go|py|js|java)$`)
	// compilerPass matches the other meaning of --pass, such as mem2reg or loop-unroll.
	compilerPass = regexp.MustCompile(`^([a-z]+[,_-])*(mem2reg|reg2mem|loop|inline|unroll|vectorizer?|simplify(cfg)?|instcombine|sroa|[ag]?dce|cse|gvn|licm|ssa)([,_-][a-z]+)*$`)
	wordBreak    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName    = regexp.MustCompile(`[^A-Z0-9]+`)
	wordsOnly    = regexp.MustCompile(`^(([A-Z]?[a-z]{2,}|[A-Z]{2,}|\d+)([_./:,=-]+|$))+$|^([A-Z]?[a-z]{2,})+\d{0,4}$`)
)

func namesFile(value string) bool { return filePath.MatchString(value) }

// looksRandom tells a key from words and numbers.
func looksRandom(value string) bool { return len(value) >= 8 && !wordsOnly.MatchString(value) }

// variableName turns --api-key, apiKey and -Ddb.password into names of variables.
func variableName(name string) string {
	name = strings.ToUpper(wordBreak.ReplaceAllString(strings.TrimPrefix(name, "-D"), "${1}_$2"))
	return strings.TrimLeft(strings.TrimRight(notInName.ReplaceAllString(name, "_"), "_"), "_0123456789")
}

// named returns the secrets that are known by where they stand. Gitleaks' rules
// know none of these unless they are long and random.
func (c corpus) named() (found []credential) {
	search := func(pattern string, keywords []string, judge func(x *credential, quoted bool) bool) {
		for _, text := range c.around(keywords, false) {
			re := compile(pattern)
			// A match may hide another, as in --env=DB_PASSWORD=x, so each search starts after the last name.
			for from := 0; from < len(text); {
				at := re.FindStringSubmatchIndex(text[from:])
				if at == nil {
					break
				}
				start, end := from+at[4], from+at[5]
				value := text[start:end]
				opening := len(value) - len(strings.TrimLeft(value, `\`)) + 1
				quoted := len(value) >= 2*opening && strings.ContainsAny(value[opening-1:opening], `"'`)
				if quoted {
					start, end = start+opening, end-opening
				}
				x := credential{Name: text[from+at[2] : from+at[3]], Value: text[start:end], lead: text[max(from+at[0], start-context):start]}
				if x.Value != "" && !reference.MatchString(x.Value) && judge(&x, quoted) {
					found = append(found, x)
				}
				if from = start; pattern[0] == '^' {
					break
				}
			}
		}
	}
	search(linePattern, nameKeywords, func(x *credential, _ bool) bool {
		// This is a line of a .env file. A command may follow a space, but not a mark.
		return x.Name == strings.ToUpper(x.Name) && certainName.MatchString(x.Name) && !strings.ContainsAny(x.Value, " \t") && !namesFile(x.Value)
	})
	// A word is no prose when it ends a line of YAML or INI that holds nothing else.
	search(entryPattern, nameKeywords, func(x *credential, _ bool) bool { return certainName.MatchString(variableName(x.Name)) })
	search(netrcPattern, []string{"password"}, func(*credential, bool) bool { return true })
	search(oraclePattern, []string{"oracle:", "sqlplus"}, func(x *credential, _ bool) bool { x.Name = "oracle_password"; return true })
	search(flagPattern, nameKeywords, judgeFlag)
	search(settingPattern, nameKeywords, judgeSetting)
	call := func(suffix string) func(*credential, bool) bool {
		return func(x *credential, _ bool) bool {
			if x.Name = cmp.Or(x.Name, "db"); slices.Contains([]string{"http", "https"}, x.Name) {
				x.Name = "url"
			}
			x.Name += suffix
			return true
		}
	}
	search(addressPattern, []string{"@"}, call("_password"))
	search(tokenUserPattern, []string{"@"}, func(x *credential, _ bool) bool { return looksRandom(x.Value) && call("_token")(x, false) })
	search(goDSNPattern, []string{"@tcp(", "@unix("}, func(x *credential, _ bool) bool {
		return !strings.HasPrefix(x.Value, "//") && call("_password")(x, false)
	})
	search(headerPattern, []string{"authorization"}, call("_token"))
	search(bearerPattern, []string{"bearer"}, func(x *credential, _ bool) bool { return looksRandom(x.Value) && call("_token")(x, false) })
	search(cookiePattern, []string{"cookie"}, call(""))
	search(userPattern, []string{" -u", " -a", " --user", " --proxy-user", " --auth"}, call("_password"))
	search(mysqlPattern, []string{"mysql", "mariadb"}, call("_password"))
	search(optionPattern, []string{"sshpass", "mongo", "login"}, call("_password"))
	search(redisPattern, []string{"redis", "valkey"}, call("_password"))
	return found
}

// judgeFlag judges the word after a flag.
func judgeFlag(x *credential, _ bool) bool {
	name := variableName(x.Name)
	if strings.HasPrefix(x.Value, "-") || namesFile(x.Value) || strings.HasPrefix(name, "NO_") || strings.HasPrefix(name, "ASK_") {
		return false
	}
	if certainName.MatchString(name) {
		return true
	}
	if name == "PASS" && compilerPass.MatchString(x.Value) {
		return false
	}
	x.doubtful = true
	// Programs sort and look up by many a key, but few take a token that is no secret.
	if strings.HasSuffix(name, "KEY") {
		return likelyName.MatchString(name) && len(x.Value) >= 12 && looksRandom(x.Value)
	}
	return likelyName.MatchString(name) && !weak(x.Value) && !plainValue.MatchString(x.Value)
}

// judgeSetting judges the value in NAME=value, "name": "value" and their like.
func judgeSetting(x *credential, quoted bool) bool {
	if !quoted {
		x.Value = strings.TrimRight(x.Value, ",)}]")
	}
	// Without quotes, what follows a space may be prose or code.
	if spaced := strings.HasSuffix(x.lead, " "); x.Value == "" || strings.Contains(x.lead, ":=") && !quoted || (spaced && !quoted && compile(`^[A-Za-z_.]+$`).MatchString(x.Value)) {
		return false
	}
	// In token:VALUE@host, the name is a user's.
	if strings.HasSuffix(x.lead, ":") && compile(`@[\w.-]+(:\d+)?/`).MatchString(x.Value) {
		return false
	}
	if name := variableName(x.Name); name == "PWD" && strings.ContainsAny(x.Value[:1], "/~") || strings.HasSuffix(x.lead, ">") && !certainName.MatchString(name) {
		return false
	}
	return judgeFlag(x, quoted)
}

// weak reports whether a secret's value could also be met by chance.
func weak(value string) bool {
	return len(value) < 6 || slices.Contains(ordinary, strings.ToLower(value)) || (len(value) < 10 && strings.Trim(value, "0123456789.") == "")
}

// Learn finds the credentials in some texts and adds them to the identity, so that
// they are replaced wherever else they occur. A doubtful
// one is spared if public reports that it is a hash or a benchmark's name.
func (id *Identity) Learn(texts []string, public func(value string) bool) {
	c := newCorpus(texts)
	id.add(append(c.named(), c.gitleaks()...), public)
}

func (id *Identity) add(found []credential, public func(value string) bool) {
	names, taken := map[string]string{}, maps.Clone(id.Environment)
	know := func(name, value string) {
		if taken[name] = value; Secret(name) && names[value] == "" {
			names[value] = name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(id.Environment)) {
		know(name, id.Environment[name])
	}
	for _, value := range slices.Sorted(maps.Keys(id.Secrets)) {
		know(id.Secrets[value], value)
	}
	for _, x := range id.credentials {
		know(x.Name, x.Value)
	}
	seen := map[[2]string]bool{}
	for _, x := range found {
		if !weak(x.Value) {
			x.lead = ""
		}
		if seen[[2]string{x.Value, x.lead}] || (x.doubtful && public != nil && public(x.Value)) {
			continue
		}
		seen[[2]string{x.Value, x.lead}] = true
		forms := unescaped(x.Value)
		stem := variableName(x.Name)
		if !Secret(stem) {
			stem = strings.TrimPrefix(stem+"_SECRET", "_")
		}
		// Each value needs a name of its own, which the environment does not use for another.
		x.Name = cmp.Or(names[x.Value], names[forms[len(forms)-1]])
		for n, name := 2, stem; x.Name == ""; n, name = n+1, fmt.Sprint(stem, "_", n) {
			if taken[name] == "" {
				x.Name = name
			}
		}
		for _, x.Value = range forms {
			know(x.Name, x.Value)
			id.credentials = append(id.credentials, x)
		}
	}
}

// unescaped returns a value and what it may stand for.
func unescaped(value string) []string {
	forms := []string{value}
	decoded, _ := url.PathUnescape(value)
	for _, form := range []string{decoded, html.UnescapeString(value), compile(`\\+([^\w\\])`).ReplaceAllString(value, "$1")} {
		if form != value && !weak(form) {
			forms = append(forms, form)
		}
	}
	return forms
}
