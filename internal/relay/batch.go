package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"golang.org/x/sync/errgroup"
)

const (
	maxBatch = 1000
	// batchWidth is how many of a batch's requests run at once.
	batchWidth = 32
)

// An incoming is one message from a client, or why it is not one.
type incoming struct {
	*wire.Message
	err error
}

// parse reads a body or a line, which is one message or a batch of them.
func parse(data []byte) (messages []incoming, batch bool) {
	if !wire.IsBatch(data) {
		m, err := wire.Parse(data)
		return []incoming{{m, err}}, false
	}
	elements, err := rawjson.Elements(data)
	if err != nil {
		return []incoming{{new(wire.Message), fmt.Errorf("%w: %w", wire.ErrSyntax, err)}}, false
	}
	if len(elements) == 0 || len(elements) > maxBatch {
		return []incoming{{new(wire.Message), fmt.Errorf("a batch must hold from 1 to %d messages", maxBatch)}}, false
	}
	for _, element := range elements {
		m, err := wire.Parse(element)
		if err == nil && (m.Method == "initialize" || m.Meta().Get(wire.MetaProtocolVersion) != nil) {
			err = errors.New("this request cannot be part of a batch")
		}
		messages = append(messages, incoming{m, err})
	}
	return messages, true
}

// accept takes in one message. It does at once what must stay in order, so that
// a cancellation finds the request before it, and returns the rest of the work,
// if there is an answer to give. Without running, only ctx can cancel a request.
func (x *exchange) accept(ctx context.Context, in incoming, running *running) func() *wire.Message {
	x.msg, x.caller, x.peer.caller = in.Message, x.credential.Caller, &x.caller
	switch {
	case in.err != nil:
		code := wire.CodeInvalidRequest
		if errors.Is(in.err, wire.ErrSyntax) {
			code = wire.CodeParse
		}
		if in.Method == "" && x.g.questions.answer(x.peer.owner, wire.Error(in.ID, code, "the client's answer was refused: "+in.err.Error(), nil)) {
			return nil
		}
		x.unreadable = true
		return func() *wire.Message { return x.malformed(code, in.err) }
	case in.IsResponse():
		x.g.questions.answer(x.peer.owner, in.Message)
		return nil
	case in.IsNotification():
		x.notified(ctx, running)
		return nil
	case running == nil:
		return func() *wire.Message { return x.serve(ctx) }
	}
	ctx, done := running.start(ctx, in.ID)
	return func() *wire.Message {
		defer done()
		return x.serve(ctx)
	}
}

// acceptBatch is accept for a batch. Each element is judged by itself.
func (x *exchange) acceptBatch(ctx context.Context, batch []incoming, running *running) func() []*wire.Message {
	var work []func() *wire.Message
	for _, in := range batch {
		element := *x
		if answer := element.accept(ctx, in, running); answer != nil {
			work = append(work, answer)
		}
	}
	return func() []*wire.Message {
		replies := make([]*wire.Message, len(work))
		var group errgroup.Group
		group.SetLimit(batchWidth)
		for i, answer := range work {
			group.Go(func() error {
				replies[i] = answer()
				return nil
			})
		}
		_ = group.Wait()
		return slices.DeleteFunc(replies, func(m *wire.Message) bool { return m == nil })
	}
}
