package upstream

import (
	"context"
	"fmt"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A linkKey says which clients may use a link.
type linkKey struct {
	private bool
	owner   string
	version string
	// asks is part of the key because a legacy server learns a client's capabilities only once.
	asks askSet
}

// key files a link of the given era. An HTTP link that holds neither a session
// nor a person's credential keeps nothing of its client, so all like clients use one.
func (c *Conn) key(modern, session bool) linkKey {
	p := c.pool
	if p.config.Shared {
		return linkKey{}
	}
	k := linkKey{version: c.client.Version}
	if !modern {
		k.asks = c.asks
	}
	if p.endpoint == nil || p.personal() || session {
		k.private, k.owner = true, c.client.Key
	}
	return k
}

// expectedKey needs the pool's lock.
func (c *Conn) expectedKey() linkKey {
	modern := c.pool.known.eraFor(c.modern)
	return c.key(modern, !modern && c.pool.known.sessions)
}

// openLink returns the client's link if it has one, and does not acquire it.
func (c *Conn) openLink() *link {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	return c.pool.links[c.expectedKey()]
}

func keysOf(owner string) []linkKey {
	keys := make([]linkKey, 0, len(wire.Versions)*int(askAny+1))
	for _, version := range wire.Versions {
		for asks := range askAny + 1 {
			keys = append(keys, linkKey{true, owner, version, asks})
		}
	}
	return keys
}

// An opening is a link on its way. It goes on when whoever began it gives up, since others may wait for it.
type opening struct {
	owner    string
	released bool
	done     chan struct{}
	link     *link
	err      error
}

// acquire returns the client's link, opened if need be. It stays until it is released.
func (c *Conn) acquire(ctx context.Context, auth Auth, mayEvict bool) (*link, error) {
	p := c.pool
	for {
		l, o, mine, err := c.findOrOpen(auth, mayEvict)
		if o == nil {
			return l, err
		}
		select {
		case <-o.done:
		case <-ctx.Done():
			if mine {
				go p.releaseWhenOpen(o)
			}
			return nil, context.Cause(ctx)
		}
		if mine {
			return o.link, o.err
		}
		if o.err != nil && !p.callersFault(o.err) {
			return nil, o.err
		}
	}
}

func (c *Conn) findOrOpen(auth Auth, mayEvict bool) (l *link, o *opening, mine bool, err error) {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	key := c.expectedKey()
	if l := p.links[key]; l != nil {
		l.users++
		if auth.Bearer != "" && p.personal() {
			l.auth = auth
		}
		return l, nil, false, nil
	}
	if o := p.openings[key]; o != nil {
		return nil, o, false, nil
	}
	if err := p.admitLocked(mayEvict); err != nil {
		return nil, nil, false, err
	}
	o = &opening{owner: c.client.Key, done: make(chan struct{})}
	p.openings[key] = o
	p.running.Go(func() { c.open(key, o, auth) })
	return nil, o, true, nil
}

// admitLocked makes room for one more link.
func (p *Pool) admitLocked(mayEvict bool) error {
	if p.ctx.Err() != nil {
		return errClosed
	}
	if err := p.health.backingOff(); err != nil {
		return err
	}
	if len(p.links)+len(p.openings) < p.config.MaxConnections {
		return nil
	}
	var idlest *link
	for _, l := range p.links {
		if l.users == 0 && (idlest == nil || l.lastUsed.Before(idlest.lastUsed)) {
			idlest = l
		}
	}
	if idlest == nil || !mayEvict {
		return fmt.Errorf("%w (max_connections is %d)", ErrFull, p.config.MaxConnections)
	}
	p.endLocked(idlest, errIdle)
	return nil
}

func (c *Conn) open(expected linkKey, o *opening, auth Auth) {
	p := c.pool
	l, err := c.connect(auth)
	if err != nil {
		p.failed(err)
	} else {
		p.worked()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	defer close(o.done)
	delete(p.openings, expected)
	if o.link, o.err = l, err; err != nil {
		return
	}
	l.key, l.users = c.key(l.modern(), l.hasSession()), 1
	if l.ctx.Err() != nil || p.ctx.Err() != nil || p.links[l.key] != nil || o.released && l.key.private {
		p.retireLocked(l, errReleased)
		return
	}
	p.links[l.key] = l
	p.noteLinksLocked()
	l.expiry = time.AfterFunc(p.config.Idle, func() { p.expire(l) })
}

func (p *Pool) releaseWhenOpen(o *opening) {
	if <-o.done; o.link != nil {
		p.release(o.link)
	}
}
