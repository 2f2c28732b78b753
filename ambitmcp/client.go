package ambitmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/task"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Transport sends the chain and task of each request's context, in the
// Ambit-Chain and Ambit-Task headers, and signs calls where a token requires it.
// Use it in the HTTPClient of an [mcp.StreamableClientTransport], towards a
// gateway or a protected server: whoever gets a token can use it.
type Transport struct {
	// Token is the bearer, for requests that have none: a task token or an access
	// token. If it is empty, the context's task is the bearer.
	Token string
	// Base makes the requests. The default is [http.DefaultTransport].
	Base http.RoundTripper
}

// RoundTrip sends a copy of the request, with the caller added.
func (t *Transport) RoundTrip(original *http.Request) (*http.Response, error) {
	r := original.Clone(original.Context())
	if err := t.addCaller(r); err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	return cmp.Or(t.Base, http.DefaultTransport).RoundTrip(r)
}

func (t *Transport) addCaller(r *http.Request) error {
	if from := r.Response; from != nil && (from.Request.URL.Host != r.URL.Host || from.Request.URL.Scheme != r.URL.Scheme) {
		return errors.New("the server redirected to another origin, which must not get its credentials")
	}
	agents, beside, err := delegationOf(r.Context())
	if err != nil {
		return err
	}
	var bearer string
	if r.Header.Get("Authorization") == "" {
		if bearer = cmp.Or(strings.TrimSpace(t.Token), beside); bearer == beside {
			beside = ""
		}
	}
	covered := sync.OnceValue(func() task.Request { return coveredBody(r) })
	for _, h := range []struct{ name, scheme, token string }{{"Authorization", "Bearer ", bearer}, {wire.HeaderTask, "", beside}} {
		if h.token != "" {
			presented, err := present(h.token, covered)
			if err != nil {
				return err
			}
			r.Header.Set(h.name, h.scheme+presented)
		}
	}
	if len(agents) > 0 {
		r.Header.Add(wire.HeaderChain, strings.Join(agents, ", "))
	}
	return nil
}

// Forward is sending middleware for an [mcp.Client]. It does as [Transport]
// does, but in each request's _meta, so it works on stdio too.
func Forward(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		agents, token, err := delegationOf(ctx)
		if err != nil {
			return nil, err
		}
		if len(agents) == 0 && token == "" || strings.HasPrefix(method, "notifications/") {
			return next(ctx, method, req)
		}
		params := copyParams(req.GetParams())
		meta := map[string]any{}
		maps.Copy(meta, params.GetMeta())
		if len(agents) > 0 {
			meta[wire.MetaChain] = agents
		}
		if token != "" {
			message, err := messageOf(method, params)
			if err != nil {
				return nil, err
			}
			if meta[wire.MetaTask], err = present(token, func() task.Request { return doorway.Covered(message) }); err != nil {
				return nil, err
			}
		}
		params.SetMeta(meta)
		session, _ := req.GetSession().(*mcp.ClientSession)
		return next(ctx, method, &mcp.ClientRequest[mcp.Params]{Session: session, Params: params})
	}
}

// copyParams returns params that can be changed. Concurrent sub-agents may share the original.
func copyParams(params mcp.Params) mcp.Params {
	original := reflect.ValueOf(params)
	if !original.IsValid() || original.IsNil() {
		// On the wire these are a _meta and nothing else.
		return new(mcp.PingParams)
	}
	copied := reflect.New(original.Type().Elem())
	copied.Elem().Set(original.Elem())
	return copied.Interface().(mcp.Params)
}

// delegationOf returns the agents and the task token that the context's caller must show.
func delegationOf(ctx context.Context) (agents []string, token string, err error) {
	caller := ambit.CallerFrom(ctx)
	// A caller that lost a hop or a scope here would be taken for a wider one there.
	if err := caller.Err(); err != nil {
		return nil, "", fmt.Errorf("the context's caller cannot be sent: %w", err)
	}
	if caller.Task != nil {
		token, err = caller.Task.Token()
	}
	return caller.Agents(), token, err
}

// present returns a token as it travels: as it is, or as a signed call if it requires proof.
func present(token string, covered func() task.Request) (string, error) {
	if !task.IsToken(token) {
		return token, nil
	}
	t, err := task.Inspect(token)
	if err != nil || !t.NeedsProof() {
		return token, err
	}
	return task.Sign(token, covered(), time.Now())
}
