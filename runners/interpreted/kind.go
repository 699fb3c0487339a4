package interpreted

import (
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
)

func init() {
	spec.Register[Snippets]("interpreted-snippets")
	kind.Register(kind.Kind{
		Cell: kind.Cell{Use: "python", Language: "Python", Flags: cellFlags(Python), Markers: []string{"pyproject.toml", "setup.py"},
			Example: "words = [str(n) for n in range(100)]\n-- base --\nline = \"\"\nfor word in words:\n    line += word\nreturn line\n-- head --\nreturn \"\".join(words)"},
		Tools: []kind.Tool{{Name: "Python", Use: "Python cells and pytest benchmarks", Remedy: "install Python 3", VersionCommand: []string{"python3", "--version"}}},
	})
	kind.Register(kind.Kind{
		Cell: kind.Cell{Use: "node", Language: "JavaScript", Flags: cellFlags(Node), Markers: []string{"package.json"},
			Example: "const numbers = Array.from({length: 100}, (_, n) => n);\n-- base --\nreturn JSON.parse(JSON.stringify(numbers));\n-- head --\nreturn numbers.slice();"},
	})
}

func cellFlags(language Language) func(*pflag.FlagSet) func(kind.Request) (runners.Harness, error) {
	return func(flags *pflag.FlagSet) func(kind.Request) (runners.Harness, error) {
		s := Snippets{Language: language, FirstLine: kind.BodyLine}
		flags.StringVar(&s.Dir, "dir", "", "run in this `folder`, whose modules the code may import (default: this one)")
		flags.StringVar(&s.Interpreter, "interpreter", "", "run the code with this `program`")
		flags.DurationVar(&s.Time, "benchtime", 0, "measure this long in each process (default 200ms, by --effort)")
		return func(r kind.Request) (runners.Harness, error) {
			s.Name, s.Source, s.Params, s.Env, s.Timeout = r.Name, r.Body, r.Params, r.Env, r.Timeout
			return s, nil
		}
	}
}
