//go:build outside

package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// lastingAddress is below the ports that the kernel hands out, so it is still free when its server restarts.
func lastingAddress(t testing.TB) (address string) {
	testkit.Eventually(t, "a port is free", func() bool {
		address = fmt.Sprint("127.0.0.1:", 10_000+rand.IntN(15_000))
		listener, err := net.Listen("tcp", address)
		return err == nil && listener.Close() == nil
	})
	return address
}

// A drillPostgres is a server that a drill may crash.
type drillPostgres struct {
	t                 testing.TB
	bin, dir, address string
	owner             *syscall.Credential
	server            *exec.Cmd
}

func newDrillPostgres(t testing.TB) *drillPostgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		t.Fatal("the drills need Debian's postgresql")
	}
	// Another user cannot enter the test's own directory.
	dir, err := os.MkdirTemp("", "ambit-drill")
	testkit.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &drillPostgres{t: t, bin: filepath.Dir(found[len(found)-1]), dir: dir, address: lastingAddress(t)}
	if os.Geteuid() == 0 {
		account, err := user.Lookup("postgres")
		testkit.NoError(t, err)
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		testkit.NoError(t, os.Chown(dir, uid, gid))
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	if out, err := p.command("initdb", "--no-sync", "--auth=trust", "--username=postgres", "data").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.start()
	t.Cleanup(p.crash)
	return p
}

func (p *drillPostgres) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner, Pdeathsig: syscall.SIGQUIT}
	return cmd
}

func drillDatabase(address string) string {
	return "postgres://postgres@" + address + "/postgres?sslmode=disable"
}

func (p *drillPostgres) start() {
	host, port, _ := net.SplitHostPort(p.address)
	p.server = p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-c", "fsync=off")
	testkit.NoError(p.t, p.server.Start())
	testkit.Eventually(p.t, "PostgreSQL is up", func() bool {
		conn, err := pgx.Connect(context.Background(), drillDatabase(p.address))
		return err == nil && conn.Close(context.Background()) == nil
	})
}

// crash stops the server with no checkpoint, so that it must recover.
func (p *drillPostgres) crash() { _, _ = p.server.Process.Signal(syscall.SIGQUIT), p.server.Wait() }

// startNginx runs the manual's config before the given replicas, and returns its address.
func startNginx(t testing.TB, replicas []string) string {
	site := fenced(t, "docs/replicas.md")["nginx"][0]
	address, dir := lastingAddress(t), t.TempDir()
	for old, with := range map[string]string{
		"listen 80;": "listen " + address + ";", "ambit-1:8080": replicas[0], "ambit-2:8080": replicas[1], "ambit-3:8080": replicas[2],
	} {
		if strings.Count(site, old) != 1 {
			t.Fatalf("the manual's config should have %q once", old)
		}
		site = strings.Replace(site, old, with, 1)
	}
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += fmt.Sprintf("%s_temp_path %[1]s;\n", kind)
	}
	config := "daemon off; master_process off; pid pid; error_log log;\nevents { worker_connections 4096; }\nhttp { access_log off;\n" + site + "}\n"
	testkit.NoError(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	// The shell lifts the limit on open files, which a child of a Go program does not inherit.
	nginx := exec.Command("sh", "-c", `ulimit -n "$(ulimit -Hn)" && exec /usr/sbin/nginx -p "$0" -c nginx.conf -e log`, dir)
	nginx.Stderr, nginx.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	testkit.NoError(t, nginx.Start())
	t.Cleanup(func() { _, _ = nginx.Process.Kill(), nginx.Wait() })
	awaitListener(t, address)
	return address
}

// A cable leads to a server. It can be cut, as if the server had stopped, or stalled, as if it hung.
type cable struct {
	address string
	// stall is locked to hold up every byte.
	stall sync.RWMutex
	isCut atomic.Bool
	open  sync.Map
}

func newCable(t testing.TB, server string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	c := &cable{address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		c.cut(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go c.carry(near, server)
		}
	}()
	return c
}

func (c *cable) carry(near net.Conn, server string) {
	defer near.Close()
	c.open.Store(near, true)
	defer c.open.Delete(near)
	if c.isCut.Load() {
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(stallable{far, c}, near)
	}()
	_, _ = io.Copy(stallable{near, c}, far)
}

func (c *cable) cut(cut bool) {
	if c.isCut.Store(cut); cut {
		c.open.Range(func(conn, _ any) bool {
			_ = conn.(net.Conn).Close()
			return true
		})
	}
}

type stallable struct {
	to    io.Writer
	cable *cable
}

func (s stallable) Write(p []byte) (int, error) {
	s.cable.stall.RLock()
	s.cable.stall.RUnlock() //nolint:staticcheck // Waiting for the lock is the point.
	return s.to.Write(p)
}
