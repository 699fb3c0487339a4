package bundle

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/runners/process"
)

var (
	// readCall matches a Go cell's results.Read("a.json", "b.json") and its kin.
	readCall     = regexp.MustCompile(`\b(\w+)\.Read(?:File|Hypotheses)?\(([^()]*)\)`)
	stringInCall = regexp.MustCompile("\"([^\"]+)\"|`([^`]+)`")
)

// mention says how a word came to be taken for a file's name.
type mention int

const (
	// inScript is a word of a command or a script, which may as well be an output, and
	// asData a file that was certainly read. Neither is copied.
	inScript mention = iota + 1
	asData
	// asProgram is run, by itself or by an interpreter.
	asProgram
	// asArgument was given to perfnb to analyse, and asResults to be read as results,
	// which may be a folder.
	asArgument
	asResults
	// included is what --include names.
	included
)

// mentions maps the words that may name files that were read to how they occur.
type mentions map[string]mention

// findMentions looks at a command's arguments or, in a notebook, at its magics,
// its shell commands and its calls to Read.
func findMentions(c Contents) mentions {
	m := mentions{}
	for _, name := range c.Include {
		m.add(relativeTo(c.Dir, name), included)
	}
	if len(c.Nested) > 0 {
		return m // The bundles that it was made from have their own.
	}
	command := func(words []string) (typed call.Call) {
		// What cannot be parsed was not run, or is not ours.
		if typed, err := c.Parse(words); err == nil && !slices.Contains(typed.Command, "export") {
			m.addCommand(typed)
			return typed
		}
		return typed
	}
	param := func(name string) string {
		if value, ok := c.Params[name]; ok {
			return call.Quote(value)
		}
		return "${" + name + "}"
	}
	if c.Notebook == nil && len(c.Command) > 0 && slices.Contains(command(c.Command).Command, "sh") {
		m.addScript(os.Expand(c.Source, param))
	}
	for _, part := range c.Document.Parts {
		_, body := cellparse.CellMagic(part.Code)
		for _, line := range cellparse.Parse(part.Code).Commands {
			name, rest := line.Name, os.Expand(line.Rest, param)
			if name == "!" {
				m.addScript(rest)
			} else if args, err := process.Split(strings.TrimLeft(name, "%") + " " + rest); name == "%%bash" || name == "%%sh" ||
				(err == nil && slices.Contains(command(args).Command, "sh")) {
				m.addScript(os.Expand(body, param))
			}
		}
		for _, read := range readCall.FindAllStringSubmatch(part.Code, -1) {
			for _, literal := range stringInCall.FindAllStringSubmatch(read[2], -1) {
				name := literal[1] + literal[2]
				if value, ok := c.Params[name]; ok && strings.Contains(read[2], "Param") {
					name = value
				}
				if slices.Contains(readers, read[1]) {
					m.add(name, asArgument)
				} else {
					m.add(name, asData)
				}
			}
		}
	}
	for _, part := range c.Document.Parts { // The notebook holds what its cells write.
		for _, line := range cellparse.Parse(part.Code).Commands {
			if line.Name == "%%writefile" && m[line.Rest] == inScript {
				delete(m, line.Rest)
			}
		}
	}
	if c.Original != nil {
		maps.DeleteFunc(m, func(_ string, how mention) bool { return how == included })
		for _, input := range c.Original.Inputs {
			if filepath.IsLocal(input.Name) {
				m.add(input.Name, asData)
			}
		}
	}
	return m
}

// readers are the packages of perfnb whose Read functions take results.
var readers = []string{"results", "profile", "runners", "criterion"}

// relativeTo returns the way from dir to a path that starts from the current folder.
func relativeTo(dir, path string) string {
	from, _ := filepath.Abs(dir) // Without a working folder nothing is found.
	to, _ := filepath.Abs(path)
	if way, err := filepath.Rel(from, to); err == nil && (!filepath.IsAbs(path) || filepath.IsLocal(way)) {
		return way
	}
	return path
}

func (m mentions) add(word string, how mention) { m[word] = max(m[word], how) }

func (m mentions) addCommand(c call.Call) {
	// With revisions, a relative path names a file of each commit, not the one here.
	inCheckouts := c.Value("git") != ""
	for _, flag := range c.Flags {
		if flag.Name == "include" {
			m.add(flag.Value, included)
		}
	}
	words := c.Without(call.Output, call.Text).Flags
	for _, arg := range c.Args {
		words = append(words, call.Flag{Value: arg, Role: c.Role})
	}
	for _, arg := range c.Passed {
		if c.Role == call.Results {
			words = append(words, call.Flag{Value: arg, Role: c.Role})
		}
	}
	if c.Role != call.Results && !inCheckouts {
		m.addScript(call.Quote(c.Passed...)) // They are the measured program's arguments, not perfnb's.
	}
	for _, word := range words {
		switch {
		case inCheckouts && word.Name != "hypotheses" && !filepath.IsAbs(word.Value):
		case word.Role == call.Results:
			m.add(word.Value, asResults)
			for trial := range strings.SplitSeq(word.Value, ",") {
				m.add(trial, asResults)
			}
		case word.Role != call.Scripts || word.Name == "hypotheses":
			m.add(word.Value, asArgument)
		case word.Name == "" && slices.Contains(c.Command, "warmup"):
			m.add(word.Value, asArgument)
			m.addScript(word.Value)
		case word.Name == "param":
			_, values, _ := strings.Cut(word.Value, "=")
			for value := range strings.SplitSeq(values, ",") {
				m.add(value, inScript)
			}
		case slices.Contains([]string{"", "cmd", "setup", "prepare", "cleanup", "build"}, word.Name):
			m.addScript(word.Value)
		default:
			m.add(word.Value, asData)
			m.addScript("program " + word.Value)
		}
	}
}

func isHidden(path string) bool { return strings.Contains("/"+filepath.Clean(path), "/.") }

// launcher matches programs that take a script's name after "run" or "-f".
var launcher = regexp.MustCompile(`^((go|uv|k6|deno|bun) run|([gm]?awk|sed|jq|make) -f)$`)

// addScript adds a script's plain words, apart from its outputs.
func (m mentions) addScript(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return
	}
	plain := func(word *syntax.Word) string {
		source := text[word.Pos().Offset():word.End().Offset()]
		if words, _ := process.Split(source); len(words) == 1 && !strings.ContainsAny(source, "$`{*?") { // What cannot be split names no file.
			return words[0]
		}
		return ""
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				m.add(plain(node.Word), inScript)
			}
		case *syntax.CallExpr:
			m.addWords(lists.Map(node.Args, plain))
		}
		return true
	})
}

// addWords tells one command's program from its data.
func (m mentions) addWords(words []string) {
	// interpreted is set from an interpreter's name up to its script.
	interpreted := false
	for i, word := range words {
		previous := filepath.Base(strings.Join(words[max(i-1, 0):i], ""))
		switch {
		case previous == "-o" || previous == "--output":
		case i == 0 && strings.Contains(word, "/"), i > 1 && launcher.MatchString(words[i-2]+" "+previous) && !strings.HasPrefix(word, "-"),
			interpreted && (filekind.HasCodeName(word) || (filekind.IsRuntime(previous) && !strings.HasPrefix(word, "-"))):
			m.add(word, asProgram)
			interpreted = false
		case i > 0:
			// A file may be named as in --data=FILE and curl's @FILE.
			m.add(word, inScript)
			m.add(word[strings.LastIndexAny(word, "=@")+1:], inScript)
		}
		if filekind.IsRuntime(word) {
			interpreted = true
		} else if slices.Contains([]string{"-c", "-e", "-m", "-jar", "-cp"}, word) {
			interpreted = false
		}
	}
}
