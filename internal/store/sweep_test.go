package store

import (
	"errors"
	"fmt"
	"math/big"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

// fill writes one of everything under a name.
func fill(t *testing.T, s state.Store, name string, expires time.Time) {
	t.Helper()
	update(t, s, func(tx state.Tx) {
		a := approval(name, name)
		a.Expires = expires
		testkit.Must(tx.Mark(name, "fact", expires))
		testkit.NoError(t, errors.Join(tx.PutApproval(a), tx.Spend(state.Spend{Counter: name, Amount: big.NewRat(1, 1), Expires: expires})))
	})
	testkit.NoError(t, s.Revoke(t.Context(), state.Revocation{Subject: state.SubjectTask, ID: name, Expires: expires}))
}

// left counts what remains of the four things that fill wrote.
func left(t *testing.T, s state.Store, name string) (n int) {
	t.Helper()
	var found []bool
	update(t, s, func(tx state.Tx) {
		found = []bool{testkit.Must(tx.Marked(name, "fact")), testkit.Must(tx.Approval(name)) != nil, testkit.Must(tx.Spent(name, time.Time{})).Sign() > 0}
	})
	// Any change makes a store reload its revocations.
	testkit.NoError(t, s.Revoke(t.Context(), state.Revocation{Subject: state.SubjectUser, ID: "mallory"}))
	for _, ok := range append(found, testkit.Must(s.Revoked(t.Context(), state.Caller{Tasks: []string{name}})) != nil) {
		if ok {
			n++
		}
	}
	return n
}

func TestLongLivedProcessClearsWhatExpired(t *testing.T) {
	for name, open := range map[string]func(*testing.T) state.Store{
		"memory": func(*testing.T) state.Store { return state.NewMemory() },
		"sqlite": func(t *testing.T) state.Store { return places["sqlite"](t).open(t) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := open(t)
				fill(t, s, "ended", time.Now())
				fill(t, s, "extended", time.Now())
				fill(t, s, "extended", time.Now().Add(2*state.History))
				fill(t, s, "extended", time.Now())
				time.Sleep(state.Grace - time.Second)
				if n := left(t, s, "ended"); n != 4 {
					t.Errorf("only %d things outlived the grace", n)
				}
				time.Sleep(state.History)
				update(t, s, func(tx state.Tx) {
					a := approval("extended", "extended") // an approval is replaced, not extended
					testkit.NoError(t, tx.PutApproval(a))
				})
				if ended, extended := left(t, s, "ended"), left(t, s, "extended"); ended != 0 || extended != 4 {
					t.Errorf("%d things are left of an ended task, and %d of a live one", ended, extended)
				}
				if testkit.Must(s.Revoked(t.Context(), state.Caller{Principal: "mallory"})) == nil {
					t.Error("a revocation with no expiry was cleared")
				}
			})
		})
	}
}

func TestShortLivedProcessesClearWhatExpired(t *testing.T) {
	eachDatabase(t, func(t *testing.T, p place) {
		s, longAgo := p.open(t), start.Add(-2*state.History)
		fill(t, s, "ended", longAgo)
		fill(t, s, "live", later)
		testkit.Must(s.AddTask(t.Context(), Task{ID: "ended", Expires: longAgo}))
		update(t, s, func(tx state.Tx) {
			for i := range sweepBatch {
				testkit.Must(tx.Mark("nonces", fmt.Sprint(i), longAgo))
			}
		})
		testkit.NoError(t, s.write(t.Context(), "test", func(q session) error {
			_, err := q.exec(`UPDATE upkeep SET value = $1 WHERE name = 'swept'`, start.Add(-sweepEvery).UnixMicro())
			return err
		}))
		for range 2 { // one batch each
			update(t, p.open(t), func(state.Tx) {})
		}
		update(t, s, func(tx state.Tx) {
			if nonces := testkit.Must(tx.Marks("nonces", "")); len(nonces) > 0 {
				t.Errorf("%d nonces are left", len(nonces))
			}
		})
		if ended, live, tasks := left(t, s, "ended"), left(t, s, "live"), testkit.Must(s.Tasks(t.Context(), TaskFilter{})); ended != 0 || live != 4 || len(tasks) > 0 {
			t.Errorf("left: %d of an ended task, %d of a live one, tasks %v", ended, live, tasks)
		}
	})
}
