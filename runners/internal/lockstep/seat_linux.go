package lockstep

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A request is three 64-bit numbers, little-endian: one of these kinds and two arguments. The
// process then waits for one number in answer. Times are nanoseconds of CLOCK_MONOTONIC.
const (
	// align gives the process's id, and is answered when every process has come as far.
	// The first begins its turns. An answer of 1 stands for [Round].OneThread.
	align = 1 + iota
	// lost asks how much of the time between two instants was not the process's own.
	lost
	// finish ends its turns, and is answered when it may go on alone.
	finish
	// refuse says that its timer cannot leave out the others' turns. It is not answered.
	refuse
	// exited is perfnb's own note that the process is gone.
	exited
)

type request struct{ Kind, A, B int64 }

// seated is a player and its process.
type seated struct {
	Player
	// ask and answer are open for reading and writing, so that neither side waits to open them.
	ask, answer int
	cancel      context.CancelFunc
	done        chan struct{}
	err         error

	tasks *tasks
	// stage counts the times that it has aligned. It waits for an answer if owed.
	stage          int
	owed, finished bool
	account
}

// sit starts a player.
func sit(ctx context.Context, player Player, seat *Seat) (s *seated, err error) {
	s = &seated{Player: player, done: make(chan struct{})}
	if err := os.Mkdir(seat.Dir, 0o700); err != nil {
		return nil, err
	}
	if s.ask, err = openPipe(filepath.Join(seat.Dir, "ask")); err != nil {
		return nil, err
	}
	if s.answer, err = openPipe(filepath.Join(seat.Dir, "answer")); err != nil {
		return nil, errors.Join(err, unix.Close(s.ask))
	}
	ctx, s.cancel = context.WithCancel(context.WithValue(ctx, seatKey{}, seat))
	go func() {
		defer close(s.done)
		seat.baton.Lock()
		defer seat.baton.Unlock()
		s.err = player.Run(ctx)
		write(s.ask, request{Kind: exited})
	}()
	return s, nil
}

func openPipe(path string) (int, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return 0, err
	}
	return unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
}

func write(pipe int, message any) {
	data, _ := binary.Append(nil, binary.LittleEndian, message)
	_, _ = unix.Write(pipe, data) // it has a reader, and room
}

// next waits for a request until an instant, and returns one of no kind if none comes.
func (s *seated) next(until time.Duration) (r request) {
	for left := until - now(); left > 0; left = until - now() {
		if s.poll(left) {
			var data [24]byte
			_, _ = unix.Read(s.ask, data[:]) // so short a write is never divided
			_, _ = binary.Decode(data[:], binary.LittleEndian, &r)
			break
		}
	}
	return r
}

// poll reports whether a request comes in time. If Go knew of a wait in a turn, its monitor
// thread would wake every 20 µs beside the benchmark.
func (s *seated) poll(limit time.Duration) bool {
	pipe, timeout := unix.PollFd{Fd: int32(s.ask), Events: unix.POLLIN}, unix.NsecToTimespec(int64(limit))
	if s.stage == 0 {
		ready, _ := unix.Ppoll([]unix.PollFd{pipe}, &timeout, nil)
		return ready > 0
	}
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&pipe)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return errno == 0 && ready > 0
}

// leave ends the process if it is still there, frozen or not.
func (s *seated) leave() {
	s.cancel()
	<-s.done
	_, _ = unix.Close(s.ask), unix.Close(s.answer)
	if s.tasks != nil {
		s.tasks.close()
	}
}

func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t)
	return time.Duration(t.Nano())
}
