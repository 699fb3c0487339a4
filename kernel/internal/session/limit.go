package session

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/excerpt"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// A cell keeps so much of what its programs print and display, at its start and
// again at its end. Costs are in bytes of text, which is what a report shows.
const (
	endCost = 256 << 10
	// outputCost is charged for each separate output, as a front end is slow with many.
	outputCost = 256
	// richDiscount makes images and HTML cheaper, as only the notebook holds them.
	richDiscount = 64
)

// piece is one output: printed text, or else a message that displays something.
type piece struct {
	stream  string
	text    []byte
	msgType string
	content json.RawMessage
	// id names a display that can be updated, and rich is a display's cost.
	id   string
	rich int
}

func (p piece) cost() int { return outputCost + len(p.text) + p.rich }

// limiter passes on the start of a cell's output as it comes, holds the latest of
// the rest until flush, and counts what falls between.
type limiter struct {
	front Frontend
	// spent is the cost of what was passed on, and last the stream that was.
	spent int
	last  string
	// held is what has come since, once the start was full, and owed is its cost.
	held []piece
	owed int
	// lost counts the bytes dropped.
	lost int
}

func (l *limiter) publish(msgType string, content json.RawMessage) {
	var message struct {
		ipynb.Output
		Transient struct {
			ID string `json:"display_id"`
		} `json:"transient"`
	}
	switch msgType {
	case "clear_output":
		*l = limiter{front: l.front}
	case ipynb.StreamOutput, ipynb.DisplayOutput, ipynb.ResultOutput, updateMessage:
		if json.Unmarshal(content, &message) != nil || message.Data[report.MIMEType] != nil {
			break
		}
		if msgType == ipynb.StreamOutput {
			l.print(message.Name, string(message.Text))
		} else {
			l.display(fit(piece{msgType: msgType, content: content, id: message.Transient.ID}, message.Data))
		}
		return
	}
	l.front.Publish(msgType, content)
}

const updateMessage = "update_display_data"

// fit cuts a display that is too large by itself. Text keeps its two ends. Any
// other form would be broken by a cut, and is left out whole.
func fit(p piece, data ipynb.Data) piece {
	const maxText, maxRich = endCost / 4, endCost / 2 * richDiscount
	changed, dropped := false, 0
	for mimeType, form := range data {
		switch {
		case mimeType == "text/plain" || mimeType == "text/markdown":
			if text := data.Text(mimeType); len(text) > maxText {
				data.SetText(mimeType, excerpt.Ends(text, maxText))
				changed = true
			}
			p.rich += min(len(form), maxText)
		case len(form) > maxRich:
			delete(data, mimeType)
			dropped += len(form)
		default:
			p.rich += len(form) / richDiscount
		}
	}
	if dropped > 0 {
		data.SetText("text/plain", strings.TrimSpace(data.Text("text/plain")+excerpt.Gap(dropped)))
	}
	var fields map[string]json.RawMessage
	if (changed || dropped > 0) && json.Unmarshal(p.content, &fields) == nil {
		fields["data"], _ = json.Marshal(data) // It was JSON.
		p.content, _ = json.Marshal(fields)
	}
	return p
}

func (l *limiter) display(p piece) {
	if p.msgType == updateMessage {
		// An update replaces what was shown, so it adds nothing.
		if at := slices.IndexFunc(l.held, func(h piece) bool { return h.id == p.id }); at < 0 {
			l.send(p)
		} else {
			l.owed += p.rich - l.held[at].rich
			l.held[at].content, l.held[at].rich = p.content, p.rich
		}
		return
	}
	if l.held == nil && l.spent+p.cost() <= endCost {
		l.spent, l.last = l.spent+p.cost(), ""
		l.send(p)
		return
	}
	l.hold(p)
}

func (l *limiter) print(stream, text string) {
	if l.held == nil {
		if stream != l.last {
			l.spent += outputCost
		}
		start := excerpt.Start(text, max(0, endCost-l.spent))
		if l.spent, l.last, text = l.spent+len(start), stream, text[len(start):]; start != "" {
			l.send(piece{stream: stream, text: []byte(start)})
		}
	}
	if text != "" {
		l.hold(piece{stream: stream, text: []byte(text)})
	}
}

func (l *limiter) hold(p piece) {
	if l.held == nil {
		l.front.Note("The output is long, so only its end will follow, when the cell finishes.")
	}
	if last := len(l.held) - 1; last >= 0 && p.stream != "" && l.held[last].stream == p.stream {
		l.held[last].text, l.owed = append(l.held[last].text, p.text...), l.owed+len(p.text)
	} else {
		l.held, l.owed = append(l.held, p), l.owed+p.cost()
	}
	if l.owed > 2*endCost { // in batches, to keep small writes cheap
		l.trim()
	}
}

// trim drops the oldest of what is held, until that fits or is a single display.
func (l *limiter) trim() {
	for l.owed > endCost {
		first, excess := &l.held[0], l.owed-endCost
		if excess < len(first.text) {
			end := excerpt.End(string(first.text), len(first.text)-excess)
			cut := len(first.text) - len(end)
			first.text, l.owed, l.lost = []byte(end), l.owed-cut, l.lost+cut
		} else if len(l.held) > 1 {
			l.owed, l.lost, l.held = l.owed-first.cost(), l.lost+len(first.text)+len(first.content), l.held[1:]
		} else {
			return
		}
	}
}

// flush passes on what is held, after saying how much was dropped.
func (l *limiter) flush() {
	if l.trim(); l.lost > 0 {
		l.send(piece{stream: cmp.Or(l.last, "stdout"), text: []byte(excerpt.Gap(l.lost))})
	}
	for _, p := range l.held {
		l.send(p)
	}
	*l = limiter{front: l.front}
}

func (l *limiter) send(p piece) {
	if p.stream != "" {
		p.msgType, p.content = ipynb.StreamOutput, streamContent(p.stream, string(p.text))
	}
	l.front.Publish(p.msgType, p.content)
}

func streamContent(stream, text string) json.RawMessage {
	data, _ := json.Marshal(map[string]string{"name": stream, "text": text}) // Strings can be written.
	return data
}
