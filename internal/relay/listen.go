package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxSubscriptions bounds the resources and jobs that one request may follow.
const maxSubscriptions = 1000

const maxListenPause = 15 * time.Second

// A subscription is what a modern client listens for.
type subscription struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
	Jobs      []string `json:"taskIds,omitempty"`
}

func (s subscription) listsOnly() subscription {
	return subscription{Tools: s.Tools, Prompts: s.Prompts, Resources: s.Resources}
}

func (s subscription) lists() (methods []string) {
	for i, wanted := range []bool{s.Tools, s.Prompts, s.Resources} {
		if wanted {
			methods = append(methods, kinds[i].changed)
		}
	}
	return methods
}

// listen serves subscriptions/listen until the client, its token or the gateway ends it.
func (x *exchange) listen(ctx context.Context) *wire.Message {
	var wanted subscription
	if err := json.Unmarshal(x.msg.Params.Get("notifications"), &wanted); err != nil {
		return x.malformed(wire.CodeInvalidParams, errors.New("notifications must be an object that says what to listen for"))
	}
	if len(wanted.URIs)+len(wanted.Jobs) > maxSubscriptions {
		return x.recorded(x.fail(wire.CodeInvalidParams, "one subscription may follow at most %d resources and tasks", maxSubscriptions))
	}
	if !x.g.load.startSession(x.caller.Principal, &x.Config.Limits) {
		return x.recorded(x.busy("subscriptions (limits.sessions, limits.sessions_per_principal)"))
	}
	defer x.g.load.sessions.Release(x.caller.Principal)
	parts, denial := x.divide(ctx, wanted)
	if denial != nil {
		return x.denied(denial, nil)
	}

	ctx, stop := x.g.streamContext(ctx, x.credential.Expires)
	defer stop()
	l, lists := x.g.newListener(x.caller), wanted.lists()
	l.lists.Store(&lists)
	x.g.listeners.add(l)
	defer x.g.listeners.remove(l)

	out := subscribed{x.msg.ID, x.peer.to}
	// Each reload may bring other upstreams, so the subscription attaches anew.
	for first := true; ctx.Err() == nil; first = false {
		attached, detach := context.WithCancel(ctx)
		agreed := x.attach(attached, l, wanted, parts)
		if first {
			out.send(&wire.Message{Method: "notifications/subscriptions/acknowledged", Params: rawjson.Object{{Name: "notifications", Value: encode(agreed)}}})
		}
		go func(replaced <-chan struct{}) {
			select {
			case <-replaced:
				detach()
			case <-attached.Done():
			}
		}(x.replaced)
		l.pump(attached, out)
		if attached.Err() == nil {
			stop()
		}
		detach()
		next := *x
		next.view = x.g.view()
		x = &next
	}
	return x.result(rawjson.Object{}.WithObject("_meta", rawjson.Object{{Name: wire.MetaSubscriptionID, Value: x.msg.ID}}))
}

// divide judges each resource and job, and sorts them by upstream.
func (x *exchange) divide(ctx context.Context, wanted subscription) (map[string]subscription, *ambit.Denial) {
	parts := map[string]subscription{}
	for _, uri := range wanted.URIs {
		r := x.resolve(ctx, policy.Resource, uri)
		d := x.Gate.Authorize(ctx, x.callerFor(r), x.callFor(r, policy.Resource, uri))
		if !d.Allowed() {
			return nil, d.Denial
		}
		x.finish(ctx, d, ambit.Outcome{Status: audit.StatusOK})
		part := parts[r.target.Name]
		part.URIs = append(part.URIs, uri)
		parts[r.target.Name] = part
	}
	for _, id := range wanted.Jobs {
		if j, r := x.ownJob(ctx, id); j != nil {
			part := parts[r.target.Name]
			part.Jobs = append(part.Jobs, j.OwnID)
			parts[r.target.Name] = part
		}
	}
	return parts, nil
}

// attach subscribes at each upstream until ctx ends, and returns what was agreed.
// List changes always are, since Ambit has its own to announce.
func (x *exchange) attach(ctx context.Context, l *listener, wanted subscription, parts map[string]subscription) subscription {
	agreed := wanted.listsOnly()
	if !x.mayStartServers(ctx) {
		return agreed
	}
	answers := each(ctx, x.g, x.reachable(), func(_ context.Context, t *target) (got subscription, err error) {
		part := wanted.listsOnly()
		part.URIs, part.Jobs = parts[t.Name].URIs, parts[t.Name].Jobs
		filter, _ := rawjson.Parse(encode(part))
		if len(filter) == 0 {
			return got, nil
		}
		to := peer{g: x.g, owner: x.peer.owner, caller: &x.caller, to: l}.facing(t)
		listen := func() (rawjson.Object, error) { return x.conn(t).Listen(ctx, filter, x.auth(t), to) }
		acknowledged, err := listen()
		if err != nil {
			x.failure(ctx, t, err)
			go listenAgain(ctx, listen, err)
			return got, err
		}
		err = json.Unmarshal(acknowledged.JSON(), &got)
		for i, ownID := range got.Jobs {
			got.Jobs[i] = x.g.jobs.clientsID(ctx, &x.caller, t.Name, ownID)
		}
		return got, err
	})
	for _, a := range answers {
		agreed.URIs, agreed.Jobs = slices.Concat(agreed.URIs, a.value.URIs), slices.Concat(agreed.Jobs, a.value.Jobs)
	}
	return agreed
}

// listenAgain waits for an upstream that was down when the subscription began, unless that refused it.
func listenAgain(ctx context.Context, listen func() (rawjson.Object, error), err error) {
	for wait := tick; err != nil && !errors.As(err, new(*upstream.ServerError)); wait = min(2*wait, maxListenPause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			_, err = listen()
		}
	}
}

// subscribed marks each message with the subscription that it belongs to.
type subscribed struct {
	id jsontext.Value
	to sender
}

func (s subscribed) send(m *wire.Message) bool {
	return s.to.send(m.WithMeta(m.Meta().With(wire.MetaSubscriptionID, s.id)))
}
