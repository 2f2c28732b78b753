package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// A Credential is who a request's bearer token says is calling.
type Credential struct {
	Caller ambit.Caller
	// Bearer and Issuer are the person's own token and its source, if that is what came.
	Bearer, Issuer string
	// Expires is zero for the local caller.
	Expires time.Time
	// Local is set where every request runs as WHO. Such a request never approves or administers.
	Local bool

	// taskToken is the bearer, if that was a task's.
	taskToken string
}

// Authenticate checks a request's bearer token. It calls covered, for what a
// signed call must cover, only if the token is one. An error goes to [Snapshot.TurnAway].
func (s *Snapshot) Authenticate(ctx context.Context, h http.Header, covered func() task.Request) (*Credential, error) {
	bearer, err := doorway.Bearer(h)
	if local := s.app.Local; local != nil {
		if !task.IsToken(bearer) {
			return local, nil
		}
		// A task token narrows the local caller, and never replaces it.
		return s.present(ctx, *local, bearer, covered)
	}
	if err != nil {
		return nil, err
	}
	if task.IsToken(bearer) {
		return s.present(ctx, Credential{}, bearer, covered)
	}
	if s.Verifier == nil {
		return nil, errors.New("the bearer is not a task token, and no issuer is configured")
	}
	id, err := s.Verifier.Verify(ctx, bearer)
	if err != nil {
		return nil, err
	}
	return &Credential{Caller: ambit.Identified(id), Bearer: bearer, Issuer: id.Issuer, Expires: id.Expires}, nil
}

func (s *Snapshot) present(ctx context.Context, c Credential, token string, covered func() task.Request) (_ *Credential, err error) {
	if c.Caller, err = doorway.Present(ctx, s.Gate, c.Caller, token, covered); err != nil {
		return nil, err
	}
	if c.taskToken = token; c.Caller.Task != nil {
		c.Expires = c.Caller.Task.Expires()
	}
	return &c, nil
}

// Narrow adds what rides beside a credential: see [doorway.Narrow].
func (s *Snapshot) Narrow(ctx context.Context, c *Credential, h http.Header, meta rawjson.Object, covered func() task.Request) ambit.Caller {
	return doorway.Narrow(ctx, s.Gate, c.Caller, c.taskToken, h, meta, covered)
}
