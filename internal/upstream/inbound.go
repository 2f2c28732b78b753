package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// maxTaskTokens bounds the running legacy tasks of one client whose progress is relayed.
const maxTaskTokens = 1024

// receive takes one message from the server. It came on the HTTP response to
// from, or where from is nil, on a stream that is no one request's.
// It reports whether the message became an exchange's reply, which nothing else keeps.
func (l *link) receive(data []byte, from *exchange) (isReply bool) {
	m, err := l.pool.recent.parseReply(data)
	if err != nil && wire.IsBatch(data) {
		l.receiveBatch(data, from)
		return false
	}
	switch {
	case err != nil && !bytes.Contains(data, []byte("jsonrpc")):
		l.pool.log.Debug("skipped output that is no message", "bytes", len(data))
	case err != nil:
		if m.ID != nil {
			l.unreadable(m, fmt.Errorf("the server's message is malformed: %w", err), from)
		}
	case m.IsResponse():
		return l.answered(m, from)
	case m.IsRequest():
		l.asked(m, from)
	default:
		l.notified(m, from)
	}
	return false
}

func (l *link) receiveBatch(data []byte, from *exchange) {
	elements, _ := rawjson.Elements(data)
	for _, element := range elements {
		if !wire.IsBatch(element) {
			l.receive(element, from)
		}
	}
}

// skipped takes a reader's error, and reports whether the stream goes on after it.
func (l *link) skipped(err error, from *exchange) bool {
	big, ok := errors.AsType[*wire.TooLargeError](err)
	if ok {
		l.unreadable(&wire.Message{ID: big.ID, Method: big.Method}, fmt.Errorf("the server's %w", big), from)
	}
	return ok
}

// unreadable fails the one request that a lost message belonged to.
func (l *link) unreadable(m *wire.Message, err error, from *exchange) {
	l.pool.log.Warn("skipped a message from the server", "error", err)
	if m.IsRequest() {
		l.serve(m, from, func(context.Context) *wire.Message { return wire.Error(nil, wire.CodeInvalidRequest, err.Error(), nil) })
	} else if x := l.addressee(m, from); x != nil && m.IsResponse() {
		x.abort(err)
	}
}

// addressee returns the exchange that a response is for, or nil.
func (l *link) addressee(m *wire.Message, from *exchange) *exchange {
	switch {
	case from == nil:
		return l.find(m.ID)
	case m.ID == nil || parseID(m.ID) == from.id:
		return from
	}
	return nil
}

func (l *link) answered(m *wire.Message, from *exchange) (taken bool) {
	x := l.addressee(m, from)
	if x == nil || from == nil && !l.admit(x, m) {
		return false
	}
	screened, err := l.pool.config.screen(m)
	if err != nil {
		l.pool.log.Warn("refused a result", "error", err)
		screened = wire.Error(m.ID, wire.CodeInternal, err.Error(), nil)
	}
	if x.token != nil && m.Result.Get("task") != nil && l.direct() {
		l.keepProgress(x)
	}
	if taken = x.answer(screened); from == nil {
		x.abort(errAnswered)
	}
	return taken
}

func (l *link) keepProgress(x *exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taskProgress == nil {
		l.taskProgress, _ = simplelru.NewLRU[int64, []byte](maxTaskTokens, nil)
	}
	l.taskProgress.Add(x.id, bytes.Clone(x.token))
}

func (l *link) notified(m *wire.Message, from *exchange) {
	m, err := l.pool.config.screen(m)
	if err != nil {
		l.pool.log.Warn("refused a notification", "error", err)
		return
	}
	if id := m.Meta().Get(wire.MetaSubscriptionID); id != nil {
		m = m.WithMeta(m.Meta().Without(wire.MetaSubscriptionID))
		if from == nil {
			if from = l.find(id); from == nil || from.feed == nil {
				return
			}
		}
	}
	switch {
	case m.Method == methodCancelled:
		l.cancelled(m.Params.Get("requestId"), from)
	case from != nil && from.feed != nil:
		from.notify(m)
	case m.Method == "notifications/progress":
		l.progressed(m, from)
	case m.Method == "notifications/message":
		l.logged(m, from)
	case m.Method == "notifications/resources/updated":
		l.updated(m, from)
	case listNotified(m.Method) != 0:
		l.listChanged(m, from)
	case m.Method == methodAcknowledged:
	case m.Method == "notifications/elicitation/complete" && from != nil && from.modern:
	default:
		l.tellOwner(m, from)
	}
}

// tellOwner delivers m by the request that it came with or else, if the link has only one client, to that client.
func (l *link) tellOwner(m *wire.Message, from *exchange) {
	if from != nil && from.notify(m) {
		return
	}
	if peer := l.ownPeer(); peer != nil {
		peer.Notify(m)
	}
}

func (l *link) progressed(m *wire.Message, from *exchange) {
	id := parseID(m.Params.Get(wire.MetaProgressToken))
	l.mu.Lock()
	x := l.pending[id]
	var token []byte
	if l.taskProgress != nil {
		token, _ = l.taskProgress.Get(id)
	}
	l.mu.Unlock()
	// A token that is not this response's own could be another caller's.
	if x != nil && (from == nil || from == x) {
		token = x.token
	}
	if token != nil {
		m.Params = m.Params.With(wire.MetaProgressToken, token)
		l.tellOwner(m, x)
	}
}
