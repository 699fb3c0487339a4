package journal

import (
	"bytes"
	"testing"
	"time"
)

// disk keeps apart what was written and what a power cut would leave.
type disk struct {
	bytes.Buffer
	durable, flushes int
	latency          time.Duration
}

func (d *disk) Sync() error {
	time.Sleep(d.latency)
	d.durable, d.flushes = bytes.Count(d.Bytes(), []byte("\n")), d.flushes+1
	return nil
}

func (d *disk) Close() error { return nil }

func TestQuickRoundsShareAFlushAndSlowOnesGetTheirOwn(t *testing.T) {
	d := &disk{latency: 10 * time.Millisecond}
	w := &Writer{log: d}
	write := func() {
		if err := w.Write(Round{}); err != nil {
			t.Fatal(err)
		}
	}
	for range 100 {
		write()
	}
	if err := w.Flush(); err != nil || d.durable != 100 || d.flushes > 50 {
		t.Errorf("%d flushes made %d of 100 rounds durable (%v)", d.flushes, d.durable, err)
	}
	time.Sleep(maxUnflushed)
	if write(); d.durable != 101 {
		t.Error("a slow round was not flushed as it ended")
	}
}
