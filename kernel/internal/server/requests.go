package server

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/session"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// content is the content of a message.
type content map[string]any

var errUnsupported = errors.New("this kernel does not support the request")

// reply answers a request, with the status "ok" unless the content has another.
func reply(request *jupyter.Message, c content) *jupyter.Message {
	if c["status"] == nil {
		c["status"] = "ok"
	}
	return jupyter.NewMessage(request, strings.TrimSuffix(request.Header.Type, "_request")+"_reply", c)
}

func errorReply(request *jupyter.Message, err error) *jupyter.Message {
	return reply(request, content{"status": "error", "ename": "Error", "evalue": err.Error(), "traceback": []string{err.Error()}})
}

func kernelInfo() content {
	return content{
		"protocol_version":       jupyter.ProtocolVersion,
		"implementation":         ipynb.KernelName,
		"implementation_version": version.Number(),
		"language_info":          content{"name": "go", "version": "1", "mimetype": "text/x-go", "file_extension": ".go"},
		"banner":                 version.Generator() + ": Go, with magics that verify performance claims. Try %help.",
		"help_links": []content{
			{"text": "Go", "url": "https://go.dev/doc/"},
			{"text": "gonb", "url": "https://github.com/janpfeifer/gonb"},
		},
	}
}

// answer replies to any request on the shell but one to execute.
func (s *server) answer(ctx context.Context, m *jupyter.Message) *jupyter.Message {
	var request struct {
		Code   string `json:"code"`
		Cursor int    `json:"cursor_pos"`
		historyRequest
	}
	if err := m.Decode(&request); err != nil {
		return errorReply(m, err)
	}
	switch m.Header.Type {
	case "kernel_info_request":
		return reply(m, kernelInfo())
	case "complete_request":
		found := s.session.Complete(ctx, request.Code, request.Cursor)
		return reply(m, content{"matches": found.Matches, "cursor_start": found.Start, "cursor_end": found.End, "metadata": content{}})
	case "inspect_request":
		data := s.session.Inspect(ctx, request.Code, request.Cursor)
		return reply(m, content{"found": len(data) > 0, "data": data, "metadata": content{}})
	case "is_complete_request":
		answer := content{"status": cellparse.Completeness(request.Code)}
		if answer["status"] == "incomplete" {
			answer["indent"] = ""
		}
		return reply(m, answer)
	case "history_request":
		return reply(m, content{"history": request.choose(s.session.History())})
	case "comm_info_request":
		return reply(m, content{"comms": content{}})
	}
	return errorReply(m, errUnsupported)
}

// thisSession numbers the only session that the history remembers.
const thisSession = 1

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    *int   `json:"stop"`
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

// choose returns the entries asked for, oldest first, as the protocol's triples.
func (h historyRequest) choose(history []session.Execution) [][3]any {
	glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(h.Pattern))
	pattern, err := regexp.Compile("(?s)^" + glob + "$")
	entries, seen := [][3]any{}, map[string]bool{}
	for i, cell := range slices.Backward(history) {
		count := i + 1
		switch {
		case h.Access == "range":
			if (h.Session != 0 && h.Session != thisSession) || count < h.Start || (h.Stop != nil && count >= *h.Stop) {
				continue
			}
		case h.N != nil && len(entries) >= *h.N:
			continue
		case h.Access == "search":
			if err != nil || (h.Pattern != "" && !pattern.MatchString(cell.Code)) || (h.Unique && seen[cell.Code]) {
				continue
			}
		}
		seen[cell.Code] = true
		entry := [3]any{thisSession, count, cell.Code}
		if h.Output {
			entry[2] = []any{cell.Code, nil} // A cell has no value to remember.
		}
		entries = append(entries, entry)
	}
	slices.Reverse(entries)
	return entries
}
