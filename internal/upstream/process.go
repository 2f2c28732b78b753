package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// exitGrace is how long a process has to go, once after its input closes and once after it is told to.
	exitGrace = time.Second
	// outputGrace is how long to wait for the last output of a process whose children may hold its pipes open.
	outputGrace = 500 * time.Millisecond
)

// A process is the stdio transport.
type process struct {
	*link
	group                 *group
	stdin, stdout, stderr *os.File
	lines                 chan []byte // unbuffered, so that a request that was never taken is known not to have run
	exited                chan struct{}
	tail                  tail
}

func startProcess(l *link) error {
	c := &l.pool.config
	if len(c.Command) == 0 {
		return errors.New("the upstream has no command")
	}
	cmd := exec.Command(program(c), c.Command[1:]...)
	cmd.Dir, cmd.Env = c.Dir, environment(os.Environ(), c.Env)
	p := &process{link: l, lines: make(chan []byte), exited: make(chan struct{})}

	// With pipes of our own, Wait neither closes them before they are read nor waits for grandchildren.
	stdin, toStdin, err1 := os.Pipe()
	fromStdout, stdout, err2 := os.Pipe()
	fromStderr, stderr, err3 := os.Pipe()
	defer closeFiles(stdin, stdout, stderr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	p.stdin, p.stdout, p.stderr = toStdin, fromStdout, fromStderr
	err := errors.Join(err1, err2, err3)
	if err == nil {
		p.group, err = startGroup(cmd)
	}
	if err != nil {
		closeFiles(p.stdin, p.stdout, p.stderr)
		return fmt.Errorf("cannot start the server: %w", err)
	}
	l.transport = p
	go p.write()
	go p.supervise(cmd)
	return nil
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// supervise reads the process's output, and ends the link when the process does.
func (p *process) supervise(cmd *exec.Cmd) {
	var output sync.WaitGroup
	output.Go(p.read)
	output.Go(func() { _, _ = io.Copy(&p.tail, p.stderr) })
	drained := make(chan struct{})
	go func() {
		output.Wait()
		close(drained)
	}()

	_ = cmd.Wait()
	close(p.exited)
	exit := fmt.Errorf("the server exited (%s)", cmd.ProcessState)
	expected := p.ctx.Err() != nil
	// No new request may find the link while those in flight wait for the last output.
	p.pool.withdraw(p.link)
	select {
	case <-drained:
	case <-time.After(outputGrace):
	}
	if text := p.tail.text(&p.pool.config); text != "" {
		exit = fmt.Errorf("%w; its last output: %s", exit, text)
	}
	if !expected {
		p.pool.log.Warn("upstream process ended", "error", exit)
	}
	p.pool.end(p.link, exit)
}

func (p *process) read() {
	lines := wire.NewLineReader(p.stdout, p.pool.options.MaxMessage)
	for {
		line, err := lines.Next()
		switch {
		case err == nil && bytes.Contains(line, []byte("jsonrpc")):
			p.receive(line, nil)
		case err == nil: // A banner or a log line, even one in JSON.
		case !p.skipped(err, nil):
			go p.endUnlessExiting(errors.New("the server closed its output"))
			return
		}
	}
}

func (p *process) write() {
	for {
		select {
		case <-p.ctx.Done():
			return
		case line := <-p.lines:
			_ = p.stdin.SetWriteDeadline(time.Now().Add(max(p.pool.config.Timeout, p.pool.startLimit())))
			if _, err := p.stdin.Write(line); err != nil {
				p.endUnlessExiting(errors.New("the server stopped reading its input"))
				return
			}
		}
	}
}

// endUnlessExiting leaves it to an exit, if one follows, to say what went wrong.
func (p *process) endUnlessExiting(why error) {
	select {
	case <-p.exited:
	case <-time.After(outputGrace):
		p.pool.end(p.link, why)
	}
}

func (p *process) request(x *exchange, m *wire.Message) error {
	if err := p.send(x.ctx, m, x.auth); err != nil {
		return err
	}
	x.sent = true
	<-x.ctx.Done()
	return context.Cause(x.ctx)
}

func (p *process) send(ctx context.Context, m *wire.Message, _ Auth) error {
	select {
	case p.lines <- append(m.Append(nil), '\n'):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// close asks ever less politely, and spares nothing that the process started.
func (p *process) close() {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-p.pool.forced.Done():
	case <-time.After(exitGrace):
	}
	ctx, cancel := context.WithTimeout(p.pool.forced, exitGrace)
	defer cancel()
	p.group.end(ctx)
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	closeFiles(p.stdout, p.stderr)
}
