// Package keeper is a helper process that stays beside a command, on Linux, for as
// long as anything that the command started is running. It adopts orphans, so that a
// daemon can be found and killed, and its end is noticed. If asked, it also traces
// which files those processes use, until it is told to let go of them.
//
// The helper is the same executable, taken over while packages are initialised.
// This package imports little, so that it is initialised before most others.
package keeper

import (
	"strconv"
	"strings"
)

// Name is the program name that turns an executable into the helper. Its arguments
// are [Trace], [Filter] or "", a program's path, and that program's own arguments. It writes
// events to the socket that is its file 3, where any byte ends the tracing.
const Name = "perfnb-keeper"

// Trace stops the processes at every system call, and so gives up after many, saying
// [TooBusy]. Filter stops them only at those that matter, but kills them to end the tracing.
const (
	Trace  = "trace"
	Filter = "filter"

	TooBusy = "it makes too many system calls"
)

// Kind is a kind of [Event].
type Kind byte

// The kinds of event. Those from Began on come only from tracing.
const (
	// Failed says that the command did not start. Number is the error's.
	Failed Kind = 'F'
	// Exited is the command's end, and Orphan that of a process whose parent ended
	// first. Number is the wait status. Text is what the command used (its user and
	// system nanoseconds and peak kilobytes), or the orphan's name.
	Exited Kind = 'X'
	Orphan Kind = 'O'
	// Released answers the request to end the tracing, unless the helper ends first.
	Released Kind = 'R'
	// Untraced says that some process runs unseen. Text says why.
	Untraced Kind = 'U'

	// Began is a process's start, and Number its parent. Ended is its end.
	Began Kind = 'b'
	Ended Kind = 'e'
	// Threaded says that a process has started a thread.
	Threaded Kind = 'T'
	// Text is a file that was executed, opened for reading, only looked at, or looked for in vain.
	Executed Kind = 'x'
	Opened   Kind = 'o'
	Found    Kind = 'f'
	Missing  Kind = 'm'
	// Text is an address that was bound, was already in use, or was connected to.
	Bound     Kind = 'a'
	InUse     Kind = 'u'
	Connected Kind = 'c'
)

// Event is something that a process did.
type Event struct {
	Kind        Kind
	Pid, Number int
	Text        string
}

// record returns the event as it is sent, ended by a NUL.
func (e Event) record() []byte {
	return []byte(string(rune(e.Kind)) + strconv.Itoa(e.Pid) + " " + strconv.Itoa(e.Number) + " " + e.Text + "\x00")
}

// Parse reads one event, which ends with a NUL.
func Parse(record string) Event {
	fields := strings.SplitN(record[1:len(record)-1], " ", 3)
	pid, _ := strconv.Atoi(fields[0]) // both ends are one executable
	number, _ := strconv.Atoi(fields[1])
	return Event{Kind(record[0]), pid, number, fields[2]}
}
