package gonb

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/runners/process"
)

// completer stands between gonb and gopls. Left alone, gonb starts gopls at
// once, and gopls loads the module's packages just when the first experiment is
// being timed. So gonb is given a stand-in that only waits, and the real gopls
// starts when the user first asks for a completion, and sleeps while cells run.
type completer struct {
	child *Child
	// stopBuild is not nil while gopls is wanted but may not be built yet.
	stopBuild context.CancelFunc
	building  sync.WaitGroup
}

// stubScript waits until the kernel closes a pipe. It removes itself so that a
// cell finds the user's own gopls.
const stubScript = `#!/bin/sh
pipe=${0%/*}/gopls.pipe
rm -f "$0"
[ -p "$pipe" ] && read -r _ <"$pipe"
`

func newCompleter(c *Child) (*completer, error) {
	path := filepath.Join(c.binDir(), "gopls")
	if c.options.Unsolicited != nil {
		if err := syscall.Mkfifo(path+".pipe", 0o600); err != nil {
			return nil, err
		}
		pipe, err := os.OpenFile(path+".pipe", os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(c.life, func() { pipe.Close() })
	}
	return &completer{child: c}, os.WriteFile(path, []byte(stubScript), 0o700)
}

// listen opens the socket on which gonb expects gopls.
func (g *completer) listen() {
	c := g.child
	if c.options.Unsolicited == nil {
		return
	}
	listener, err := net.Listen("unix", filepath.Join(c.module, "gopls_socket"))
	if err != nil {
		log.Printf("perfnb: Go code will not complete: %v", err)
		return
	}
	context.AfterFunc(c.life, func() { listener.Close() })
	c.running.Go(func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		context.AfterFunc(c.life, func() { conn.Close() })
		if err := g.serve(conn); err != nil && c.Alive() {
			log.Printf("perfnb: Go code will not complete: %v", err)
		}
	})
}

// serve answers the language server protocol's handshake, and replays it to
// gopls when there is a real question. gonb ignores the second answer.
func (g *completer) serve(conn net.Conn) error {
	var handshake bytes.Buffer
	in := bufio.NewReader(conn)
	for range []string{"initialize", "initialized"} {
		body, err := readFrame(in)
		if err != nil {
			return err
		}
		writeFrame(&handshake, body)
		var call struct {
			ID json.RawMessage `json:"id"`
		}
		if json.Unmarshal(body, &call) == nil && call.ID != nil {
			writeFrame(conn, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"capabilities":{}}}`, call.ID))
		}
	}
	if _, err := in.Peek(1); err != nil {
		return err
	}
	c := g.child
	defer os.Remove(filepath.Join(c.dir, "gopls.pid"))
	_, err := process.Run(c.life, c.withPID("gopls", process.Command{
		Args: []string{library.FindGopls()}, Dir: c.module, Stdin: io.MultiReader(&handshake, in), Stdout: conn,
	}))
	return err
}

func readFrame(in *bufio.Reader) ([]byte, error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(header.Get("Content-Length"), 10, 24)
	if err != nil {
		return nil, err
	}
	body := make([]byte, size)
	_, err = io.ReadFull(in, body)
	return body, err
}

func writeFrame(out io.Writer, body []byte) {
	fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

// ready reports whether there is a gopls, and if not starts to build one.
func (g *completer) ready() bool {
	if library.FindGopls() != "" {
		return true
	}
	if g.stopBuild == nil {
		log.Print("perfnb: building gopls, which completes Go code (first use only)")
		g.build()
	}
	return false
}

func (g *completer) build() {
	ctx, stop := context.WithCancel(g.child.life)
	g.stopBuild = stop
	g.building.Add(1)
	g.child.running.Go(func() {
		defer g.building.Done()
		if err := library.BuildGopls(ctx); err != nil && ctx.Err() == nil {
			log.Printf("perfnb: Go code will not complete: %v", err)
		}
	})
}

func (g *completer) pause() (resume func()) {
	if g.stopBuild != nil {
		g.stopBuild() // Go's build cache keeps what was compiled.
		g.building.Wait()
	}
	g.signal(syscall.SIGSTOP)
	return func() {
		g.signal(syscall.SIGCONT)
		if g.stopBuild != nil && g.child.Alive() {
			g.build()
		}
	}
}

func (g *completer) signal(signal syscall.Signal) {
	if pid := g.child.pidOf("gopls"); pid != 0 {
		_ = syscall.Kill(-pid, signal)
	}
}
