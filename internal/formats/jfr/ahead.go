package jfr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
)

const (
	// maxChunk bounds the memory that reading takes. The JDK starts a new
	// chunk at 12 MB, and async-profiler at 100 MB.
	maxChunk = 2 << 30
	// maxAhead is how many bytes may be waiting before no more are read.
	maxAhead = 64 << 20
)

// readAhead opens the next few chunks while the caller is busy with one.
type readAhead struct {
	source  io.Reader
	queue   []*pendingChunk
	waiting int
	// current is the chunk that the caller is reading. spare holds finished chunks' buffers.
	current *pendingChunk
	spare   []*bytes.Buffer
	ended   bool
	known   metadataCache
}

// pendingChunk is a chunk that is being opened. chunk and err are set once done is closed.
type pendingChunk struct {
	buffer *bytes.Buffer
	done   chan struct{}
	chunk  *chunk
	err    error
}

// next returns the next chunk, or nil after the last. It is valid until the next call.
func (a *readAhead) next() (*pendingChunk, error) {
	if a.current != nil {
		a.spare = append(a.spare, a.current.buffer)
	}
	for !a.ended && len(a.queue) <= min(runtime.GOMAXPROCS(0), 8) && a.waiting < maxAhead {
		o := &pendingChunk{buffer: new(bytes.Buffer), done: make(chan struct{})}
		if last := len(a.spare) - 1; last >= 0 {
			o.buffer, a.spare = a.spare[last], a.spare[:last]
		}
		if err := a.fill(o.buffer); err != nil {
			return nil, err
		}
		if o.buffer.Len() == 0 && (a.current != nil || len(a.queue) > 0) {
			break
		}
		a.queue, a.waiting = append(a.queue, o), a.waiting+o.buffer.Len()
		go func() {
			defer close(o.done)
			o.chunk, o.err = openChunk(o.buffer.Bytes(), &a.known)
		}()
	}
	if len(a.queue) == 0 {
		return nil, nil
	}
	a.current, a.queue[0], a.queue = a.queue[0], nil, a.queue[1:]
	a.waiting -= a.current.buffer.Len()
	<-a.current.done
	return a.current, nil
}

// fill reads as much of the next chunk as there is.
func (a *readAhead) fill(buffer *bytes.Buffer) error {
	buffer.Reset()
	_, err := io.CopyN(buffer, a.source, headerSize)
	whole := err == nil && bytes.HasPrefix(buffer.Bytes(), []byte(Magic))
	if whole {
		size := binary.BigEndian.Uint64(buffer.Bytes()[8:])
		if size > maxChunk {
			return fmt.Errorf("a chunk is damaged, or larger than the limit of %d GiB; record with a smaller maxchunksize", maxChunk>>30)
		}
		buffer.Grow(min(int(size), maxAhead) + bytes.MinRead)
		_, err = io.CopyN(buffer, a.source, int64(size)-headerSize)
	}
	if a.ended = !whole || err != nil; errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
