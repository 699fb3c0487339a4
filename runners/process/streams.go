package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/internal/excerpt"
)

const (
	// These bound the two ends of the output that an error carries.
	headBytes, headLines = 2 << 10, 15
	tailBytes, tailLines = 8 << 10, 60
	// pipeLimit is the most that a pipe holds, by Linux's default pipe-max-size.
	pipeLimit = 1 << 20
)

// tail keeps the end of what is written to it, and a little of the start.
type tail struct {
	head, data []byte
	size       int
}

func (t *tail) add(p []byte) {
	t.size += len(p)
	t.head = append(t.head, p[:min(len(p), headBytes+1-len(t.head))]...)
	t.data = append(t.data, p[max(0, len(p)-keptBytes):]...)
	if extra := len(t.data) - keptBytes; extra > 0 {
		t.data = t.data[:copy(t.data, t.data[extra:])]
	}
}

// keptBytes is enough for an output that needs no cut.
const keptBytes = headBytes + tailBytes

func (t *tail) String() string {
	text := string(bytes.TrimRight(t.data, " \t\r\n"))
	start := strings.SplitAfter(excerpt.Start(string(t.head), headBytes), "\n")
	end := strings.SplitAfter(excerpt.End(text, tailBytes), "\n")
	first, last := strings.Join(start[:min(len(start), headLines)], ""), strings.Join(end[max(0, len(end)-tailLines):], "")
	if left := t.size - (len(t.data) - len(text)) - len(first) - len(last); left > 0 {
		text = strings.TrimSuffix(first, "\n") + excerpt.Gap(left) + last
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// streams is a child's standard input, output and error.
type streams struct {
	// child holds the child's three files, and readers our ends of its output.
	child, readers []*os.File
	drained        sync.WaitGroup
	// linger keeps the pipes open for processes left in the background, which
	// would otherwise die of SIGPIPE.
	linger bool

	mu   sync.Mutex
	tail tail
	err  error
}

func openStreams(cmd Command) (*streams, error) {
	s := &streams{}
	err := s.openInput(cmd.Stdin)
	if err == nil {
		err = s.openOutput(cmd.Stdout)
	}
	if err == nil && sameWriter(cmd.Stdout, cmd.Stderr) {
		s.child = append(s.child, s.child[1]) // one pipe keeps the order
	} else if err == nil {
		err = s.openOutput(cmd.Stderr)
	}
	if err != nil {
		_, _ = s.finish()
		return nil, err
	}
	return s, nil
}

func sameWriter(a, b io.Writer) (same bool) {
	defer func() { _ = recover() }() // some types cannot be compared
	return a == b
}

func (s *streams) openInput(from io.Reader) error {
	if from == nil {
		null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // os.Open takes five more calls
		s.child = append(s.child, os.NewFile(uintptr(null), os.DevNull))
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.child = append(s.child, r)
	go func() {
		defer w.Close()
		_, _ = io.Copy(w, from) // a process need not read all its input
	}()
	return nil
}

func (s *streams) openOutput(to io.Writer) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.child, s.readers = append(s.child, w), append(s.readers, r)
	s.drained.Go(func() { s.drain(r, to) })
	return nil
}

func (s *streams) descriptors() []uintptr {
	return []uintptr{s.child[0].Fd(), s.child[1].Fd(), s.child[2].Fd()}
}

// buffers spares a fast command's rounds the collections that fresh ones would cause.
var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// drain copies output until finish sets a deadline, then takes what is left.
// It does not wait for the end of the file: a daemon may hold the pipe open.
func (s *streams) drain(r *os.File, to io.Writer) {
	pooled := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(pooled)
	buffer := pooled[:]
	for {
		n, err := r.Read(buffer)
		s.deliver(buffer[:n], to)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return
		}
	}
	raw, err := r.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for left := pipeLimit; left > 0; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			s.deliver(buffer[:n], to)
			left -= n
		}
	})
}

func (s *streams) deliver(p []byte, to io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail.add(p)
	if to != nil && s.err == nil && len(p) > 0 {
		_, s.err = to.Write(p)
	}
}

// finish returns the end of the output, and any error in passing it on.
func (s *streams) finish() (string, error) {
	for _, f := range s.child {
		f.Close()
	}
	for _, r := range s.readers {
		_ = r.SetReadDeadline(time.Now())
	}
	s.drained.Wait()
	for _, r := range s.readers {
		if !s.linger {
			r.Close()
			continue
		}
		go func() {
			defer r.Close()
			_ = r.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, r)
		}()
	}
	return s.tail.String(), s.err
}
