package upstream

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// gatherWait lets questions that a server asks together share one round.
const gatherWait = 25 * time.Millisecond

var errTooManyHeld = errors.New("too many calls are waiting for a client's input")

// askLegacy serves a modern client from a legacy server.
func (c *Conn) askLegacy(ctx context.Context, l *link, r *Request) (*wire.Message, error) {
	m := r.Message
	if m.Params.Get("requestState").Kind() == '"' {
		// To run the call afresh would repeat what it has done.
		return wire.Error(nil, wire.CodeInvalidParams, "the requestState is unknown, used or expired: make the call again without it", nil), nil
	}
	if err := c.lowerLevel(ctx, l, c.level(m), r.Auth); err != nil {
		return nil, err
	}
	legacy := r.withParams(m.Params.Without("task", "inputResponses", "requestState"))
	if c.asks == 0 || !multiRound(m.Method) {
		reply, err := c.send(ctx, l, legacy)
		if err != nil {
			return nil, err
		}
		return l.modernReply(m.Method, reply), nil
	}

	h := &heldCall{conn: c, link: l, request: m, asked: make(chan struct{}, 1), done: make(chan struct{})}
	h.ctx, h.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	h.listen(r)
	legacy.Peer, legacy.Header = h, r.Header.Clone()
	c.pool.retain(l)
	go func() {
		defer c.pool.release(l)
		defer close(h.done)
		h.reply, h.err = c.send(h.ctx, l, legacy)
	}()
	return h.wait(ctx)
}

// A heldCall is a call on a legacy server that stays open between a modern
// client's rounds. To the server it is the client: a request becomes a
// question in an input_required result, and waits for the round that answers it.
type heldCall struct {
	conn    *Conn
	link    *link
	request *wire.Message
	ctx     context.Context
	cancel  context.CancelCauseFunc
	asked   chan struct{}

	done  chan struct{} // closed once reply and err are set
	reply *wire.Message
	err   error

	mu        sync.Mutex
	round     *Request // nil between rounds
	questions []*question
	count     int
}

type question struct {
	name    string
	request jsontext.Value
	answer  chan rawjson.Object
}

func (h *heldCall) listen(round *Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.round = round
}

// Notify passes a notification to the round that is open, under that round's progress token.
func (h *heldCall) Notify(m *wire.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.round == nil || h.round.Peer == nil {
		return
	}
	if m.Params.Get(wire.MetaProgressToken) != nil {
		token := h.round.Message.Meta().Get(wire.MetaProgressToken)
		if token == nil {
			return
		}
		m.Params = m.Params.With(wire.MetaProgressToken, token)
	}
	h.round.Peer.Notify(m)
}

// Request waits until a round brings the answer.
func (h *heldCall) Request(ctx context.Context, m *wire.Message) (*wire.Message, error) {
	q := &question{request: modernQuestion(m.Method, m.Params), answer: make(chan rawjson.Object, 1)}
	h.mu.Lock()
	h.count++
	q.name = "input" + strconv.Itoa(h.count)
	h.questions = append(h.questions, q)
	h.mu.Unlock()
	select {
	case h.asked <- struct{}{}:
	default:
	}
	select {
	case answer := <-q.answer:
		return wire.Result(nil, answer), nil
	case <-ctx.Done():
	case <-h.done:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.questions = slices.DeleteFunc(h.questions, func(other *question) bool { return other == q })
	return nil, errors.New("the client did not come back with an answer")
}

func modernQuestion(method string, params rawjson.Object) jsontext.Value {
	return rawjson.Object{{Name: "method", Value: rawjson.Quote(method)}}.WithObject("params", params.Without("elicitationId", "task")).JSON()
}

// resume hands a round's answers to the server, and waits for what comes next.
func (h *heldCall) resume(ctx context.Context, round *Request) (*wire.Message, error) {
	answers := round.Message.Params.Object("inputResponses")
	h.mu.Lock()
	h.round = round
	h.questions = slices.DeleteFunc(h.questions, func(q *question) bool {
		answer := answers.Object(q.name)
		if answer != nil {
			q.answer <- answer
		}
		return answer != nil
	})
	h.mu.Unlock()
	return h.wait(ctx)
}

// wait returns the call's reply, or a result that asks the open questions.
func (h *heldCall) wait(ctx context.Context) (*wire.Message, error) {
	for {
		if questions := h.openQuestions(); questions != nil && ctx.Err() == nil {
			h.listen(nil)
			state, ok := h.conn.pool.held.put(h)
			if !ok {
				h.cancel(errTooManyHeld)
				return nil, errTooManyHeld
			}
			return inputRequired(questions.JSON(), rawjson.Member{Name: "requestState", Value: rawjson.Quote(state)}), nil
		}
		select {
		case <-h.asked:
			sleep(ctx, gatherWait)
		case <-ctx.Done():
			h.listen(nil)
			h.cancel(context.Cause(ctx))
			return nil, context.Cause(ctx)
		case <-h.done:
			h.cancel(nil)
			if h.err != nil {
				return nil, h.err
			}
			return h.finalReply(), nil
		}
	}
}

func (h *heldCall) openQuestions() (questions rawjson.Object) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, q := range h.questions {
		questions = append(questions, rawjson.Member{Name: q.name, Value: q.request})
	}
	return questions
}

// finalReply turns a legacy "visit these URLs, then call again" into the modern way to say so, once.
func (h *heldCall) finalReply() *wire.Message {
	elicitations, _ := rawjson.Elements(h.reply.Error.Object("data").Get("elicitations"))
	if h.reply.ErrorCode() != wire.CodeURLElicitation || len(elicitations) == 0 ||
		h.conn.asks&askElicitation == 0 || h.request.Params.Get("inputResponses") != nil {
		return h.link.modernReply(h.request.Method, h.reply)
	}
	var questions rawjson.Object
	for i, params := range elicitations {
		questions = append(questions, rawjson.Member{Name: "url" + strconv.Itoa(i+1), Value: modernQuestion("elicitation/create", parseObject(params))})
	}
	return inputRequired(questions.JSON())
}

func inputRequired(questions jsontext.Value, more ...rawjson.Member) *wire.Message {
	return wire.Result(nil, append(rawjson.Object{
		{Name: "resultType", Value: jsontext.Value(`"input_required"`)},
		{Name: "inputRequests", Value: questions},
	}, more...))
}
