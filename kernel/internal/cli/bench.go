package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/process"
)

func init() { register(cellMagic, newBench) }

// bodyLine is the cell's line on which a cell magic's body starts.
const bodyLine = 2

const benchForm = "Shared setup comes first. Each variant follows a line such as `-- name --`, and the first is the base.\n" +
	"Rows are called by --name. The check `same-result` verifies that all variants give the same result."

func newBench(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare variants of Go, Java or shell code typed in the cell",
		Long:  benchForm,
		Example: "%%bench go --name join --param n=10,1000 --control\nwords := slices.Repeat([]string{\"word\"}, n)\n" +
			"-- plus --\ns := \"\"\nfor _, w := range words { s += w }\nreturn s\n-- join --\nreturn strings.Join(words, \"\")",
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name the language first: go, java or sh")
		},
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	cmd.AddCommand(benchGo(e), benchJava(e), benchShell(e))
	return cmd
}

// benching holds the flags of a %%bench cell in any language.
type benching struct {
	measuring
	scanning
	explaining
}

// command returns the subcommand for a language, whose harness is made from the
// arguments after --.
func (b *benching) command(e *env, use, language string, harness func(passed []string) (runners.Harness, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: "Compare variants of " + language + " code",
		Long:  benchForm,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && (cmd.ArgsLenAtDash() != 0 || cmd.Name() != "java") {
				return fmt.Errorf("%q belongs to no flag; the code starts on the next line", args[0])
			}
			if err := b.parseScans(); err != nil {
				return err
			}
			h, err := harness(args)
			if err != nil {
				return err
			}
			if b.control {
				h = control.Add(h)
			}
			return b.runExplained(cmd.Context(), e, &b.measuring, cmp.Or(b.name, language+" variants"), h)
		},
	}
	b.explaining.addFlags(cmd, cmd.Name() == "java")
	b.scanning.addFlags(cmd)
	b.measuring.addFlags(cmd)
	return cmd
}

func benchGo(e *env) *cobra.Command {
	var b benching
	var dir, buildFlags string
	var benchtime time.Duration
	cmd := b.command(e, "go", "Go", func([]string) (runners.Harness, error) {
		flags, err := process.Split(buildFlags)
		return gobench.Snippets{
			Name: b.name, Source: e.Body, FirstLine: bodyLine, Params: b.params,
			Dir: dir, Flags: flags, Env: b.env, Time: benchtime, Timeout: b.timeout,
		}, err
	})
	cmd.Flags().StringVar(&dir, "dir", "", "build and run in this `folder`, whose module the code may import (default: this one)")
	cmd.Flags().StringVar(&buildFlags, "go-flags", "", "build with these `flags`")
	cmd.Flags().DurationVar(&benchtime, "benchtime", 0, "measure this long in each process (default 100ms, by --effort)")
	return cmd
}

func benchJava(e *env) *cobra.Command {
	var b benching
	var classpath, libraries []string
	var jdk, jvmFlags string
	cmd := b.command(e, "java [-- JMH_OPTION...]", "Java", func(options []string) (runners.Harness, error) {
		flags, err := process.Split(jvmFlags)
		return jmh.Snippets{
			Name: b.name, Source: e.Body, FirstLine: bodyLine, Params: b.params,
			Classpath: classpath, Libraries: libraries, JDK: jdk, Flags: flags, Env: b.env, Options: b.withAllocation(options), Timeout: b.timeout,
		}, err
	})
	cmd.Flags().StringArrayVar(&classpath, "classpath", nil, "let the code use these jars and `folders`")
	cmd.Flags().StringArrayVar(&libraries, "library", nil, "let the code use this Maven `artifact`, written group:name:version")
	cmd.Flags().StringVar(&jdk, "jdk", "", "use this `JDK`: a version or a folder")
	cmd.Flags().StringVar(&jvmFlags, "jvm-flags", "", "run with these JVM `flags`")
	return cmd
}

func benchShell(e *env) *cobra.Command {
	var b benching
	var hooks commandFlags
	var direct bool
	cmd := b.command(e, "sh", "shell", func([]string) (runners.Harness, error) {
		if b.gates("allocs") {
			return nil, errCommandAllocs
		}
		h, err := command.Parse(e.Body, bodyLine)
		if n := len(hooks.prepare); err == nil && n > 1 && n != len(h.Commands) {
			err = fmt.Errorf("--prepare is given %d times for %d variants; give it once, or once for each", n, len(h.Commands))
		}
		h.Name, h.Shell = b.name, !direct
		// The notebook's parameters are variables here, as in any shell cell.
		for _, name := range slices.Sorted(maps.Keys(e.Settings.Params)) {
			if strings.Contains(e.Body, "$"+name) || strings.Contains(e.Body, "${"+name) {
				b.env = slices.Insert(b.env, 0, name+"="+e.Settings.Params[name])
			}
		}
		return hooks.complete(h, b.scanning), err
	})
	hooks.addFlags(cmd)
	cmd.Flags().BoolVar(&direct, "no-shell", false, "split each variant into words and start it directly")
	return cmd
}
