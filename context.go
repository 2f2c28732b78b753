package ambit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/task"
)

type callerKey struct{}

// WithCaller returns a context whose guarded calls are the caller's.
//
// A context that has a caller can only be narrowed. It keeps its roles, hops,
// task and checks, and gains the new caller's hops and task. If the two name
// different people, or unrelated tasks, every call is denied.
func WithCaller(ctx context.Context, c Caller) context.Context {
	if seeded, ok := ctx.Value(callerKey{}).(Caller); ok {
		c = seeded.join(c)
	}
	return context.WithValue(ctx, callerKey{}, c)
}

func (c Caller) join(later Caller) Caller {
	switch {
	case c.Principal == "":
		c.Principal, c.Roles, c.Claims = later.Principal, later.Roles, later.Claims
	case later.Principal != "" && later.Principal != c.Principal:
		return c.Unreadable(fmt.Errorf("the context is %s's, and was given to %s as well", c.Principal, later.Principal))
	}
	if c.Session == "" {
		c.Session = later.Session
	}
	c.checks = slices.Concat(c.checks, later.checks)
	if c = c.add(later.Chain); later.Task != nil && (c.Task == nil || !descends(c.Task, later.Task)) {
		c = c.On(later.Task)
	}
	return c.failing(later.fault)
}

// CallerFrom returns the context's caller. Without [WithCaller] it has no
// principal, and so is denied every call.
func CallerFrom(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// WithAgent returns a context whose calls go through one more agent.
func WithAgent(ctx context.Context, agent string) context.Context {
	return context.WithValue(ctx, callerKey{}, CallerFrom(ctx).Through(agent))
}

// WithChecks returns a context whose calls must pass these checks too, as must those of its sub-agents.
func WithChecks(ctx context.Context, checks ...Check) context.Context {
	return WithCaller(ctx, Caller{checks: checks})
}

// WithScope returns a context whose calls are held to a scope, with no token to
// handle. On a context that has a task already, the scope applies on top of it.
// Otherwise it starts one, so call it before adding an agent that lacks
// [Agent.StartTasks]. With an error, the context that it returns is denied every call.
func (g *Gate) WithScope(ctx context.Context, s *scope.Scope) (context.Context, error) {
	caller := seededCaller(ctx)
	t, err := g.scopedTask(ctx, caller, s)
	if err != nil {
		return context.WithValue(ctx, callerKey{}, caller.failing(invalidTask(err))), err
	}
	return context.WithValue(ctx, callerKey{}, caller.On(t)), nil
}

func (g *Gate) scopedTask(ctx context.Context, caller Caller, s *scope.Scope) (*task.Task, error) {
	if caller.Task == nil || s == nil {
		_, t, err := g.StartTask(ctx, caller, TaskRequest{Scope: s})
		return t, err
	}
	return caller.Task.With(task.Narrowing{Scope: s})
}

// Offer returns the tools to show the context's model: those that some
// arguments would get through. It is a hint, and never a grant.
func (g *Gate) Offer(ctx context.Context, tools ...string) []string {
	calls := make([]Call, len(tools))
	for i, name := range tools {
		calls[i].Name = name
	}
	// What empties the list also denies each call, and is recorded then.
	listed, _ := g.Filter(ctx, CallerFrom(ctx), calls)
	var offered []string
	for i, name := range tools {
		if listed[i] {
			offered = append(offered, name)
		}
	}
	return offered
}

var errUnseeded = errors.New("the context names no person: give it one with ambit.WithCaller")

func seededCaller(ctx context.Context) Caller {
	c := CallerFrom(ctx)
	if c.Principal == "" {
		return c.Unreadable(errUnseeded)
	}
	return c
}
