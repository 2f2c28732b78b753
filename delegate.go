package ambit

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

const factEnded = "ended:"

// Narrow returns the token of the caller's task with one more block. Hops of
// the caller that the token lacks are added first, so that none is shed.
func (c Caller) Narrow(n task.Narrowing) (string, error) {
	switch {
	case c.fault != nil:
		return "", errors.New(c.fault.reason())
	case c.Task == nil:
		return "", errors.New("the caller is not on a task")
	}
	inToken, narrow := c.Task.Agents(), c.Task.Narrow
	for _, hop := range c.Chain {
		if slices.Contains(inToken, hop.Agent) {
			continue
		}
		token, err := narrow(task.Narrowing{Agent: hop.Agent})
		if err != nil {
			return "", err
		}
		narrow = func(n task.Narrowing) (string, error) { return task.Narrow(token, n) }
	}
	return narrow(n)
}

// Delegate returns the token for a sub-agent that serves one call: the caller's
// task, with every hop of the caller and one more. It is valid until end is
// called, and at most until expires.
func (g *Gate) Delegate(caller Caller, agent string, expires time.Time) (token string, end func(context.Context) error, err error) {
	// Only the expiry tells two calls' blocks apart, and a coarse clock would let one end the other.
	expires = expires.Add(-rand.N(time.Millisecond))
	if token, err = caller.Narrow(task.Narrowing{Agent: agent, Expires: expires}); err != nil {
		return "", nil, err
	}
	delegated, err := task.Inspect(token)
	if err != nil {
		return "", nil, err
	}
	ended := factEnded + delegated.Blocks[len(delegated.Blocks)-1].Key
	return token, func(ctx context.Context) error {
		return g.note(context.WithoutCancel(ctx), &caller, []string{ended})
	}, nil
}

// delegationEnded refuses a token that [Gate.Delegate] made for a call that is over.
func (g *Gate) delegationEnded(ctx context.Context, t *task.Task) (f *finding) {
	for _, block := range t.Blocks[1:] {
		// Only blocks of the shape that Delegate writes cost a look in the store.
		if block.Agent == "" || block.Expires.IsZero() || block.Scope != nil {
			continue
		}
		err := g.cfg.State.Update(ctx, t.Principal, func(tx state.Tx) error {
			ended, err := tx.Marked(taskOwner(t.ID), factEnded+block.Key)
			if ended {
				f = deny(TaskGate, CodeTaskExpired, "This token was for one call, which has ended.").by("credential.delegate")
			}
			return err
		})
		if err != nil {
			return stateUnavailable(err)
		}
	}
	return f
}
