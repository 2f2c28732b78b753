// Package inspect asks a server what it offers, on Ambit's own account.
//
// A server may list different things to clients of different revisions and
// capabilities, so an [Inspector] poses as each kind of client and merges the answers.
package inspect

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
)

// An Inspector asks the upstreams of one config.
type Inspector struct {
	auth    upstream.Auth
	options upstream.Options
}

// New returns an inspector that reads as much of a server as the config's gateway would.
// Auth is needed for an upstream that takes each person's own token. The log may be nil.
func New(cfg *config.Config, auth upstream.Auth, log *slog.Logger) Inspector {
	return Inspector{auth, upstream.Options{MaxMessage: int(cfg.Limits.MessageSize), Log: log}}
}

// capable is a client that offers all it can. The pool leaves out what the server's config does not allow.
var capable = jsontext.Value(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}},"roots":{},` +
	`"tasks":{"requests":{"elicitation":{"create":{}},"sampling":{"createMessage":{}}}},"extensions":{"` + wire.ExtensionTasks + `":{}}}`)

// Ask starts or connects to a server, reads its lists and leaves nothing running.
// It calls no tool. The error for a process that exits holds the end of its standard error.
func (in Inspector) Ask(ctx context.Context, u *config.Upstream) (*Offer, error) {
	// The first start is alone, since it may download the server or ask a person to log in.
	offer, err := in.askAs(ctx, u, wire.LatestLegacy, capable)
	if err != nil {
		return nil, err
	}
	// Each revision costs a start, so those between the ends are tried only on a server that tells revisions apart.
	oldest, missed := len(wire.Versions)-1, len(offer.Missed)
	in.askEach(ctx, u, offer, wire.Versions[0], wire.Versions[oldest])
	if offer.varies() || len(offer.Missed) > missed {
		in.askEach(ctx, u, offer, wire.Versions[1:oldest]...)
	}
	return offer, context.Cause(ctx)
}

// askEach adds to o what a client of each revision, with no capabilities, is offered.
func (in Inspector) askEach(ctx context.Context, u *config.Upstream, o *Offer, versions ...string) {
	offers, errs := make([]*Offer, len(versions)), make([]error, len(versions))
	var asking sync.WaitGroup
	for i, version := range versions {
		asking.Go(func() { offers[i], errs[i] = in.askAs(ctx, u, version, nil) })
	}
	asking.Wait()
	for i, version := range versions {
		if errs[i] != nil && ctx.Err() == nil {
			// A server that holds a port or a lock runs only once at a time.
			offers[i], errs[i] = in.askAs(ctx, u, version, nil)
		}
		if errs[i] != nil {
			o.Missed = append(o.Missed, fmt.Errorf("to a client of revision %s: %w", version, errs[i]))
		} else {
			o.merge(offers[i])
		}
	}
}

// An Answer is what [Inspector.Ask] returned for one server.
type Answer struct {
	*Offer
	Err error
}

// maxAtOnce bounds the servers that [Inspector.All] asks together.
const maxAtOnce = 4

// All asks several servers, and returns their answers in the same order.
func (in Inspector) All(ctx context.Context, upstreams []*config.Upstream) []Answer {
	answers := make([]Answer, len(upstreams))
	var asking errgroup.Group
	asking.SetLimit(maxAtOnce)
	for i, u := range upstreams {
		asking.Go(func() error {
			answers[i].Offer, answers[i].Err = in.Ask(ctx, u)
			return nil
		})
	}
	_ = asking.Wait() // Each answer has its own error.
	return answers
}

func (in Inspector) askAs(ctx context.Context, u *config.Upstream, version string, capabilities jsontext.Value) (*Offer, error) {
	pool := upstream.NewPool(u.Config, in.options)
	defer pool.Close(ctx)
	client := upstream.Client{Key: "inspect", Version: version, Capabilities: capabilities}
	conn := pool.Conn(&client)
	description, err := conn.Describe(ctx, in.auth)
	if err != nil {
		return nil, err
	}
	offer := new(Offer)
	offer.Name, _ = description.ServerInfo.Text("name")
	offer.Version, _ = description.ServerInfo.Text("version")
	err = offer.read(ctx, conn, in.auth)
	if err == nil && wire.Modern(version) && wire.Modern(description.Version) {
		// A modern server hears a client's capabilities with each request, so it needs no second start.
		client.Capabilities = capable
		err = offer.read(ctx, pool.Conn(&client), in.auth)
	}
	return offer, err
}

func (o *Offer) read(ctx context.Context, conn *upstream.Conn, auth upstream.Auth) error {
	for _, list := range o.lists() {
		listing, err := conn.List(ctx, list.method, auth, 0)
		if err != nil && list.entries != &o.Tools && ctx.Err() == nil {
			o.Missed = append(o.Missed, fmt.Errorf("%s: %w", list.method, err))
			continue
		}
		if err != nil {
			return err
		}
		for i := range listing.Items {
			list.entries.add(&listing.Items[i])
		}
	}
	return nil
}
