package jupyter

import (
	"context"
	"fmt"
	"os"

	"github.com/go-zeromq/zmq4"
)

// Sockets is a kernel's side of a connection. It answers heartbeats itself.
type Sockets struct {
	// Shell, Control and Stdin deliver the messages whose signatures are right.
	Shell, Control, Stdin chan *Message

	shell, control, stdin, iopub *channel
	all                          []zmq4.Socket
	cancel                       context.CancelFunc
}

// Listen opens a kernel's five sockets.
func Listen(c Connection) (*Sockets, error) {
	ctx, cancel := context.WithCancel(context.Background())
	open := func(socket zmq4.Socket) *channel { return &channel{socket: socket, key: key(c.Key)} }
	s := &Sockets{
		Shell: make(chan *Message), Control: make(chan *Message), Stdin: make(chan *Message),
		shell: open(zmq4.NewRouter(ctx)), control: open(zmq4.NewRouter(ctx)), stdin: open(zmq4.NewRouter(ctx)),
		iopub: open(zmq4.NewPub(ctx)), cancel: cancel,
	}
	heartbeat := zmq4.NewRep(ctx)
	s.all = []zmq4.Socket{s.iopub.socket, heartbeat, s.stdin.socket, s.control.socket, s.shell.socket}
	for i, port := range []int{c.IOPub, c.Heartbeat, c.Stdin, c.Control, c.Shell} {
		if c.Transport == "ipc" {
			// A kernel that was killed leaves its socket files for its successor.
			_ = os.Remove(c.endpoint(port)[len("ipc://"):])
		}
		if err := s.all[i].Listen(c.endpoint(port)); err != nil {
			s.Close()
			return nil, fmt.Errorf("cannot open the kernel's sockets: %w", err)
		}
	}
	go s.shell.receive(ctx, s.Shell)
	go s.control.receive(ctx, s.Control)
	go s.stdin.receive(ctx, s.Stdin)
	go func() {
		for ctx.Err() == nil {
			if ping, err := heartbeat.Recv(); err == nil {
				_ = heartbeat.Send(ping)
			}
		}
	}()
	return s, nil
}

// A client may leave at any time, so the methods that send report no errors.

// SendShell sends a reply to the client that made its parent request.
func (s *Sockets) SendShell(m *Message) { _ = s.shell.send(m.route, m) }

// SendControl is like SendShell, on the control channel.
func (s *Sockets) SendControl(m *Message) { _ = s.control.send(m.route, m) }

// SendStdin asks for input from the client that made the parent request.
func (s *Sockets) SendStdin(m *Message) { _ = s.stdin.send(m.route, m) }

// Publish sends a message to every client.
func (s *Sockets) Publish(m *Message) { _ = s.iopub.send([][]byte{[]byte(m.Header.Type)}, m) }

// Close closes the sockets.
func (s *Sockets) Close() {
	s.cancel()
	for _, socket := range s.all {
		_ = socket.Close()
	}
}
