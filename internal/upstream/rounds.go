package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxRounds = 32
	// maxQuestions is how many of one round's requests are before the client at a time.
	maxQuestions = 8
)

// askModern serves a legacy client from a modern server: it puts each round's
// questions to the client as server requests, and repeats the call with the answers.
func (c *Conn) askModern(ctx context.Context, l *link, r *Request) (*wire.Message, error) {
	params := r.Message.Params.Without("task", "inputResponses", "requestState")
	next, waits := params, 0
	for round := range maxRounds {
		reply, err := c.send(ctx, l, r.withParams(next))
		if round > 0 && errors.Is(err, errNotRun) {
			// The earlier rounds did run, so the call must not start over.
			return nil, errors.New("the server was lost in the middle of the call")
		}
		if err != nil {
			return nil, err
		}
		if kind, _ := reply.Result.Text("resultType"); kind != "input_required" {
			return legacyReply(r.Message, reply), nil
		}
		next = params
		if state := reply.Result.Get("requestState"); state.Kind() == '"' {
			next = next.With("requestState", state)
		}
		questions := reply.Result.Object("inputRequests")
		if len(questions) == 0 {
			// The server only wants to be called again.
			if waits++; !sleep(ctx, pause(waits-1, 10*time.Second)/10) {
				return nil, context.Cause(ctx)
			}
			continue
		}
		answers, err := c.gatherInput(ctx, r.Peer, questions)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return wire.Error(nil, wire.CodeInternal, err.Error(), nil), nil
		}
		next = next.WithObject("inputResponses", answers)
	}
	return wire.Error(nil, wire.CodeInternal, fmt.Sprintf("the server still asked for input after %d rounds", maxRounds), nil), nil
}

func (c *Conn) gatherInput(ctx context.Context, peer Peer, questions rawjson.Object) (rawjson.Object, error) {
	if peer == nil {
		peer = c.client.Peer
	}
	ctx, cancel := context.WithTimeout(ctx, c.pool.answerWait())
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxQuestions)
	answers := make(rawjson.Object, len(questions))
	for i, question := range questions {
		group.Go(func() error {
			m := legacyQuestion(question.Object())
			method := m.Method
			if peer == nil || c.asks&askOf(method) == 0 {
				return fmt.Errorf("the server needs %s, which this client does not offer", method)
			}
			reply, err := peer.Request(ctx, m)
			if err != nil {
				return fmt.Errorf("the client did not answer the server's %s", method)
			}
			if reply.Error != nil {
				text, _ := reply.Error.Text("message")
				return fmt.Errorf("the client refused the server's %s: %.200s", method, text)
			}
			answers[i] = rawjson.Member{Name: question.Name, Value: reply.WithoutAmbitKeys().Result.JSON()}
			return nil
		})
	}
	return answers, group.Wait()
}

func legacyQuestion(question rawjson.Object) *wire.Message {
	m := &wire.Message{ID: formatID(0), Params: question.Object("params")}
	m.Method, _ = question.Text("method")
	if mode, _ := m.Params.Text("mode"); mode == "url" && m.Params.Get("elicitationId") == nil {
		m.Params = m.Params.With("elicitationId", rawjson.Quote(rand.Text()))
	}
	return m.WithoutAmbitKeys()
}
