package relay

import (
	"context"
	"errors"
	"time"
)

// How long an answer that needs several upstreams waits for the last of them,
// and for one that has been late before.
const (
	patience      = 8 * time.Second
	shortPatience = 300 * time.Millisecond
	// lateLimit ends the wait that goes on in the background.
	lateLimit = 2 * time.Minute
)

var errLate = errors.New("it has not answered yet")

type answer[T any] struct {
	value T
	err   error
}

// gather asks several upstreams at once, so that a hung one does not hold up
// the rest. If a late one does answer, clients are told that their lists changed.
func gather[S, T any](ctx context.Context, g *Gateway, subjects []S, targetOf func(S) *target, ask func(context.Context, S) (T, error)) []answer[T] {
	answers := make([]answer[T], len(subjects))
	if len(subjects) == 1 {
		answers[0].value, answers[0].err = ask(ctx, subjects[0])
		return answers
	}
	started := time.Now()
	arriving := make([]chan answer[T], len(subjects))
	for i, subject := range subjects {
		arriving[i] = make(chan answer[T], 1)
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lateLimit)
			defer cancel()
			value, err := ask(ctx, subject)
			arriving[i] <- answer[T]{value, err}
			if err == nil && targetOf(subject).late.Swap(false) {
				g.listeners.listsChanged()
			}
		}()
	}
	for i, subject := range subjects {
		t, wait := targetOf(subject), patience
		if t.late.Load() {
			wait = shortPatience
		}
		select {
		case answers[i] = <-arriving[i]:
		case <-ctx.Done():
			answers[i].err = context.Cause(ctx)
		case <-time.After(max(time.Until(started.Add(wait)), time.Millisecond)):
			answers[i].err = errLate
			t.late.Store(true)
		}
	}
	return answers
}

// each is gather over the upstreams themselves.
func each[T any](ctx context.Context, g *Gateway, targets []*target, ask func(context.Context, *target) (T, error)) []answer[T] {
	return gather(ctx, g, targets, func(t *target) *target { return t }, ask)
}
