package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

func marked(s *Store, fact string) (found bool) {
	testkit.Must(0, s.read(context.Background(), func(q session) (err error) {
		found, err = (&tx{session: q}).Marked("task", fact)
		return err
	}))
	return found
}

// Whatever its neighbours in a group do, an update that succeeds is visible elsewhere at once, and one that fails never is.
func TestConcurrentUpdatesStandOrFallAlone(t *testing.T) {
	p := place{dir: t.TempDir()}
	s, other := p.open(t), p.open(t)
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for n := range 30 {
				fact, fate := fmt.Sprint(caller, " ", n), (caller+n)%3
				err := func() (err error) {
					defer func() {
						if recover() != nil {
							err = errStop
						}
					}()
					return s.Update(t.Context(), fmt.Sprint(caller), func(tx state.Tx) error {
						testkit.Must(tx.Mark("task", fact, later))
						if fate == 1 {
							panic(errStop)
						}
						return []error{0: nil, 2: errStop}[fate]
					})
				}()
				if kept := marked(other, fact); kept != (fate == 0) || errors.Is(err, errStop) == kept {
					t.Errorf("update %s, of fate %d: kept %v, error %v", fact, fate, kept, err)
				}
			}
		})
	}
	callers.Wait()
}

// SQLite itself rolls a whole transaction back on some errors, such as a full disk.
func TestALostGroupFailsEveryMember(t *testing.T) {
	s := place{dir: t.TempDir()}.open(t)
	testkit.NoError(t, s.Ping(t.Context()))
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			for n := range 30 {
				fact := fmt.Sprint(caller, " ", n)
				err := s.Update(t.Context(), "alice", func(update state.Tx) error {
					testkit.Must(update.Mark("task", fact, later))
					if (caller+n)%8 == 0 {
						testkit.Must(update.(*tx).exec(`ROLLBACK`))
						return errStop
					}
					return nil
				})
				if kept := marked(s, fact); kept != (err == nil) {
					t.Errorf("update %s: kept %v, error %v", fact, kept, err)
				}
			}
		})
	}
	callers.Wait()
}

// A mark is visible elsewhere when it returns, and at most one of those who set it is told that it is fresh.
func TestConcurrentMarksAreStoredAndFreshOnce(t *testing.T) {
	p := place{dir: t.TempDir()}
	s, other := p.open(t), p.open(t)
	var callers sync.WaitGroup
	var freshOnes [30]atomic.Int32
	for caller := range 16 {
		callers.Go(func() {
			for n := range 30 {
				ctx, hangUp := context.WithCancel(t.Context())
				if caller == 0 {
					go hangUp()
				}
				fresh, err := s.Mark(ctx, "task", fmt.Sprint(n), later)
				if hangUp(); fresh && freshOnes[n].Add(1) > 1 {
					t.Errorf("mark %d was fresh twice", n)
				}
				if own, err := s.Mark(t.Context(), "task", fmt.Sprint(caller, " ", n), later); !own {
					t.Errorf("a mark of caller %d's own was not fresh: %v", caller, err)
				}
				if err != nil && caller != 0 || err == nil && !marked(other, fmt.Sprint(n)) {
					t.Errorf("caller %d's mark %d is not stored: %v", caller, n, err)
				}
			}
		})
	}
	callers.Wait()
}
