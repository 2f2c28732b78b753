// Package inspect asks a server what it offers, on Ambit's own account.
//
// A server may list different things to clients of different revisions and
// capabilities, so [Ask] poses as each kind of client and merges the answers.
package inspect

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
)

// Options are those of an upstream's pool, and a credential.
type Options struct {
	upstream.Options
	// Auth is needed for an upstream that takes each person's own token.
	Auth upstream.Auth
}

// capable is a client that offers all it can. The pool leaves out what the server's config does not allow.
var capable = jsontext.Value(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}},"roots":{},` +
	`"tasks":{"requests":{"elicitation":{"create":{}},"sampling":{"createMessage":{}}}},"extensions":{"` + wire.ExtensionTasks + `":{}}}`)

// Ask starts or connects to a server, reads its lists and leaves nothing running.
// It calls no tool. The error for a process that exits holds the end of its standard error.
func Ask(ctx context.Context, c upstream.Config, o Options) (*Offer, error) {
	// The first start is alone, since it may download the server or ask a person to log in.
	offer, err := askAs(ctx, c, o, wire.LatestLegacy, capable)
	if err != nil {
		return nil, err
	}
	// Each revision costs a start, so those between the ends are tried only on a server that tells revisions apart.
	oldest, missed := len(wire.Versions)-1, len(offer.Missed)
	offer.askEach(ctx, c, o, wire.Versions[0], wire.Versions[oldest])
	if offer.varies() || len(offer.Missed) > missed {
		offer.askEach(ctx, c, o, wire.Versions[1:oldest]...)
	}
	return offer, context.Cause(ctx)
}

// askEach adds what a client of each revision, with no capabilities, is offered.
func (o *Offer) askEach(ctx context.Context, c upstream.Config, options Options, versions ...string) {
	offers, errs := make([]*Offer, len(versions)), make([]error, len(versions))
	var asking sync.WaitGroup
	for i, version := range versions {
		asking.Go(func() { offers[i], errs[i] = askAs(ctx, c, options, version, nil) })
	}
	asking.Wait()
	for i, version := range versions {
		if errs[i] != nil && ctx.Err() == nil {
			// A server that holds a port or a lock runs only once at a time.
			offers[i], errs[i] = askAs(ctx, c, options, version, nil)
		}
		if errs[i] != nil {
			o.Missed = append(o.Missed, fmt.Errorf("to a client of revision %s: %w", version, errs[i]))
		} else {
			o.merge(offers[i])
		}
	}
}

// An Answer is what [Ask] returned for one server.
type Answer struct {
	*Offer
	Err error
}

// maxAtOnce bounds the servers that [All] asks together.
const maxAtOnce = 4

// All asks several servers, and returns their answers in the same order.
func All(ctx context.Context, configs []upstream.Config, o Options) []Answer {
	answers, turns := make([]Answer, len(configs)), make(chan struct{}, maxAtOnce)
	var asking sync.WaitGroup
	for i, c := range configs {
		turns <- struct{}{}
		asking.Go(func() {
			defer func() { <-turns }()
			answers[i].Offer, answers[i].Err = Ask(ctx, c, o)
		})
	}
	asking.Wait()
	return answers
}

func askAs(ctx context.Context, c upstream.Config, o Options, version string, capabilities jsontext.Value) (*Offer, error) {
	pool := upstream.NewPool(c, o.Options)
	defer pool.Close(ctx)
	client := upstream.Client{Key: "inspect", Version: version, Capabilities: capabilities}
	conn := pool.Conn(&client)
	description, err := conn.Describe(ctx, o.Auth)
	if err != nil {
		return nil, err
	}
	offer := new(Offer)
	offer.Name, _ = description.ServerInfo.Text("name")
	offer.Version, _ = description.ServerInfo.Text("version")
	err = offer.read(ctx, conn, o.Auth)
	if err == nil && wire.Modern(version) && wire.Modern(description.Version) {
		// A modern server hears a client's capabilities with each request, so it needs no second start.
		client.Capabilities = capable
		err = offer.read(ctx, pool.Conn(&client), o.Auth)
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
