package session

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

//go:embed help.md
var helpPage string

func (s *Session) overview() string {
	var rows strings.Builder
	for _, magic := range s.options.Commands.List() {
		fmt.Fprintf(&rows, "| `%s` | %s |\n", magic.Name, strings.ReplaceAll(magic.Summary, "|", `\|`))
	}
	return strings.Replace(helpPage, "{{magics}}", rows.String(), 1)
}

func (r *run) help(ctx context.Context, topic string) error {
	if topic == "" {
		page := r.overview()
		content, err := json.Marshal(map[string]any{
			"data":     map[string]string{"text/markdown": page, "text/plain": page},
			"metadata": map[string]any{ipynb.AsideKey: true},
		})
		r.out.publish(ipynb.DisplayOutput, content)
		return err
	}
	for _, name := range []string{topic, "%" + topic, "%%" + topic} {
		if r.isCommand(name) {
			r.out.print("stdout", r.options.Commands.Usage(name))
			return nil
		}
	}
	if name := "%" + strings.TrimPrefix(topic, "%"); topic != "gonb" && !slices.Contains(gonbMagics, "%"+name) {
		if err := r.checkName(cellparse.Command{Name: name}); err != nil {
			return err
		}
	}
	return r.relay(ctx, "%help")
}

// Completion is the content of a complete_reply. Positions count code points.
type Completion struct {
	Matches []string `json:"matches"`
	Start   int      `json:"cursor_start"`
	End     int      `json:"cursor_end"`
}

var (
	lastWord     = regexp.MustCompile(`(?:\\.|[^\s\\])*$`)
	lastVariable = regexp.MustCompile(`\$\w*$`)
	special      = regexp.MustCompile("[ \t'\"\\\\$`|&;()<>*?#{}\\[\\]]")
)

// atCursor returns the text before the cursor, and the command that the cursor is in,
// if any. inGo is set if it is in Go code instead.
func atCursor(code string, cursor int) (before string, in *cellparse.Command, inGo bool) {
	runes := []rune(code)
	before = string(runes[:min(max(cursor, 0), len(runes))])
	c, line := cellparse.Parse(code), strings.Count(before, "\n")
	for _, command := range c.Commands {
		if command.First <= line && line <= command.Last {
			return before, &command, false
		}
	}
	return before, nil, !c.Whole && strings.TrimSpace(code) != ""
}

// Complete returns what could be typed at the cursor.
func (s *Session) Complete(ctx context.Context, code string, cursor int) Completion {
	before, in, inGo := atCursor(code, cursor)
	cursor = len([]rune(before))
	found := Completion{Matches: []string{}, Start: cursor, End: cursor}
	if inGo {
		// gonb counts positions in UTF-16.
		units := utf16.Encode([]rune(before))
		var reply Completion
		if s.ask(ctx, "complete_request", code, len(units), &reply) && len(reply.Matches) > 0 {
			found.Matches, found.Start = reply.Matches, len(utf16.Decode(units[:min(max(reply.Start, 0), len(units))]))
		}
	} else if in != nil {
		typed := strings.Join(strings.Split(before, "\n")[in.First:], "\n")
		partial, candidates := s.candidates(in.Name, strings.TrimLeft(strings.TrimPrefix(typed, cellparse.CommentPrefix), " \t"))
		found.Start -= len([]rune(partial))
		for _, candidate := range candidates {
			if strings.HasPrefix(candidate, partial) && !slices.Contains(found.Matches, candidate) {
				found.Matches = append(found.Matches, candidate)
			}
		}
	}
	return found
}

// candidates returns the unfinished end of a command, and what might replace it.
func (s *Session) candidates(name, typed string) (partial string, words []string) {
	params := s.options.Settings.Params
	if partial = lastVariable.FindString(typed); partial != "" {
		return partial, lists.Map(slices.Sorted(maps.Keys(params)), func(param string) string { return "$" + param })
	}
	if partial = lastWord.FindString(typed); partial == typed {
		return partial, s.names()
	}
	plain := strings.ReplaceAll(partial, `\`, "")
	if s.isCommand(name) {
		_, rest := cellparse.CutName(strings.TrimSuffix(typed, partial))
		args, _ := expand(rest, params) // Arguments still being typed may be malformed.
		words = s.options.Commands.Complete(name, args, plain)
	} else {
		words = Files(plain)
	}
	return partial, lists.Map(words, func(word string) string { return special.ReplaceAllString(word, `\$0`) })
}

// Files returns the paths that start with a prefix. Folders end in a slash.
func Files(prefix string) (paths []string) {
	dir, start := filepath.Split(prefix)
	entries, _ := os.ReadDir(fromHome(dir) + ".") // A folder that is not there holds no matches.
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || (start == "" && name[0] == '.') {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		paths = append(paths, dir+name)
	}
	return paths
}

// Inspect returns help, by MIME type, on what is at the cursor. It may be empty.
func (s *Session) Inspect(ctx context.Context, code string, cursor int) map[string]any {
	before, in, inGo := atCursor(code, cursor)
	var reply struct {
		Data map[string]any `json:"data"`
	}
	switch {
	case in != nil && s.isCommand(in.Name):
		return map[string]any{"text/plain": s.options.Commands.Usage(in.Name)}
	case in != nil:
		return map[string]any{"text/markdown": s.overview(), "text/plain": s.overview()}
	case inGo && s.ask(ctx, "inspect_request", code, len(utf16.Encode([]rune(before))), &reply) && reply.Data != nil:
		return reply.Data
	}
	return map[string]any{}
}

// ask puts a question about Go code to gonb, and reports whether it answered.
func (s *Session) ask(ctx context.Context, msgType, code string, cursor int, reply any) bool {
	child, err := s.gonb(ctx, func(message string) { log.Print("perfnb: ", message) })
	var content json.RawMessage
	if err == nil {
		content, err = child.Ask(ctx, msgType, map[string]any{"code": code, "cursor_pos": cursor, "detail_level": 0})
	}
	if err != nil {
		log.Print("perfnb: ", err)
	}
	return json.Unmarshal(content, reply) == nil
}
