package relay

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/ambit-gate/ambit/internal/wire"
	"golang.org/x/sync/errgroup"
)

// batchWidth is how many of a batch's requests run at once.
const batchWidth = 32

// accept takes in one message. It does at once what must stay in order, so that
// a cancellation finds the request before it, and returns the rest of the work,
// if there is an answer to give. Without running, only ctx can cancel a request.
func (x *exchange) accept(ctx context.Context, in wire.Incoming, running *running) func() *wire.Message {
	x.msg, x.caller, x.peer.caller = in.Message, x.credential.Caller, &x.caller
	switch {
	case in.Err != nil:
		code := wire.CodeInvalidRequest
		if errors.Is(in.Err, wire.ErrSyntax) {
			code = wire.CodeParse
		}
		if in.Method == "" && x.g.questions.answer(x.peer.owner, wire.Error(in.ID, code, "the client's answer was refused: "+in.Err.Error(), nil)) {
			return nil
		}
		x.unreadable = true
		return func() *wire.Message { return x.malformed(code, in.Err) }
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
func (x *exchange) acceptBatch(ctx context.Context, batch []wire.Incoming, running *running) func() []*wire.Message {
	var work []func() *wire.Message
	var size atomic.Int64
	for _, in := range batch {
		element, claim := *x, x.claim(ctx)
		if answer := element.accept(claim, in, running); answer != nil {
			work = append(work, func() *wire.Message {
				defer claim.Release()
				return element.within(&size, answer())
			})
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

// within adds a reply to the size of a batch's replies, or replaces it if they would no longer fit in one message.
func (x *exchange) within(size *atomic.Int64, reply *wire.Message) *wire.Message {
	if limit := x.Config.Limits.MessageSize; reply != nil && size.Add(int64(reply.Size())) > int64(limit) {
		size.Add(-int64(reply.Size()))
		return x.fail(wire.CodeInternal, "the request was served, but with its reply the batch is over the limit of %d bytes (limits.message_size)", limit)
	}
	return reply
}
