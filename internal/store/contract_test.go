package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

var (
	start   = time.Now().UTC().Truncate(time.Second)
	later   = start.Add(time.Hour)
	errStop = errors.New("stop")
)

func TestMarks(t *testing.T) {
	long := strings.Repeat("long ", 2000)
	facts := []string{"", "1", "1.0", "A", "a", "a\x00b", "a%", "a_", "a\xff", "a\xff\xff", "b", long + "1", long + "2", "é", "\xff"}
	eachStore(t, func(t *testing.T, s state.Store) {
		update(t, s, func(tx state.Tx) {
			for _, fact := range facts {
				if testkit.Must(tx.Marked("task", fact)) || !testkit.Must(tx.Mark("task", fact, later)) || testkit.Must(tx.Mark("task", fact, later)) {
					t.Errorf("%.20q was not fresh exactly once", fact)
				}
			}
		})
		update(t, s, func(tx state.Tx) {
			for _, prefix := range append([]string{long, "none"}, facts...) {
				want := slices.DeleteFunc(slices.Clone(facts), func(f string) bool { return !strings.HasPrefix(f, prefix) })
				if got := testkit.Must(tx.Marks("task", prefix)); !slices.Equal(got, want) {
					t.Errorf("Marks(%.20q) = %.20q, want %.20q", prefix, got, want)
				}
			}
			if !testkit.Must(tx.Marked("task", long+"1")) || testkit.Must(tx.Marked("task", long+"3")) || testkit.Must(tx.Marked("task2", "a")) {
				t.Error("Marked confuses facts or owners")
			}
		})
	})
}

// However facts come in, a transaction sees just those that were stored, and takes none of them for new.
func TestNotesAreMarks(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		run := 0
		fact := rapid.SampledFrom([]string{"", "a", "a b", "a\x00\xff", "\"\n1 \"task\" \"x\"", "\\", "é", strings.Repeat("long ", 4000)})
		testkit.Check(t, func(rt *rapid.T) {
			run++
			owner, want := fmt.Sprint(run, fact.Draw(rt, "owner")), map[string]bool{}
			rt.Repeat(map[string]func(*rapid.T){
				"note": func(rt *rapid.T) {
					facts := rapid.SliceOfN(fact, 0, 4).Draw(rt, "facts")
					testkit.NoError(t, s.Note(t.Context(), owner, facts, later))
					for _, noted := range facts {
						want[noted] = true
					}
				},
				"mark": func(rt *rapid.T) {
					marked := fact.Draw(rt, "fact")
					if fresh := testkit.Must(s.Mark(t.Context(), owner, marked, later)); fresh == want[marked] {
						rt.Fatalf("%.20q: fresh is %v", marked, fresh)
					}
					want[marked] = true
				},
				"read, and roll back": func(rt *rapid.T) {
					var got []string
					_ = s.Update(t.Context(), "alice", func(tx state.Tx) error {
						got = testkit.Must(tx.Marks(owner, ""))
						return errStop
					})
					if !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
						rt.Fatalf("read %.20q, want %.20v", got, want)
					}
				},
			})
		})
	})
}

func TestALoneMarkIsFreshOnce(t *testing.T) {
	eachStore(t, checkLoneMarks)
}

func checkLoneMarks(t *testing.T, s state.Store) {
	const facts = 20
	var callers errgroup.Group
	var fresh atomic.Int64
	for range 8 {
		callers.Go(func() error {
			for fact := range facts {
				if added, err := s.Mark(t.Context(), "task", fmt.Sprint(fact), later); err != nil {
					return err
				} else if added {
					fresh.Add(1)
				}
			}
			return nil
		})
	}
	testkit.NoError(t, callers.Wait())
	update(t, s, func(tx state.Tx) {
		if seen := len(testkit.Must(tx.Marks("task", ""))); seen != facts || fresh.Load() != facts {
			t.Errorf("of %d facts, %d were fresh and %d are stored", facts, fresh.Load(), seen)
		}
	})
}

// Whatever the order of spends and rollbacks, every window holds the exact sum of what was committed in it.
func TestSpentIsExact(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		run := 0
		testkit.Check(t, func(rt *rapid.T) {
			run++
			counter := fmt.Sprint("counter ", run)
			instant := rapid.Custom(func(rt *rapid.T) time.Time {
				if n := rapid.IntRange(0, 6).Draw(rt, "second"); n > 0 {
					return start.Add(time.Duration(n) * time.Second)
				}
				return time.Time{}
			})
			spend := rapid.Custom(func(rt *rapid.T) state.Spend {
				amount, _ := new(big.Rat).SetString(fmt.Sprint(rapid.Int64Min(0).Draw(rt, "digits"), "e", rapid.IntRange(-30, 30).Draw(rt, "exponent")))
				return state.Spend{Counter: counter, Amount: amount, At: instant.Draw(rt, "at"), Expires: later}
			})
			var kept []state.Spend
			for _, batch := range rapid.SliceOfN(rapid.SliceOfN(spend, 1, 3), 1, 4).Draw(rt, "batches") {
				outcome := rapid.SampledFrom([]error{nil, nil, errStop}).Draw(rt, "outcome")
				err := s.Update(t.Context(), "alice", func(tx state.Tx) error {
					for _, one := range batch {
						if rapid.Bool().Draw(rt, "checked first") {
							testkit.Must(tx.Spent(counter, instant.Draw(rt, "window")))
						}
						testkit.NoError(rt, tx.Spend(one))
					}
					return outcome
				})
				if !errors.Is(err, outcome) {
					rt.Fatalf("Update = %v, want %v", err, outcome)
				} else if err == nil {
					kept = append(kept, batch...)
				}
			}
			since, want := instant.Draw(rt, "since"), new(big.Rat)
			for _, one := range kept {
				if since.IsZero() || one.At.After(since) {
					want.Add(want, one.Amount)
				}
			}
			update(t, s, func(tx state.Tx) {
				if got := testkit.Must(tx.Spent(counter, since)); got.Cmp(want) != 0 {
					rt.Fatalf("Spent = %v, want %v", got, want)
				}
			})
		})
	})
}

func approval(id, binding string) *state.Approval {
	return &state.Approval{
		ID: id, Binding: binding, Principal: "alice", Task: "t1", Chain: []string{"a", "b"}, Tool: "send\x00",
		Arguments: jsontext.Value(`{"n":12345678901234567890.10,"s":"\u202e<"}`), Reason: "over 100",
		Approvers: []string{"manager"}, Status: state.Pending, Requested: start, Expires: later,
	}
}

func TestApprovalsInATransaction(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		first, second, other := approval("z", "call"), approval("a", "call"), approval("m", "other call")
		update(t, s, func(tx state.Tx) {
			for _, a := range []*state.Approval{first, second, other} {
				testkit.NoError(t, tx.PutApproval(a))
			}
			first.Status, other.Status = state.Used, state.Denied
			testkit.NoError(t, errors.Join(tx.PutApproval(first), tx.PutApproval(other)))
			testkit.Must(tx.Approval("call")).Chain[0] = "changed by a reader"
		})
		update(t, s, func(tx state.Tx) {
			if got := testkit.Must(tx.Approval("call")); !reflect.DeepEqual(got, approval("a", "call")) {
				t.Errorf("newest = %+v, want %+v", got, second)
			}
			if got := testkit.Must(tx.Approval("none")); got != nil {
				t.Errorf("found %+v", got)
			}
			got := []int{testkit.Must(tx.Requested("alice", start.Add(-time.Second))), testkit.Must(tx.Requested("alice", start)), testkit.Must(tx.Requested("bob", time.Time{}))}
			if !slices.Equal(got, []int{2, 0, 0}) {
				t.Errorf("Requested = %v, want [2 0 0]", got)
			}
		})
	})
}

func TestFailedTransactionLeavesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		write := func(tx state.Tx) {
			testkit.Must(tx.Mark("task", "fact", later))
			testkit.NoError(t, tx.PutApproval(approval("a", "call")))
		}
		if err := s.Update(t.Context(), "alice", func(tx state.Tx) error { write(tx); return errStop }); !errors.Is(err, errStop) {
			t.Errorf("Update = %v", err)
		}
		func() {
			defer func() { _ = recover() }()
			update(t, s, func(tx state.Tx) { write(tx); panic("fault") })
		}()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Update(cancelled, "alice", func(tx state.Tx) error { write(tx); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled Update = %v", err)
		}
		update(t, s, func(tx state.Tx) {
			if testkit.Must(tx.Marked("task", "fact")) || testkit.Must(tx.Approval("call")) != nil {
				t.Error("a write survived")
			}
		})
	})
}

func TestRevocationBitesOnTheNextCall(t *testing.T) {
	eachStore(t, func(t *testing.T, s state.Store) {
		for subject, caller := range map[state.Subject]state.Caller{
			state.SubjectUser:  {Principal: "user"},
			state.SubjectAgent: {Principal: "alice", Agents: []string{"first", "agent"}},
			state.SubjectTask:  {Principal: "alice", Tasks: []string{"first", "task"}},
		} {
			if r := testkit.Must(s.Revoked(t.Context(), caller)); r != nil {
				t.Fatalf("revoked already: %+v", r)
			}
			want := state.Revocation{Subject: subject, ID: string(subject), At: start, By: "admin", Reason: "called \x00", Expires: later}
			testkit.NoError(t, s.Revoke(t.Context(), want))
			// A repeat never shortens it, and one with no expiry makes it permanent.
			for _, step := range [][2]time.Time{{start, later}, {}, {later, {}}} {
				testkit.NoError(t, s.Revoke(t.Context(), state.Revocation{Subject: subject, ID: want.ID, By: "another", Expires: step[0]}))
				want.Expires = step[1]
				if got := testkit.Must(s.Revoked(t.Context(), caller)); got == nil || *got != want {
					t.Errorf("Revoked = %+v, want %+v", got, want)
				}
			}
		}
		if r := testkit.Must(s.Revoked(t.Context(), state.Caller{Principal: "agent", Agents: []string{"task"}, Tasks: []string{"user"}})); r != nil {
			t.Errorf("subjects are confused: %+v", r)
		}
		for _, r := range []state.Revocation{{Subject: "role", ID: "x"}, {Subject: state.SubjectUser}} {
			if s.Revoke(t.Context(), r) == nil {
				t.Errorf("stored %+v, which covers nobody", r)
			}
		}
	})
}
