package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// SmallBody is how much of any body is read without room for it, so that large requests never hold up ordinary ones.
	SmallBody = 64 << 10
	// roomPatience is how long a large body waits for its turn.
	roomPatience = 10 * time.Second
)

// ErrNoRoom is what reading a body gives when a [Room] stays full.
var ErrNoRoom = errors.New("too many large requests are in flight (limits.bytes_in_flight): try again shortly")

// A Room bounds the bytes of the large messages that are held at once.
// No one caller gets more than three quarters of it.
type Room struct {
	size int64
	all  *semaphore.Weighted

	mu     sync.Mutex
	shares map[string]*share
}

// A share is one caller's, for as long as some request of theirs has room or waits for it.
type share struct {
	*semaphore.Weighted
	requests int
}

// NewRoom returns a room of size bytes.
func NewRoom(size int64) *Room {
	return &Room{size: size, all: semaphore.NewWeighted(size), shares: map[string]*share{}}
}

// Size is what the room was made with.
func (room *Room) Size() int64 { return room.size }

func (room *Room) shareSize() int64 { return room.size - room.size/4 }

// Bound returns a request whose body, of at most size bytes, waits for room, and what gives that back.
func (room *Room) Bound(r *http.Request, size int64) (_ *http.Request, release func()) {
	body := &largeBody{ReadCloser: r.Body, ctx: r.Context(), room: room, size: size}
	bounded := *r
	bounded.Body = body
	return &bounded, func() {
		if body.shrink != nil {
			body.shrink(0)
		}
	}
}

// Attribute says whose share of a [Room] a request takes. Those that are read before that have one between them.
func Attribute(r *http.Request, principal string) {
	if body, ok := r.Body.(*largeBody); ok {
		body.owner = principal
	}
}

// Take waits for n bytes, or for a whole share if that is less, and returns nil if ctx ends first.
// What it returns gives back all beyond a size, and must in the end be called with zero.
func (room *Room) Take(ctx context.Context, owner string, n int64) (shrink func(to int64)) {
	return room.take(owner, n, func(s *semaphore.Weighted, n int64) bool { return s.Acquire(ctx, n) == nil })
}

func (room *Room) take(owner string, n int64, acquire func(*semaphore.Weighted, int64) bool) (shrink func(to int64)) {
	own, n := room.count(owner, +1), min(n, room.shareSize())
	if acquire(own.Weighted, n) {
		if acquire(room.all, n) {
			return func(to int64) {
				spare := max(0, n-to)
				room.all.Release(spare)
				own.Release(spare)
				if n -= spare; to == 0 {
					room.count(owner, -1)
				}
			}
		}
		own.Release(n)
	}
	room.count(owner, -1)
	return nil
}

func (room *Room) count(owner string, change int) *share {
	room.mu.Lock()
	defer room.mu.Unlock()
	own := room.shares[owner]
	if own == nil {
		own = &share{Weighted: semaphore.NewWeighted(room.shareSize())}
		room.shares[owner] = own
	}
	if own.requests += change; own.requests == 0 {
		delete(room.shares, owner)
	}
	return own
}

// A largeBody takes room for all of itself at once, so that none waits while it holds some.
// It does so only when it is read past SmallBody, which for most strangers is never.
type largeBody struct {
	io.ReadCloser
	ctx        context.Context
	room       *Room
	owner      string
	size, read int64
	// asked stays set after a refusal, when the rest is read only to be thrown away.
	asked  bool
	shrink func(to int64)
}

func (b *largeBody) Read(p []byte) (int, error) {
	if !b.asked {
		p = p[:min(int64(len(p)), preallocLimit-b.read)]
	}
	n, err := b.ReadCloser.Read(p)
	if b.read += int64(n); !b.asked && b.read > SmallBody {
		if b.asked, b.shrink = true, b.room.take(b.owner, b.size, (*semaphore.Weighted).TryAcquire); b.shrink == nil && !b.wait() {
			return 0, ErrNoRoom
		}
	}
	return n, err
}

func (b *largeBody) wait() (gotRoom bool) {
	ctx, cancel := context.WithTimeout(b.ctx, roomPatience)
	defer cancel()
	b.shrink = b.room.Take(ctx, b.owner, b.size)
	return b.shrink != nil
}
