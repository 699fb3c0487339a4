package gonb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
)

// missingModule matches the go command's complaints that `go get` can answer.
var missingModule = regexp.MustCompile(`no required module provides|missing go\.sum entry|` +
	`updates to go\.mod needed|cannot find module providing|is replaced but not required`)

// Run executes Go code, or gonb's magics, as the cell with the given count. Its
// output and its requests for input go to handle. If it fails the error is a [*Failure].
func (c *Child) Run(ctx context.Context, count int, code string, handle func(*jupyter.Message)) error {
	// Errors cite gonb's own count of cells, so empty cells stand in for those that it was not sent.
	for c.count < count-1 {
		if err := c.execute(ctx, "", true, handle); err != nil {
			return err
		}
	}
	c.cells[count] = code
	err := c.execute(ctx, code, c.count < count, handle)
	// gonb would run `go get` before every cell, which is slow in a module this
	// large. Here it runs only when the cell cannot be compiled without it.
	if failure, ok := errors.AsType[*Failure](err); ok && c.fetch && missingModule.MatchString(failure.Message) {
		if _, err := c.runMagics("%autoget"); err != nil {
			return err
		}
		err = c.execute(ctx, code, false, handle)
		_, _ = c.runMagics("%noautoget") // If gonb has died, the cell's error says so.
	}
	return err
}

func (c *Child) execute(ctx context.Context, code string, counted bool, handle func(*jupyter.Message)) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if counted {
		c.count++
	}
	var stderr string
	reply, err := c.request(ctx, "execute_request", map[string]any{
		"code": code, "silent": true, "store_history": counted, "allow_stdin": true,
	}, func(m *jupyter.Message) {
		text := streamText(m, "stderr")
		stderr += text
		stderr = stderr[max(0, len(stderr)-maxStderr):]
		// The cell's own failure reports errors and exit statuses.
		if m.Header.Type != "error" && !exitNotice.MatchString(text) {
			handle(m)
		}
	})
	if err != nil {
		return err
	}
	var outcome outcome
	if err := reply.Decode(&outcome); err != nil {
		return err
	}
	return outcome.failure(code, stderr, sources{c.module, c.cells})
}

// runMagics runs gonb's magics and returns what they printed.
func (c *Child) runMagics(code string) (printed string, err error) {
	err = c.execute(context.Background(), code, false, func(m *jupyter.Message) { printed += streamText(m, "stdout") })
	return printed, err
}

// streamText returns what a message prints on the named stream, if anything.
func streamText(m *jupyter.Message, name string) string {
	var stream struct{ Name, Text string }
	if m.Header.Type != "stream" || m.Decode(&stream) != nil || stream.Name != name {
		return ""
	}
	return stream.Text
}

// SetFetch says whether cells may download modules: %autoget or %noautoget.
func (c *Child) SetFetch(fetch bool) { c.fetch = fetch }

// FollowDir moves gonb to the kernel's working folder.
func (c *Child) FollowDir() error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// gonb garbles arguments that are not ASCII, but it follows a link.
	link := filepath.Join(c.dir, "cwd")
	if err := os.Symlink(dir, link); err != nil {
		return err
	}
	defer os.Remove(link)
	if _, err := c.runMagics("%cd " + quote(link)); err != nil {
		return err
	}
	return c.SeedModule()
}

// Setenv sets an environment variable for later Go cells.
func (c *Child) Setenv(name, value string) error {
	if strings.ContainsFunc(name+value, func(r rune) bool { return r > unicode.MaxASCII }) {
		return fmt.Errorf("gonb would garble the value of %s, which is not ASCII; "+
			"restart the kernel and set it before the first Go cell", name)
	}
	if name == "PATH" {
		value = c.path(value)
	}
	_, err := c.runMagics("%env " + quote(name) + " " + quote(value))
	return err
}

// quote writes one word of a gonb magic.
func quote(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(word) + `"`
}

// Words splits a magic's arguments as gonb does: only double quotes group
// words, and a backslash escapes only within them.
func Words(line string) []string {
	unquote := func(part string) string {
		if text, err := strconv.Unquote(part); err == nil {
			return text
		}
		return strings.Trim(part, `"`)
	}
	return lists.Map(magicWord.FindAllString(line, -1), func(word string) string { return quotedPart.ReplaceAllStringFunc(word, unquote) })
}

var (
	quotedPart = regexp.MustCompile(`"(?:\\.|[^"\\])*"?`)
	magicWord  = regexp.MustCompile(`(?:` + quotedPart.String() + `|[^\s"])+`)
)
