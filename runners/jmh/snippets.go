package jmh

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

//go:embed java/snippet
var driverSources embed.FS

var (
	// consuming matches code that hands a result on.
	consuming = regexp.MustCompile(`\breturn\s*[^\s;]|\bblackhole\b`)
	// noOverload matches javac's long account of why no Variant.of fits a variant.
	noOverload = regexp.MustCompile(`error: (no suitable method found for of\(|reference to of is ambiguous).*\nif \(PERFNB_VARIANT.*\n( .*\n)*`)
)

// Snippets is a harness that compares variants of a piece of Java with JMH.
// Each variant is an arm, and the first is the base.
//
//	jmh.Snippets{Name: "join", Params: map[string][]string{"n": {"10", "1000"}}, Source: `
//	var words = Collections.nCopies(n, "word");
//	-- plus --
//	String s = "";
//	for (String w : words) s += w;
//	return s;
//	-- join --
//	return String.join("", words);
//	`}
type Snippets struct {
	// Name names the rows. The default is "snippet".
	Name string `json:"name,omitempty"`
	// Source holds the setup (imports, types, methods and statements, run once in
	// each fork) and then the variants, each under a line "-- NAME --". A variant
	// is one operation. What it returns is consumed, as is what it gives to
	// blackhole.consume. The usual packages of java.base need no import.
	Source string `json:"source,omitempty"`
	// FirstLine is the number that errors give to Source's first line, if not 1.
	FirstLine int `json:"first_line,omitempty"`
	// Params makes a row of each combination of values. The code sees each
	// parameter as a variable: an int, long, double or boolean if all its values
	// are, and otherwise a String.
	Params map[string][]string `json:"params,omitempty"`
	// Classpath, Libraries, JDK, Flags, Dir and Env are as in [Arm], and apply to
	// every variant.
	Classpath []string `json:"classpath,omitempty"`
	Libraries []string `json:"libraries,omitempty"`
	JDK       string   `json:"jdk,omitempty"`
	Flags     []string `json:"flags,omitempty"`
	Dir       string   `json:"dir,omitempty"`
	Env       []string `json:"env,omitempty"`
	// Options and Timeout are as in [Harness]. Without options, the metrics are
	// the average time and the bytes allocated.
	Options []string      `json:"options,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// builtSnippets is a compiled cell.
type builtSnippets struct {
	Snippets
	variants  []snippet.Section
	rows      []measure.ID
	program   *program
	jdk       *jvm.JDK
	classpath []string
	dir       string
}

// Build implements [runners.Harness]. Its check "same-result" compares results as text.
func (s Snippets) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	cell, err := snippet.Parse(s.Source, s.FirstLine)
	if err != nil {
		return nil, err
	}
	b := &builtSnippets{Snippets: s, variants: cell.Variants}
	if b.rows, err = snippet.Rows(cmp.Or(s.Name, "snippet"), s.Params); err != nil {
		return nil, err
	}
	if slices.Contains(s.Options, "-p") {
		return nil, errors.New("give a snippet's parameters as parameters, not with the JMH option -p")
	}
	if b.dir, err = filepath.Abs(workspace.Dir); err != nil {
		return nil, err
	}
	b.program = generate(cell, s.Params)
	if err := b.compile(ctx, workspace.Say); err != nil {
		return nil, err
	}

	// The pattern keeps out any benchmarks that the user's classpath has.
	harness := Harness{Timeout: s.Timeout, Allocation: true, blame: b.blame, Options: slices.Concat(s.Options, []string{`^perfnb\.snippet\.`})}
	for i, v := range cell.Variants {
		harness.Arms = append(harness.Arms, Arm{Name: v.Name, Classpath: b.classpath, JDK: b.jdk.Home, Flags: b.flags(i), Dir: s.Dir, Env: s.Env})
	}
	suite, err := jmhresult.BuildGiven(ctx, harness, workspace)
	if err != nil {
		return nil, err
	}
	b.relabel(suite)
	suite.Checks = map[string]func(context.Context) error{snippet.SameResult: b.sameResult}
	return suite, nil
}

func (b *builtSnippets) flags(variant int) []string {
	return slices.Concat(b.Flags, []string{"-Dperfnb.variant=" + strconv.Itoa(variant)})
}

func (b *builtSnippets) compile(ctx context.Context, say func(string)) error {
	user, err := openArm(ctx, Arm{Classpath: b.Classpath, Libraries: b.Libraries, JDK: b.JDK, Flags: b.Flags, Dir: b.Dir}, say)
	if err != nil {
		return err
	}
	b.jdk = user.jdk
	sources := filepath.Join(b.dir, "sources")
	driver, _ := fs.Sub(driverSources, "java/snippet")
	if err := errors.Join(os.CopyFS(sources, driver), os.WriteFile(filepath.Join(sources, "Cell.java"), []byte(b.program.text.String()), 0o666)); err != nil {
		return err
	}
	compilation := jvmtool.Compilation{Sources: os.DirFS(sources), Classpath: user.classpath, Out: filepath.Join(b.dir, "cell"), Flags: []string{"-nowarn"}}
	// These two are needed by the compiler as much as by the JVM.
	for _, flag := range b.Flags {
		if flag == "--enable-preview" {
			compilation.Flags = append(compilation.Flags, flag, "-source", strconv.Itoa(b.jdk.Major))
		} else if strings.HasPrefix(flag, "--add-modules=") {
			compilation.Flags = append(compilation.Flags, flag)
		}
	}
	b.classpath, err = jvmtool.CompileJMH(ctx, say, b.jdk, compilation)
	refusal, ok := errors.AsType[*jvmtool.CompileError](err)
	if !ok {
		return err
	}
	message := b.program.cite(refusal.Output)
	if strings.Contains(message, "effectively final") {
		message += "\nA variant can use a variable of the setup only if nothing assigns it again. Declare it static to lift that rule."
	}
	message = noOverload.ReplaceAllString(message, "error: this variant must return one type on every path, or nothing on any\n")
	return fmt.Errorf("the snippet does not compile:\n%s", message)
}

// relabel describes the suite in the cell's terms, without the generated class.
func (b *builtSnippets) relabel(suite *runners.Suite) {
	suite.Source = "Java snippets (JMH)"
	for i := range suite.Rows {
		suite.Rows[i].Name, suite.Probes.Rows[i].Name = b.rows[0].Name, b.rows[0].Name
	}
	suite.Subject = slices.DeleteFunc(suite.Subject, func(f measure.Fact) bool { return f.Name == optionsFact })
	for _, given := range []struct {
		name  string
		words []string
	}{{optionsFact, b.Options}, {"JVM flags", b.Flags}, {"Libraries", b.Libraries}} {
		if len(given.words) > 0 {
			suite.Subject = append(suite.Subject, measure.Fact{Name: given.name, Value: hideHome(strings.Join(given.words, " "))})
		}
	}
	for i, v := range b.variants {
		suite.Arms[i].Detail = ""
		if !consuming.MatchString(notCode.ReplaceAllString(v.Text, "0")) {
			suite.Warnings = append(suite.Warnings, measure.Warning{
				Code:    "result-unused",
				Message: fmt.Sprintf("Variant %q returns nothing, so the JIT may remove any work that has no side effect.", v.Name),
				Remedy:  "Return the result, or pass it to blackhole.consume.",
			})
		}
	}
}

// blame makes a failed process's error name the variant and the cell's lines.
func (b *builtSnippets) blame(variant int, err error) error {
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program, failed.Output = "variant "+strconv.Quote(b.variants[variant].Name), b.program.cite(failed.Output)
	}
	return err
}

// sameResult runs each variant once in a fresh JVM, so that none sees what
// another did to the setup's data.
func (b *builtSnippets) sameResult(ctx context.Context) error {
	return snippet.CompareResults(b.rows, b.variants,
		func(row, variant int) (string, error) { return b.result(ctx, b.rows[row], variant) },
		func(base, other string) (string, string) {
			return fmt.Sprintf("%.200q", base), fmt.Sprintf("%.200q", other)
		})
}

// result returns what a variant returns, as text. See Driver.java.
func (b *builtSnippets) result(ctx context.Context, row measure.ID, variant int) (string, error) {
	file := filepath.Join(b.dir, "result.txt")
	defer os.Remove(file)
	args := slices.Concat([]string{b.jdk.Tool("java")}, b.flags(variant))
	for name, value := range row.Params {
		args = append(args, fmt.Sprintf("-Dperfnb.param.%s=%d", name, slices.Index(b.Params[name], value)))
	}
	args = append(args, "-cp", jvmtool.Classpath(b.classpath...), "perfnb.snippet.Driver", file)
	if _, err := process.Run(ctx, process.Command{Args: args, Dir: b.Dir, Env: b.Env, Timeout: cmp.Or(b.Timeout, 10*time.Minute)}); err != nil {
		return "", b.blame(variant, err)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("variant %q ended the JVM before it returned; it must not call System.exit", b.variants[variant].Name)
	}
	return string(text), nil
}
