package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// How long a first message may go unanswered before the other era's is sent
// too. Ignoring discover is far more common than ignoring initialize.
const (
	discoverPatience = 2 * time.Second
	defaultPatience  = 5 * time.Second
)

// ownInfo stands in where no one client is behind a link.
var ownInfo = sync.OnceValue(func() jsontext.Value {
	return rawjson.Object{{Name: "name", Value: rawjson.Quote("ambit")}, {Name: "version", Value: rawjson.Quote(buildinfo.Version())}}.JSON()
})

var errGreetedTwice = errors.New("the process was greeted in both eras")

// A greeting is the outcome of initialize or server/discover.
type greeting struct {
	modern      bool
	description *Description
	session     string
	err         error
}

// startLimit bounds a handshake. A process may first have to download itself.
func (p *Pool) startLimit() time.Duration {
	most := 30 * time.Second
	if p.endpoint == nil {
		most = 2 * time.Minute
	}
	return min(max(p.config.Timeout, 10*time.Second), most)
}

// connect returns a new link that is ready for requests.
func (c *Conn) connect(auth Auth) (*link, error) {
	p := c.pool
	p.mu.Lock()
	modern := p.known.eraFor(c.modern)
	sure := *p.known.of(modern) == spoken && p.health.failures == 0
	p.mu.Unlock()

	l, died, err := c.greet(auth, modern, !sure)
	switch {
	case errors.Is(err, errGreetedTwice):
		l, _, err = c.greet(auth, modern, false)
	case died && !sure && p.ctx.Err() == nil:
		// Some servers exit on a method that they do not know.
		var second error
		if l, _, second = c.greet(auth, !modern, false); second == nil {
			p.learn(l, true)
			return l, nil
		}
	}
	if err != nil {
		return nil, err
	}
	p.learn(l, l.modern() != modern)
	return l, nil
}

// greet opens a link in the given era or, failing that, in the other.
func (c *Conn) greet(auth Auth, modern, impatient bool) (l *link, died bool, err error) {
	if l, err = c.dial(auth); err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithCancel(c.pool.ctx)
	defer cancel()
	g, hedged := c.negotiate(ctx, l, auth, modern, impatient)
	if err = g.err; err == nil && hedged && g.modern == modern && c.pool.endpoint == nil {
		// It was only slow, and the second greeting may yet change its era or end it.
		err = errGreetedTwice
	}
	if err == nil {
		err = l.begin(ctx, g, auth)
	}
	if err != nil {
		died = l.ctx.Err() != nil
		c.pool.end(l, err)
		return nil, died, err
	}
	return l, false, nil
}

// negotiate cannot tell a server that ignores the first greeting from one that
// starts slowly, so it sends the second without giving up on the first.
func (c *Conn) negotiate(ctx context.Context, l *link, auth Auth, modern, impatient bool) (g greeting, hedged bool) {
	answers := make(chan greeting, 2)
	ask := func(modern bool) { answers <- c.introduce(ctx, l, auth, modern) }
	var patience <-chan time.Time
	if impatient && modern && c.pool.endpoint == nil {
		patience = time.After(discoverPatience)
	} else if impatient {
		patience = time.After(defaultPatience)
	}
	go ask(modern)
	select {
	case <-patience:
		go ask(!modern)
		g, hedged = <-answers, true
	case g = <-answers:
		if g.err == nil || outage(g.err) || errors.Is(g.err, ErrTimeout) || errors.Is(g.err, ErrCredential) || l.ctx.Err() != nil {
			return g, false
		}
		ask(!modern)
	}
	if g.err == nil && g.modern != modern {
		// A slow starter answers both at once, in whichever order they reach us.
		select {
		case first := <-answers:
			if first.err == nil {
				g = first
			}
		case <-time.After(discoverPatience / 10):
		}
	}
	if g.err == nil {
		return g, hedged
	}
	other := <-answers
	if other.err != nil {
		other.err = fmt.Errorf("%w; in the other protocol era: %w", other.err, g.err)
	}
	return other, hedged
}

func (c *Conn) introduce(ctx context.Context, l *link, auth Auth, modern bool) greeting {
	x := &exchange{auth: auth, timeout: c.pool.startLimit(), greeting: true}
	m := c.initialize()
	if modern {
		x.version, m = wire.Latest, c.toModern(&wire.Message{Method: "server/discover"})
	}
	g := greeting{modern: modern}
	reply, err := l.roundTrip(ctx, x, m)
	switch {
	case err != nil:
		g.err = err
	case reply.Error != nil:
		g.err = &ServerError{m.Method, reply}
	default:
		g.description, g.err = describe(reply, modern, c.client.Version)
	}
	if !modern {
		g.session = x.session
	}
	return g
}

func (c *Conn) initialize() *wire.Message {
	version, info, capabilities := c.client.Version, c.info(), c.capabilities(c.client.Capabilities, false)
	if c.modern {
		version = wire.LatestLegacy
	}
	if c.pool.config.Shared {
		// A legacy server's request does not say which of many callers it is for.
		version, info, capabilities = wire.LatestLegacy, ownInfo(), emptyObject
	}
	return &wire.Message{Method: "initialize", Params: rawjson.Object{
		{Name: "protocolVersion", Value: rawjson.Quote(version)},
		{Name: "capabilities", Value: capabilities},
		{Name: "clientInfo", Value: info},
	}}
}

func (c *Conn) info() jsontext.Value {
	if c.client.Info.Kind() != '{' {
		return ownInfo()
	}
	return c.client.Info
}

func describe(reply *wire.Message, modern bool, asked string) (*Description, error) {
	result := reply.Result
	d := &Description{Capabilities: result.Object("capabilities"), Raw: result}
	d.Instructions, _ = result.Text("instructions")
	if modern {
		var versions []string
		if json.Unmarshal(result.Get("supportedVersions"), &versions) != nil || !slices.Contains(versions, wire.Latest) {
			return nil, errors.New("the server does not support revision " + wire.Latest)
		}
		if d.Version, d.ServerInfo = wire.Latest, reply.Meta().Object(wire.MetaServerInfo); d.ServerInfo == nil {
			d.ServerInfo = result.Object("serverInfo")
		}
		return d, nil
	}
	version, _ := result.Text("protocolVersion")
	d.Version, d.ServerInfo = cmp.Or(version, min(asked, wire.LatestLegacy)), result.Object("serverInfo")
	if _, err := time.Parse(time.DateOnly, d.Version); err != nil || wire.Modern(d.Version) {
		return nil, fmt.Errorf("the server answered initialize with revision %.40q", d.Version)
	}
	return d, nil
}
