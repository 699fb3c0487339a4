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
	"github.com/perfnb/perfnb/kernel/internal/quote"
	"github.com/perfnb/perfnb/runners"
)

// output makes a front end safe to use from the goroutines of a cell.
type output struct {
	mu    sync.Mutex
	front Frontend
	// limit takes all that the cell's programs print and display.
	limit limiter
	// blocks counts the blocks shown.
	blocks int
	shown  quote.Shown
	// unfinished is set while progress is on show, and measured once a round has
	// finished.
	unfinished, measured bool
}

func (o *output) publish(msgType string, content json.RawMessage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.limit.publish(msgType, content)
}

// print shows text of perfnb's own, which is never cut.
func (o *output) print(stream, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.front.Publish(ipynb.StreamOutput, streamContent(stream, text))
}

// echo shows what a program printed.
func (o *output) echo(stream, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.limit.print(stream, text)
}

// flush shows the end of a long output.
func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.limit.flush()
}

func (o *output) show(blocks ...report.Block) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.blocks += len(blocks)
	o.shown.Add(blocks...)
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
	o.limit.flush()
	return o.front.AskInput(content)
}

// stream returns a writer for "stdout" or "stderr" that never divides a character.
func stream(name string, show func(stream, text string)) io.WriteCloser {
	return &chunker{emit: func(text string) { show(name, text) }, whole: wholeCharacters}
}

func wholeCharacters(data []byte) int {
	for start := len(data) - 1; start >= max(0, len(data)-utf8.UTFMax); start-- {
		if utf8.RuneStart(data[start]) && !utf8.FullRune(data[start:]) {
			return start
		}
	}
	return len(data)
}

// maxNotes is the most text that a magic shows as notes. More is a program's output.
const maxNotes = 64 << 10

// notes returns a writer whose lines become notes.
func (o *output) notes() io.WriteCloser {
	written := 0
	return &chunker{
		emit: func(text string) {
			if written += len(text); written > maxNotes {
				o.echo("stderr", text)
			} else {
				o.note(strings.TrimRight(text, "\n"))
			}
		},
		whole: func(data []byte) int {
			if len(data) > maxNotes {
				return wholeCharacters(data)
			}
			return bytes.LastIndexByte(data, '\n') + 1
		},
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
