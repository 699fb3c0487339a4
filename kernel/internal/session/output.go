package session

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/runners"
)

// output makes a front end safe to use from the goroutines of a cell.
type output struct {
	mu    sync.Mutex
	front Frontend
	// blocks counts the blocks shown.
	blocks int
	// unfinished is set while progress is on show, and measured once a round has
	// finished.
	unfinished, measured bool
}

func (o *output) publish(msgType string, content json.RawMessage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.front.Publish(msgType, content)
}

// send publishes content that is made of strings, and so can always be written.
func (o *output) send(msgType string, content map[string]any) {
	data, _ := json.Marshal(content)
	o.publish(msgType, data)
}

func (o *output) print(stream, text string) {
	o.send(ipynb.StreamOutput, map[string]any{"name": stream, "text": text})
}

func (o *output) show(blocks ...report.Block) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.blocks += len(blocks)
	return o.front.Show(blocks)
}

func (o *output) progress(p runners.Progress) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unfinished, o.measured = !p.Done, o.measured || p.Rounds > 0
	o.front.Progress(p)
}

// endProgress removes the progress of work that has ended without saying so.
func (o *output) endProgress() {
	if o.unfinished {
		o.progress(runners.Progress{Done: true})
	}
}

func (o *output) note(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.front.Note(text)
}

func (o *output) askInput(content json.RawMessage) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.front.AskInput(content)
}

// stream returns a writer for "stdout" or "stderr" that never divides a character.
func (o *output) stream(name string) io.WriteCloser {
	return &chunker{emit: func(text string) { o.print(name, text) }, whole: func(data []byte) int {
		for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
			if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
				return start
			}
		}
		return len(data)
	}}
}

// notes returns a writer whose lines become notes.
func (o *output) notes() io.WriteCloser {
	return &chunker{
		emit:  func(text string) { o.note(strings.TrimRight(text, "\n")) },
		whole: func(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 },
	}
}

// chunker passes on what is written to it in whole pieces.
type chunker struct {
	emit func(text string)
	// whole returns the length of the data's complete pieces.
	whole func(data []byte) int
	held  []byte
}

func (c *chunker) Write(p []byte) (int, error) {
	c.held = append(c.held, p...)
	c.release(c.whole(c.held))
	return len(p), nil
}

func (c *chunker) Close() error {
	c.release(len(c.held))
	return nil
}

func (c *chunker) release(n int) {
	if n > 0 {
		c.emit(string(c.held[:n]))
		c.held = c.held[n:]
	}
}
