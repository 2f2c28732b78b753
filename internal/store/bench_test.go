package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/state"
)

// BenchmarkSpend checks and spends two counters, as a rule with max_calls and total does.
func BenchmarkSpend(b *testing.B) {
	for name, newPlace := range places {
		for kind, clock := range map[string]func() time.Time{"task": func() time.Time { return time.Time{} }, "window": time.Now} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				s := newPlace(b).open(b)
				testkit.NoError(b, s.Ping(b.Context()))
				for b.Loop() {
					testkit.NoError(b, s.Update(b.Context(), "alice", func(tx state.Tx) error {
						for _, counter := range []string{"calls", "total"} {
							testkit.Must(tx.Spent(counter, time.Time{}))
							testkit.NoError(b, tx.Spend(state.Spend{Counter: counter, Amount: price, At: clock(), Expires: later}))
						}
						return nil
					}))
				}
			})
		}
	}
}

// BenchmarkNote notes a new task's first call, for one caller and for 16 on each core.
func BenchmarkNote(b *testing.B) {
	for name, newPlace := range places {
		note := func(s *Store) {
			testkit.NoError(b, s.Note(b.Context(), fmt.Sprint("task/", time.Now().UnixNano()), []string{"called:search"}, time.Now().Add(time.Hour)))
		}
		b.Run(name+"/alone", func(b *testing.B) {
			for s := newPlace(b).open(b); b.Loop(); {
				note(s)
			}
		})
		b.Run(name+"/together", func(b *testing.B) {
			s := newPlace(b).open(b)
			b.SetParallelism(16)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					note(s)
				}
			})
		})
	}
}

func BenchmarkRevoked(b *testing.B) {
	for name, newPlace := range places {
		b.Run(name, func(b *testing.B) {
			s := newPlace(b).open(b)
			testkit.NoError(b, s.Revoke(b.Context(), state.Revocation{Subject: state.SubjectUser, ID: "mallory"}))
			for b.Loop() {
				testkit.Must(s.Revoked(b.Context(), alice))
			}
		})
	}
}

// BenchmarkShortLife is what the store costs a hook process that spends once.
func BenchmarkShortLife(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		s := testkit.Must(Open(b.Context(), dir, ""))
		testkit.Must(s.Revoked(b.Context(), alice))
		testkit.NoError(b, s.Update(b.Context(), "alice", func(tx state.Tx) error {
			return tx.Spend(state.Spend{Counter: "calls", Amount: price, Expires: later})
		}))
		testkit.NoError(b, s.Close())
	}
}
