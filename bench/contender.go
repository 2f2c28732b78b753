package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
)

// A contender is a process that listens on loopback.
type contender struct {
	name, address string
	cmd           *exec.Cmd
	logFile       string
}

// start runs the command that argv gives for a free address, and waits until it listens.
func (l *lab) start(ctx context.Context, name string, argv func(address string) []string) (*contender, error) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &contender{name: name, address: probe.Addr().String(), logFile: filepath.Join(l.dir, name+".log")}
	probe.Close()
	output, err := os.Create(c.logFile)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	args := argv(c.address)
	c.cmd = exec.CommandContext(ctx, args[0], args[1:]...)
	c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr = l.dir, output, output
	c.cmd.Env = append(os.Environ(), "HOME="+l.dir, "XDG_CONFIG_HOME="+l.dir, "XDG_STATE_HOME="+l.dir, "XDG_DATA_HOME="+l.dir,
		"TOOLHIVE_SKIP_UPDATE_CHECK=true", "TOOLHIVE_USAGE_METRICS_ENABLED=false")
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	l.started = append(l.started, c)
	for range 1200 {
		if conn, err := net.Dial("tcp", c.address); err == nil {
			return c, conn.Close()
		}
		time.Sleep(25 * time.Millisecond)
	}
	return nil, fmt.Errorf("%s does not listen:\n%s", name, c.output())
}

func (c *contender) stop() {
	_ = c.cmd.Process.Signal(os.Interrupt)
	defer time.AfterFunc(5*time.Second, func() { _ = c.cmd.Process.Kill() }).Stop()
	_ = c.cmd.Wait()
}

func (c *contender) output() []byte {
	data, _ := os.ReadFile(c.logFile)
	return data[max(0, len(data)-4096):]
}

// cpu is the process's user and system time so far.
func (c *contender) cpu() (time.Duration, error) {
	process, err := procfs.NewProc(c.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), err
}

func (c *contender) peakResident() (uint64, error) {
	process, err := procfs.NewProc(c.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.VmHWM, err
}
