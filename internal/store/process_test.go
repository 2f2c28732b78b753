package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

const childVariable = "AMBIT_TEST_STORE_CHILD"

// TestMain lets the test binary stand in for another Ambit process.
func TestMain(m *testing.M) {
	job := os.Getenv(childVariable)
	if job == "" {
		os.Exit(m.Run())
	}
	s := testkit.Must(Open(context.Background(), os.Args[1], os.Args[2]))
	jobs[job](s)
	testkit.Must(0, s.Close())
}

// pause tells the parent that this child got here, and waits for its word.
func pause() {
	fmt.Println("paused")
	_, _ = os.Stdin.Read(make([]byte, 1))
}

var jobs = map[string]func(*Store){
	"spend all": func(s *Store) {
		pause()
		testkit.Must(0, s.Ping(context.Background()))
		pause()
		fmt.Println(testkit.Must(spendAll(s, 32)))
	},
	"spend, then hang in a transaction": func(s *Store) {
		testkit.Must(0, spend(s))
		testkit.Must(0, s.Note(context.Background(), "task", []string{"called"}, later))
		testkit.Must(0, s.Update(context.Background(), "alice", func(tx state.Tx) error {
			testkit.Must(0, tx.Spend(state.Spend{Counter: "budget", Amount: price, Expires: later}))
			pause()
			return errStop
		}))
	},
	"hang between signal and commit": func(s *Store) {
		testkit.Must(0, s.changeRevocations(context.Background(), func(q session) error {
			testkit.Must(q.exec(`INSERT INTO revocations VALUES ('user', 'alice', $1, '{"subject":"user","id":"alice"}')`, never))
			testkit.Must(0, s.backend.(*sqlite).raiseSignal())
			pause()
			return nil
		}))
	},
}

type child struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

// start runs a job in another process, as far as its first pause.
func (p place) start(t *testing.T, job string) *child {
	cmd := exec.Command(os.Args[0], p.dir, p.url)
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+job), os.Stderr
	c := &child{cmd, testkit.Must(cmd.StdinPipe()), bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))}
	testkit.NoError(t, cmd.Start())
	t.Cleanup(c.kill)
	c.line(t)
	return c
}

func (c *child) line(t *testing.T) string {
	t.Helper()
	if !c.out.Scan() {
		t.Fatal("the child process ended")
	}
	return c.out.Text()
}

func (c *child) resume() { testkit.Must(c.in.Write([]byte{'\n'})) }

func (c *child) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

const affordable = 1000

var price, budget = big.NewRat(1, 10), big.NewRat(affordable, 10)

func spend(s state.Store) error {
	return s.Update(context.Background(), "alice", func(tx state.Tx) error {
		if spent, err := tx.Spent("budget", time.Time{}); err != nil {
			return err
		} else if spent.Cmp(budget) >= 0 {
			return errStop
		}
		return tx.Spend(state.Spend{Counter: "budget", Amount: price, Expires: later})
	})
}

// spendAll has many callers spend until they are refused, and counts their successes.
func spendAll(s state.Store, callers int) (int, error) {
	var group errgroup.Group
	var allowed atomic.Int64
	for range callers {
		group.Go(func() error {
			for {
				if err := spend(s); errors.Is(err, errStop) {
					return nil
				} else if err != nil {
					return err
				}
				allowed.Add(1)
			}
		})
	}
	err := group.Wait()
	return int(allowed.Load()), err
}

func TestOneProcessSpendsExactly(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		if n, err := spendAll(s, 64); err != nil || n != affordable {
			t.Errorf("%d calls were allowed, want %d: %v", n, affordable, err)
		}
	})
}

func TestTwoProcessesSpendExactly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		a, b := p.start(t, "spend all"), p.start(t, "spend all")
		var fromA, fromB string
		for range 2 { // they race to create the schema, and then to spend
			a.resume()
			b.resume()
			fromA, fromB = a.line(t), b.line(t)
		}
		t.Logf("the processes got %s and %s calls", fromA, fromB)
		if n := testkit.Must(strconv.Atoi(fromA)) + testkit.Must(strconv.Atoi(fromB)); n != affordable {
			t.Errorf("%d calls were allowed, want %d", n, affordable)
		}
	})
}

func TestKilledProcessKeepsOnlyWhatItCommitted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		c, s := p.start(t, "spend, then hang in a transaction"), p.open(t)
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := s.Update(impatient, "alice", func(state.Tx) error { return nil }); err == nil {
			t.Error("two transactions overlapped")
		}
		c.kill()
		update(t, s, func(tx state.Tx) {
			if spent := testkit.Must(tx.Spent("budget", time.Time{})); spent.Cmp(price) != 0 {
				t.Errorf("spent = %v, want %v", spent, price)
			}
			if !testkit.Must(tx.Marked("task", "called")) {
				t.Error("a mark died with its process")
			}
		})
	})
}

func TestManyStartAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		var group errgroup.Group
		for range 8 {
			s := p.open(t)
			group.Go(func() error { return spend(s) })
		}
		testkit.NoError(t, group.Wait())
	})
}
