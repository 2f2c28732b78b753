package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// A sender carries messages to a client. It reports whether it could take one.
type sender interface{ send(*wire.Message) bool }

// A peer is a client as an upstream sees it: what it can notify and ask.
type peer struct {
	g     *Gateway
	owner string
	to    sender
}

func (p *peer) Notify(m *wire.Message) { p.to.send(m) }

// Request puts a server's request to the client, under an id that only this client can answer.
func (p *peer) Request(ctx context.Context, m *wire.Message) (*wire.Message, error) {
	asked := *m
	asked.ID = rawjson.Quote(rand.Text())
	key := question{p.owner, string(asked.ID)}
	answer := make(chan *wire.Message, 1)
	p.g.questions.open.Store(key, answer)
	defer p.g.questions.open.Delete(key)

	if !p.to.send(&asked) {
		return nil, errors.New("the client has no stream open to take a request")
	}
	select {
	case reply := <-answer:
		reply.ID = m.ID
		return reply, nil
	case <-ctx.Done():
		p.to.send(&wire.Message{Method: "notifications/cancelled", Params: rawjson.Object{{Name: "requestId", Value: asked.ID}}})
		return nil, context.Cause(ctx)
	}
}

type question struct{ owner, id string }

// questions holds the requests that clients have yet to answer.
type questions struct{ open sync.Map }

func (q *questions) answer(owner string, m *wire.Message) {
	if waiting, ok := q.open.LoadAndDelete(question{owner, string(m.ID)}); ok {
		waiting.(chan *wire.Message) <- withoutAmbitKeys(m)
	}
}

func withoutAmbitKeys(m *wire.Message) *wire.Message {
	meta := m.Meta()
	if kept := wire.WithoutAmbitKeys(meta); len(kept) != len(meta) {
		return m.WithMeta(kept)
	}
	return m
}
