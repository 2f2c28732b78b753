// Package state is what a gate remembers between calls: revocations, what each
// task has done and spent, and approvals.
package state

import (
	"context"
	"math/big"
	"time"
)

// What the facts about a task start with.
const (
	// Called and Succeeded are followed by a tool's name. The second implies
	// the first, which a store need not keep beside it.
	Called    = "called:"
	Succeeded = "succeeded:"
	// Saw says that the task was given some value in a result.
	Saw = "saw:"
)

// A Store keeps the state. Any error from it denies the call that needed it.
type Store interface {
	// Revoked returns a revocation that covers the caller, or nil.
	// It runs on every call, so it must be both cheap and fresh.
	Revoked(ctx context.Context, caller Caller) (*Revocation, error)

	// Revoke stores a revocation.
	Revoke(ctx context.Context, r Revocation) error

	// Mark is [Tx.Mark] on its own, which costs less than a transaction.
	// When it returns, every process's transactions see the fact. After an error it may still be stored.
	Mark(ctx context.Context, owner, fact string, expires time.Time) (fresh bool, err error)

	// Note is Mark for a caller who need not know what was new, which costs less again.
	Note(ctx context.Context, owner string, facts []string, expires time.Time) error

	// Update runs fn in a transaction, and keeps its writes only if it returns
	// nil. Transactions with the same principal never overlap, in any process.
	// fn must not call the Store.
	Update(ctx context.Context, principal string, fn func(Tx) error) error
}

// A Tx reads and writes within one transaction. Whatever it writes has an
// expiry, some time after which the store clears it.
type Tx interface {
	// Mark notes a fact about an owner, such as a task, and reports whether it is new.
	Mark(owner, fact string, expires time.Time) (fresh bool, err error)

	// Marked reports whether the fact was noted.
	Marked(owner, fact string) (bool, error)

	// Marks lists an owner's facts that start with prefix.
	Marks(owner, prefix string) ([]string, error)

	// Spent sums what was spent from a counter after since. The zero time means ever.
	Spent(counter string, since time.Time) (*big.Rat, error)

	// Spend adds to a counter.
	Spend(s Spend) error

	// Approval returns the newest approval with this binding, or nil.
	Approval(binding string) (*Approval, error)

	// Requested counts the approvals asked for a principal after since that nobody allowed.
	Requested(principal string, since time.Time) (int, error)

	// PutApproval adds an approval, or replaces the one with its ID.
	PutApproval(a *Approval) error
}

// A Spend is an amount taken from a counter.
type Spend struct {
	Counter string
	// Amount is a decimal: it has a finite number of digits.
	Amount *big.Rat
	// At places the amount in a window. It is zero for a counter that has none,
	// which the store keeps as one running sum.
	At      time.Time
	Expires time.Time
}
