package upstream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

const (
	// smallReply is how much of any reply is read without room for it, so that large replies never hold up ordinary ones.
	smallReply = 256 << 10
	// sharedPatience is how long one caller's reply may keep others' waiting behind it.
	sharedPatience = time.Second
)

var errNoRoom = errors.New("too many large replies are on their way to clients (limits.bytes_in_flight)")

// A Claim is the context of one request from a client. A large reply to what is
// asked under it is not read until there is room, which it holds until [Claim.Release].
type Claim struct {
	context.Context
	room      *wire.Room
	principal string

	mu sync.Mutex
	// shrink is set while the claim holds room, which is for one reply at a time.
	shrink   func(to int64)
	released bool
	// lent is the memory of the last answer to a call.
	lent []byte
}

// NewClaim returns a claim that holds nothing yet.
func NewClaim(ctx context.Context, room *wire.Room, principal string) *Claim {
	return &Claim{Context: ctx, room: room, principal: principal}
}

type claimKey struct{}

// Value lets the claim be found from the contexts that are made from it.
func (c *Claim) Value(key any) any {
	if key == (claimKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// claimOf returns nil, which counts nothing, for what no client waits for.
func claimOf(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

// Release gives back the room, once the reply has been passed on.
func (c *Claim) Release() {
	c.mu.Lock()
	c.released = true
	c.mu.Unlock()
	c.keep(0)
}

// GiveBack says that the call's reply will not be read again. It need not be called.
func (c *Claim) GiveBack() { wire.GiveBack(c.lend(nil)) }

func (c *Claim) lend(body []byte) (before []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, c.lent = c.lent, body
	return before
}

// take waits for room for a reply of at most size bytes. It holds none meanwhile, so claims cannot wait for each other.
func (c *Claim) take(ctx context.Context, size int) bool {
	c.keep(0)
	shrink := c.room.Take(ctx, c.principal, int64(size))
	if shrink == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.released || c.shrink != nil {
		shrink(0)
	} else {
		c.shrink = shrink
	}
	return true
}

// keep gives back all room beyond size.
func (c *Claim) keep(size int) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shrink != nil {
		c.shrink(int64(size))
	}
	if size == 0 {
		c.shrink = nil
	}
}

// makeRoom waits until a reply of at most size bytes may be held.
func (x *exchange) makeRoom(size int) error {
	if x.claim == nil || size <= smallReply {
		return nil
	}
	if x.crowdedOut.Store(true); !x.claim.take(x.ctx, size) {
		return errNoRoom
	}
	x.crowdedOut.Store(false)
	return nil
}

// admit takes room for a reply that had to be read to tell whose it is. Until then no more is read from its source.
func (l *link) admit(x *exchange, reply *wire.Message) bool {
	size := reply.Size()
	if size > smallReply && !l.private.Load() {
		defer time.AfterFunc(sharedPatience, func() { x.abort(errors.New("the server is shared, so this one could not wait")) }).Stop()
	}
	return x.makeRoom(size) == nil
}
