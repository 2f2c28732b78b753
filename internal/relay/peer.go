package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// A sender carries messages to a client. It reports whether it could take one.
type sender interface{ send(*wire.Message) bool }

// A peer is a client as an upstream sees it: what it can notify and ask.
type peer struct {
	g      *Gateway
	owner  string
	caller *ambit.Caller
	to     sender
	// upstream names the one that has this view.
	upstream string
}

func (p peer) facing(t *target) *peer {
	p.upstream = t.Name
	return &p
}

func (p *peer) Notify(m *wire.Message) {
	// A listener judges what it is sent as that goes out.
	if _, judges := p.to.(*listener); judges || m.Method != resourceUpdated || p.g.mayHear(p.g.closed, *p.caller, m) {
		p.to.send(p.inClientsTerms(m))
	}
}

func (p *peer) inClientsTerms(m *wire.Message) *wire.Message {
	return renameJobs(m, func(ownID string) string { return p.g.jobs.clientsID(p.g.closed, p.caller, p.upstream, ownID) })
}

// Request puts a server's request to the client, under an id that only this client can answer.
func (p *peer) Request(ctx context.Context, m *wire.Message) (*wire.Message, error) {
	asked := *p.inClientsTerms(m)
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
		if ownID := relatedJob(m); ownID != "" {
			reply = renameJobs(reply, func(string) string { return ownID })
		}
		return reply, nil
	case <-ctx.Done():
		p.to.send(&wire.Message{Method: "notifications/cancelled", Params: rawjson.Object{{Name: "requestId", Value: asked.ID}}})
		return nil, context.Cause(ctx)
	}
}

type question struct{ owner, id string }

// questions holds the requests that clients have yet to answer.
type questions struct{ open sync.Map }

// answer reports whether m's id was that of an open question to this owner.
func (q *questions) answer(owner string, m *wire.Message) bool {
	waiting, ok := q.open.LoadAndDelete(question{owner, string(m.ID)})
	if ok {
		waiting.(chan *wire.Message) <- withoutAmbitKeys(m)
	}
	return ok
}
