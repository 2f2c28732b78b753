package upstream

import (
	"context"
	"slices"
	"time"
)

// A legacy server on stdio does not say which call a question or a log belongs
// to. Where calls of several owners share it, a guess could go to the wrong one.
const (
	// guessWait is how long a question waits for the other owners' calls to end.
	guessWait = 30 * time.Second
	guessPoll = 20 * time.Millisecond
)

// suspects returns the calls that a message arriving now may belong to.
func (l *link) suspects() (calls []*exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, x := range l.pending {
		if x.peer != nil && !x.over.Load() {
			calls = append(calls, x)
		}
	}
	return calls
}

func soleOwner(calls []*exchange) (owner string, ok bool) {
	if len(calls) == 0 {
		return "", true
	}
	return calls[0].owner, !slices.ContainsFunc(calls, func(x *exchange) bool { return x.owner != calls[0].owner })
}

// asker tells whose call asked a question: one that the server goes on to answer was not waiting for it.
func asker(ctx context.Context, suspects []*exchange) (owner string, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, guessWait)
	defer cancel()
	for {
		suspects = slices.DeleteFunc(suspects, (*exchange).answered)
		if owner, ok = soleOwner(suspects); ok || !sleep(ctx, guessPoll) {
			return owner, ok
		}
	}
}

func (x *exchange) answered() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.reply != nil
}
