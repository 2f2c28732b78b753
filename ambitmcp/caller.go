package ambitmcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/task"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxSignedBody bounds what is read to check a signed call. It is above the SDK's own default limit.
const maxSignedBody = 32 << 20

const credentialKey = wire.MetaAmbitPrefix + "credential"

// A credential is what [Verifier] leaves in the token's info.
type credential struct {
	caller ambit.Caller
	token  string
}

// Verifier checks bearer tokens for [auth.RequireBearerToken]: the gate's task
// tokens and signed calls, and, unless issuers is nil, people's access tokens.
func Verifier(gate *ambit.Gate, issuers *identity.Verifier) auth.TokenVerifier {
	return func(ctx context.Context, token string, r *http.Request) (*auth.TokenInfo, error) {
		info := new(auth.TokenInfo)
		var caller ambit.Caller
		// The SDK shows the client an error's text, and the causes are the operator's to see.
		switch {
		case task.IsToken(token):
			var err error
			if caller, err = doorway.Present(ctx, gate, caller, token, func() task.Request { return coveredBody(r) }); err != nil {
				gate.Refuse(caller, ambit.Call{}, err)
				return nil, auth.ErrInvalidToken
			}
			info.Expiration = caller.Task.Expires()
		case issuers == nil:
			gate.Refuse(caller, ambit.Call{}, errors.New("the bearer is not a task token, and there is no issuer"))
			return nil, auth.ErrInvalidToken
		default:
			id, err := issuers.Verify(ctx, token)
			if errors.Is(err, identity.ErrUnavailable) {
				return nil, identity.ErrUnavailable
			} else if err != nil {
				gate.Refuse(caller, ambit.Call{}, err)
				return nil, auth.ErrInvalidToken
			}
			caller, info.Expiration = ambit.Identified(id), id.Expires
		}
		// The SDK ties a session to its first UserID, which must then name the agents and the task too.
		info.UserID, info.Extra = doorway.Identity(&caller), map[string]any{credentialKey: credential{caller, token}}
		return info, nil
	}
}

// coveredBody returns what a signature on the request covers, and leaves the body to be read again.
func coveredBody(r *http.Request) task.Request {
	if r.Body == nil {
		return task.Request{Method: r.Method}
	}
	var read bytes.Buffer
	copied := *r
	copied.Body = io.NopCloser(io.TeeReader(r.Body, &read))
	covered := (&doorway.Body{Request: &copied, Limit: maxSignedBody}).Covered()
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&read, r.Body), r.Body}
	return covered
}

// identify returns who the request itself says is calling.
func (r *request) identify(ctx context.Context) ambit.Caller {
	var extra mcp.RequestExtra
	if e := r.GetExtra(); e != nil {
		extra = *e
	}
	covered := func() task.Request { return doorway.Covered(r.message) }
	c := r.credential(ctx, extra.TokenInfo)
	if bearer, _ := doorway.Bearer(extra.Header); task.IsToken(bearer) && bearer != c.token {
		// A token that is not accepted leaves a caller whose every call is denied.
		c.caller, _ = doorway.Present(ctx, r.gate, c.caller, bearer, covered)
		c.token = bearer
	}
	caller := doorway.Narrow(ctx, r.gate, c.caller, c.token, extra.Header, r.message.Meta(), covered)
	if caller.Principal == "" && (extra.Header != nil || ambit.CallerFrom(ctx).Principal == "") {
		// Over HTTP the context is that of whoever opened the session, so it names nobody.
		return caller.Unreadable(errors.New("the request has no token, and Options.Caller names nobody"))
	}
	return caller
}

func (r *request) credential(ctx context.Context, info *auth.TokenInfo) (c credential) {
	verified := false
	if info != nil {
		c, verified = info.Extra[credentialKey].(credential)
	}
	switch {
	case r.Caller != nil:
		named, err := r.Caller(ctx, r.Request)
		// Both count, as they would in one context.
		c.caller = ambit.CallerFrom(ambit.WithCaller(ambit.WithCaller(context.Background(), named.Unreadable(err)), c.caller))
	case verified || info == nil:
	case r.Agent == "":
		c.caller = ambit.Caller{Principal: info.UserID}.
			Unreadable(fmt.Errorf("the token does not say which agent acts: set Options.Agent to an agent, or to %q", identity.Person))
	case r.Agent == identity.Person:
		c.caller = ambit.Caller{Principal: info.UserID}
	default:
		c.caller = ambit.Caller{Principal: info.UserID}.Through(r.Agent)
	}
	return c
}
