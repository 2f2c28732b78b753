package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A contender is a process that listens on loopback, or else on its standard input.
type contender struct {
	name, address string
	pipe          *pipeClient
	// isAmbit is set for one that starts tasks.
	isAmbit bool
	cmd     *exec.Cmd
	logFile string
}

func (l *lab) command(ctx context.Context, name string, args []string) *contender {
	c := &contender{name: name, logFile: filepath.Join(l.dir, name+".log"), cmd: exec.CommandContext(ctx, args[0], args[1:]...)}
	c.cmd.Dir = l.dir
	c.cmd.Env = append(os.Environ(), "HOME="+l.dir, "XDG_CONFIG_HOME="+l.dir, "XDG_STATE_HOME="+l.dir, "XDG_DATA_HOME="+l.dir,
		"TOOLHIVE_SKIP_UPDATE_CHECK=true", "TOOLHIVE_USAGE_METRICS_ENABLED=false")
	return c
}

func (l *lab) launch(c *contender) error {
	output, err := os.Create(c.logFile)
	if err != nil {
		return err
	}
	defer output.Close()
	if c.cmd.Stderr = output; c.pipe == nil {
		c.cmd.Stdout = output
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	l.started = append(l.started, c)
	return nil
}

// start runs the command that argv gives for a free address, and waits until it listens.
func (l *lab) start(ctx context.Context, name string, argv func(address string) []string) (*contender, error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := probe.Addr().String()
	probe.Close()
	c := l.command(ctx, name, argv(address))
	c.address = address
	if err := l.launch(c); err != nil {
		return nil, err
	}
	for began := time.Now(); time.Since(began) < 30*time.Second && ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if conn, err := net.Dial("tcp", c.address); err == nil {
			return c, conn.Close()
		}
	}
	return nil, c.failed(errors.New("it does not listen"))
}

// startPiped runs a command that serves one client on its standard input and output.
func (l *lab) startPiped(ctx context.Context, name string, args ...string) (*contender, error) {
	c := l.command(ctx, name, args)
	in, inErr := c.cmd.StdinPipe()
	out, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	c.pipe = &pipeClient{WriteCloser: in, lines: wire.NewLineReader(out, maxMessage)}
	return c, l.launch(c)
}

func (c *contender) connect() (client, error) {
	if c.pipe != nil {
		return c.pipe, nil
	}
	return dial(c.address)
}

func (c *contender) stop() {
	_ = c.cmd.Process.Signal(os.Interrupt)
	defer time.AfterFunc(5*time.Second, func() { _ = c.cmd.Process.Kill() }).Stop()
	_ = c.cmd.Wait()
}

// failed adds the end of the contender's output to an error, if there is one.
func (c *contender) failed(err error) error {
	if err == nil {
		return nil
	}
	data, _ := os.ReadFile(c.logFile)
	return fmt.Errorf("%s: %w\n%s", c.name, err, data[max(0, len(data)-4096):])
}

// cpu is how long the process has run so far. The scheduler counts that in
// nanoseconds for each thread, and a Go program's threads last as long as it does.
func (c *contender) cpu() (total time.Duration, err error) {
	threads, err := procfs.AllThreads(c.cmd.Process.Pid)
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		if err != nil {
			return 0, err
		}
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total, err
}

func (c *contender) peakMegabytes() (float64, error) {
	process, err := procfs.NewProc(c.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmHWM) / 1e6, err
}

func (c *contender) url() string { return "http://" + c.address }
