package upstream

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxPages = 10_000
	// A whole list may be this many times the size of the largest message.
	maxListMessages = 8
	// One link keeps this many listings, or maxPersonalListings if each caller has their own.
	maxListings         = 32
	maxPersonalListings = 1024
)

// A listKind names a list method, its capability, the member that holds its entries, and the member that names an entry.
type listKind struct{ method, capability, entries, name string }

var listKinds = [...]listKind{
	{"tools/list", "tools", "tools", "name"},
	{"prompts/list", "prompts", "prompts", "name"},
	{"resources/list", "resources", "resources", "uri"},
	{"resources/templates/list", "resources", "resourceTemplates", "uriTemplate"},
}

// listKindOf returns a method's place in listKinds, or -1.
func listKindOf(method string) int {
	return slices.IndexFunc(listKinds[:], func(k listKind) bool { return k.method == method })
}

var (
	emptyListing = new(Listing)
	hashSeed     = maphash.MakeSeed()
)

type listCache struct {
	watch      sync.Once
	generation atomic.Int64

	mu      sync.Mutex
	entries *simplelru.LRU[listKey, *listEntry]
}

// A listKey is everything that a server may vary a list by, on one link.
type listKey struct {
	method, owner string
	modern        bool
	capabilities  uint64
}

type listEntry struct {
	fetching *semaphore.Weighted
	latest   atomic.Pointer[fetched]
}

type fetched struct {
	listing    *Listing
	at         time.Time
	generation int64
}

func (c *listCache) invalidate() { c.generation.Add(1) }

func (c *Conn) listEntry(l *link, method string) *listEntry {
	key, size := listKey{method: method, modern: c.modern}, maxListings
	if c.pool.personal() && !l.private.Load() {
		key.owner, size = c.client.Key, maxPersonalListings
	}
	if l.modern() {
		key.capabilities = maphash.Bytes(hashSeed, c.client.Capabilities)
	}
	cache := &l.lists
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.entries == nil {
		cache.entries, _ = simplelru.NewLRU[listKey, *listEntry](size, nil)
	}
	entry, ok := cache.entries.Get(key)
	if !ok {
		entry = &listEntry{fetching: semaphore.NewWeighted(1)}
		cache.entries.Add(key, entry)
	}
	return entry
}

// List returns every page of one of the four list methods. It asks the server
// unless it has a listing younger than maxAge that no change has been reported to.
// While the server's answer stays the same, so does the pointer.
func (c *Conn) List(ctx context.Context, method string, auth Auth, maxAge time.Duration) (listing *Listing, err error) {
	kind := listKindOf(method)
	if kind < 0 {
		return nil, fmt.Errorf("%s is not a list method", method)
	}
	err = c.use(ctx, auth, func(l *link) (err error) {
		if listing = emptyListing; l.offers(listKinds[kind].capability, "") {
			listing, err = c.list(ctx, l, method, auth, maxAge)
		}
		return err
	})
	return listing, err
}

// Known returns what [Conn.List] would if that takes no waiting, and nil otherwise.
func (c *Conn) Known(method string, maxAge time.Duration) *Listing {
	l := c.openLink()
	if l == nil {
		return nil
	}
	return c.listEntry(l, method).fresh(l, maxAge)
}

func (e *listEntry) fresh(l *link, maxAge time.Duration) *Listing {
	if last := e.latest.Load(); last != nil && last.generation == l.lists.generation.Load() && time.Since(last.at) < maxAge {
		return last.listing
	}
	return nil
}

func (c *Conn) list(ctx context.Context, l *link, method string, auth Auth, maxAge time.Duration) (*Listing, error) {
	entry := c.listEntry(l, method)
	if maxAge > 0 {
		if listing := entry.fresh(l, maxAge); listing != nil {
			return listing, nil
		}
		if err := entry.fetching.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer entry.fetching.Release(1)
		if listing := entry.fresh(l, maxAge); listing != nil {
			return listing, nil
		}
	}
	if l.pool.endpoint == nil || !l.private.Load() {
		l.watchLists(ctx) // A stream for each person would cost more than it saves.
	}

	now := &fetched{at: time.Now(), generation: l.lists.generation.Load()}
	pages, err := c.pages(ctx, l, method, auth)
	if err != nil {
		if ctx.Err() == nil && passing(err) {
			c.pool.failed(err) // Clients must be told when the list can be had again.
		}
		return nil, err
	}
	var before *Listing
	if last := entry.latest.Load(); last != nil {
		before = last.listing
	}
	now.listing = c.pool.listingOf(listKindOf(method), pages, before)
	for {
		// Of two answers in flight at once, the one asked for later stays.
		if last := entry.latest.Load(); last != nil && last.at.After(now.at) || entry.latest.CompareAndSwap(last, now) {
			return now.listing, nil
		}
	}
}

// passing reports whether a list failed by a fault of the server's that may go away.
func passing(err error) bool {
	_, refused := errors.AsType[*ServerError](err)
	return !refused && statusOf(err)/100 != 4 && !outage(err) &&
		!errors.Is(err, wire.ErrTooLarge) && !errors.Is(err, errNotRun) && !errors.Is(err, errReleased) && !errors.Is(err, errNoRoom)
}

func (c *Conn) pages(ctx context.Context, l *link, method string, auth Auth) (pages []rawjson.Object, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.pool.startLimit(), ErrTimeout)
	defer cancel()
	m := &wire.Message{Method: method, Params: rawjson.Object{}}
	seen, size := map[string]bool{}, 0
	for {
		reply, err := c.do(ctx, l, &Request{Message: m, Auth: auth})
		switch {
		case err != nil:
			return nil, err
		case reply.ErrorCode() == wire.CodeMethodNotFound && pages == nil:
			return nil, nil
		case reply.Error != nil:
			return nil, &ServerError{method, reply}
		}
		pages, size = append(pages, reply.Result), size+reply.Result.Size()
		cursor := reply.Result.Get("nextCursor")
		switch {
		case cursor == nil || cursor.Kind() == 'n':
			return pages, nil
		case seen[string(cursor)]:
			c.pool.log.Error("the list is cut short: the server repeated a cursor", "method", method)
			return pages, nil
		case len(pages) >= maxPages || size/maxListMessages > c.pool.options.MaxMessage:
			c.pool.log.Error("the list is cut short: it is too long", "method", method, "pages", len(pages), "bytes", size)
			return pages, nil
		}
		seen[string(cursor)] = true
		m = &wire.Message{Method: method, Params: rawjson.Object{{Name: "cursor", Value: cursor}}}
	}
}
