//go:build unix

package upstream

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A group is a process and all that it starts, but for any that leave its process group.
type group struct{ id int }

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	reaper.watch(cmd.Process.Pid, true)
	return &group{cmd.Process.Pid}, nil
}

// end asks the group to exit, and kills what is left of it when ctx ends.
func (g *group) end(ctx context.Context) {
	defer reaper.watch(g.id, false)
	for signal := syscall.SIGTERM; syscall.Kill(-g.id, signal) == nil; signal = 0 {
		if !sleep(ctx, 10*time.Millisecond) {
			_ = syscall.Kill(-g.id, syscall.SIGKILL)
			return
		}
	}
}

// reaperScript keeps the last line that it reads. Its input ends only when Ambit does, however that happens.
const reaperScript = `while read -r line; do targets=$line; done
[ -z "$targets" ] || { kill -s TERM -- $targets; sleep 1; kill -s KILL -- $targets; }`

// reaper is one shell that ends every server if Ambit is killed outright. It runs only while a server does.
var reaper groupReaper

type groupReaper struct {
	mu     sync.Mutex
	groups map[int]bool
	shell  *exec.Cmd
	input  io.WriteCloser
}

func (r *groupReaper) watch(id int, running bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.groups == nil {
		r.groups = map[int]bool{}
	}
	if r.groups[id] = running; !running {
		delete(r.groups, id)
	}
	// Where there is no shell, as in a bare container, the servers end with the container.
	if r.shell == nil && (!running || r.start() != nil) {
		return
	}
	var line strings.Builder
	for id := range r.groups {
		fmt.Fprintf(&line, "-%d ", id)
	}
	if _, err := fmt.Fprintln(r.input, line.String()); err != nil || len(r.groups) == 0 {
		_ = r.input.Close()
		go r.shell.Wait() //nolint:errcheck // only to collect it
		r.shell = nil
	}
}

func (r *groupReaper) start() (err error) {
	shell := exec.Command("/bin/sh", "-c", reaperScript)
	shell.Dir, shell.Env = "/", []string{"PATH=/usr/bin:/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if r.input, err = shell.StdinPipe(); err != nil {
		return err
	}
	if err = shell.Start(); err == nil {
		r.shell = shell
	}
	return err
}
