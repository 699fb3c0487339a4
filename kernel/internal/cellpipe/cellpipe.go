// Package cellpipe carries blocks, progress and errors from a Go cell to the
// kernel.
//
// A message travels through gonb as a string under a MIME type of its own, so it
// keeps its place among the cell's other displays. The kernel answers through a
// named pipe once it has rendered the message, and the cell waits for that: the
// kernel is never still at work when the cell starts to time a process.
package cellpipe

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// MIMEType labels a [Message]. It never reaches a notebook.
const MIMEType = "application/vnd.perfnb.cell+json"

const (
	pipeName = "receipts"
	// receiptTimeout is how long a cell waits for a receipt before it carries on.
	receiptTimeout = 30 * time.Second
)

// Message is what a cell tells the kernel.
type Message struct {
	// ID is echoed in the receipt.
	ID       string            `json:"id"`
	Blocks   []report.Block    `json:"blocks,omitempty"`
	Progress *runners.Progress `json:"progress,omitempty"`
	// Error explains why the cell is about to exit.
	Error string `json:"error,omitempty"`
}

// Connected reports whether this process is a Go cell of the perfnb kernel.
func Connected() bool { return gonbui.IsNotebook && os.Getenv(settings.SessionVariable) != "" }

var sending struct {
	sync.Mutex
	count int
}

// Send delivers a message from a cell, and waits until it has been shown.
func Send(m Message) error {
	sending.Lock()
	defer sending.Unlock()
	sending.count++
	m.ID = fmt.Sprintf("%d-%d", os.Getpid(), sending.count)
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	pipe, err := os.Open(filepath.Join(os.Getenv(settings.SessionVariable), pipeName))
	if err != nil {
		return fmt.Errorf("cannot reach the kernel: %w; restart it", err)
	}
	defer pipe.Close()

	gonbui.SendData(&protocol.DisplayData{Data: map[protocol.MIMEType]any{MIMEType: string(data)}})
	gonbui.Sync()
	if err := gonbui.Error(); err != nil {
		return fmt.Errorf("cannot reach the kernel: %w; restart it", err)
	}
	_ = pipe.SetReadDeadline(time.Now().Add(receiptTimeout)) // macOS has no deadlines on named pipes.
	// A cell that was interrupted may have left its receipt behind.
	for receipts := bufio.NewScanner(pipe); receipts.Scan(); {
		if receipts.Text() == m.ID {
			break
		}
	}
	return nil
}

// Receipts is the kernel's end of the named pipe.
type Receipts struct{ io.WriteCloser }

// Listen makes the named pipe in the kernel's private folder.
func Listen(session string) (*Receipts, error) {
	path := filepath.Join(session, pipeName)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("cannot make the pipe %s: %w", path, err)
	}
	// Holding both ends lets the kernel and its cells open it in any order.
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	return &Receipts{pipe}, err
}

// Confirm lets the cell that sent a message carry on.
func (r *Receipts) Confirm(m Message) { fmt.Fprintln(r, m.ID) }
