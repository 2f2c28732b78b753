//go:build outside

package store

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambit-gate/ambit/internal/pgtest"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func init() { places["postgres"] = newPostgresPlace }

func newPostgresPlace(t testing.TB) place { return place{url: pgtest.URL(t)} }

// A cable carries a store's connections to the server. A test can stall or cut it.
type cable struct {
	stalled sync.RWMutex
	mu      sync.Mutex
	conns   []net.Conn
}

func (p place) throughCable(t *testing.T) (*Store, *cable) {
	config, listener, c := testkit.Must(pgx.ParseConfig(p.url)), testkit.Must(net.Listen("tcp", "127.0.0.1:0")), &cable{}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server := testkit.Must(net.Dial("tcp", net.JoinHostPort(config.Host, fmt.Sprint(config.Port))))
			c.mu.Lock()
			c.conns = append(c.conns, client, server)
			c.mu.Unlock()
			go c.carry(client, server)
			go c.carry(server, client)
		}
	}()
	u := testkit.Must(url.Parse(p.url))
	u.Host = listener.Addr().String()
	return place{url: u.String()}.open(t), c
}

func (c *cable) carry(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 4096)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		c.stalled.RLock()
		_, _ = to.Write(buffer[:n])
		c.stalled.RUnlock()
	}
}

func (c *cable) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
}

func TestReplicaOutOfTouchDeniesAndRecovers(t *testing.T) {
	p := newPostgresPlace(t)
	replica, cable := p.throughCable(t)
	testkit.NoError(t, replica.Ping(t.Context()))

	cable.stalled.Lock()
	testkit.NoError(t, p.open(t).Revoke(t.Context(), state.Revocation{Subject: state.SubjectUser, ID: "alice"}))
	time.Sleep(maxStaleness)
	_, err := replica.Revoked(t.Context(), alice)
	cable.stalled.Unlock()
	if err == nil || !strings.Contains(err.Error(), "out of touch") {
		t.Errorf("a second after a revocation that it could not hear of: %v", err)
	}

	cable.cut()
	testkit.Eventually(t, "the replica sees the revocation", func() bool {
		r, _ := replica.Revoked(t.Context(), alice)
		return r != nil
	})
	testkit.Eventually(t, "the replica spends again", func() bool { return spend(replica) == nil })
}

func TestLoneMarksOnAStrictServer(t *testing.T) {
	p := newPostgresPlace(t)
	p.url += "&default_transaction_isolation=serializable"
	checkLoneMarks(t, p.open(t))
}

// However a transaction fails, Update says so, nothing is kept, and the connection serves the next one.
func TestAPipelineReportsEveryFailure(t *testing.T) {
	s := newPostgresPlace(t).open(t)
	for name, fail := range map[string]func(*tx, context.CancelFunc){
		"a statement that was only sent": func(t *tx, _ context.CancelFunc) { _ = t.send(`SELECT 1 / $1::int`, 0) },
		"one that cannot be prepared":    func(t *tx, _ context.CancelFunc) { _ = t.send(`SELECT FROM nowhere`) },
		"an error that was overlooked":   func(t *tx, _ context.CancelFunc) { _, _ = t.exec(`SELECT 1 / $1::int`, 0) },
		"a caller who hangs up":          func(_ *tx, hangUp context.CancelFunc) { hangUp() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := s.Update(ctx, "alice", func(update state.Tx) error {
			testkit.Must(update.Mark("task", name, later))
			fail(update.(*tx), cancel)
			return nil
		})
		cancel()
		update(t, s, func(tx state.Tx) {
			if kept := testkit.Must(tx.Marked("task", name)); kept || err == nil {
				t.Errorf("%s: kept %v, error %v", name, kept, err)
			}
		})
	}
}

func TestFrozenReplicaLosesItsLock(t *testing.T) {
	p := newPostgresPlace(t)
	p.start(t, "spend, then hang in a transaction")
	s := p.open(t)
	testkit.NoError(t, s.Update(t.Context(), "bob", func(state.Tx) error { return nil }))
	testkit.Eventually(t, "another replica spends", func() bool { return spend(s) == nil })
}

func TestAMoveTakesTheNotesOfAKilledProcess(t *testing.T) {
	from, to := place{dir: t.TempDir()}, newPostgresPlace(t)
	s := from.open(t)
	note(t, s, "stored")
	testkit.NoError(t, s.Close())
	testkit.NoError(t, os.WriteFile(from.inbox(), mark{"task", "waiting", later.UnixMicro()}.appendLine(nil), 0o600))
	testkit.Must(Move(t.Context(), from.dir, to.url, []byte("key"), func(*Trail) error { return nil }))
	if got := fmt.Sprint(factsIn(t, to.open(t))); got != "[stored waiting]" {
		t.Errorf("moved %s", got)
	}
}
