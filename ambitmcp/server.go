// Package ambitmcp puts a gate into servers and clients that are built on the MCP Go SDK.
//
// On a server, [Protect] judges every tool, resource and prompt, and filters
// the lists. Over HTTP, [Verifier] checks bearer tokens for it.
//
// On a client, [Transport] sends the context's chain and task in HTTP headers,
// and [Forward] sends them in _meta, over any transport.
package ambitmcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/doorway"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Options adjusts [Protect]. With none, the caller is the one that [Verifier]
// found, or a task token's, or that of the context which the server runs under.
type Options struct {
	// Caller, if set, says who makes a request. An error denies it. Task tokens
	// and hops that come with the request narrow what it returns.
	Caller func(context.Context, mcp.Request) (ambit.Caller, error)
	// Agent is for a token verifier of your own, whose UserID is then the
	// principal. It is the agent that such a token's client counts as, or
	// identity.Person. Left empty, these tokens are denied.
	Agent string
	// RoundKey ties together the rounds of a call that asks for more input.
	// Replicas must share one of 32 random bytes. The default is random.
	RoundKey []byte
	// Log hears why a list came out empty. The default is [slog.Default].
	Log *slog.Logger
}

// Protect makes the server ask the gate before every use of a tool, resource or
// prompt, and list only what the caller could use. Handlers get the caller in
// their context, so it travels on to sub-agents and other servers.
//
// It fails if the server has a tool that the gate does not declare, and the
// server is protected even then. What is added later is covered too, and if it
// is undeclared it is hidden and denied. Middleware added after Protect sees
// requests before they are judged.
func Protect(ctx context.Context, server *mcp.Server, gate *ambit.Gate, opts *Options) error {
	p := &protector{gate: gate}
	if opts != nil {
		p.Options = *opts
	}
	p.Log = cmp.Or(p.Log, slog.Default())
	if p.seal = p.RoundKey; len(p.seal) == 0 {
		p.seal = doorway.Seal(rand.Text() + rand.Text())
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		p.next = next
		return p.handle
	})
	return p.checkDeclared(ctx, server)
}

type protector struct {
	Options
	gate    *ambit.Gate
	next    mcp.MethodHandler
	seal    doorway.Seal
	schemas schemas
}

func (p *protector) checkDeclared(ctx context.Context, server *mcp.Server) error {
	// The SDK lists tools only to a session.
	ours, theirs := mcp.NewInMemoryTransports()
	session, err := server.Connect(ctx, ours, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	peer, err := theirs.Connect(ctx)
	if err != nil {
		return err
	}
	defer peer.Close()
	tools, err := allTools(ctx, p.next, session, nil)
	if err != nil {
		return fmt.Errorf("listing the server's tools: %w", err)
	}
	var errs []error
	for _, tool := range tools {
		if !p.gate.Declares(tool.Name) {
			errs = append(errs, fmt.Errorf("tool %q is not declared: give it an action, a target and a risk in Config.Tools", tool.Name))
		}
	}
	return errors.Join(errs...)
}

// A request is one that the gate has a part in, read as the gateway would read it.
type request struct {
	*protector
	mcp.Request
	message *wire.Message
	caller  ambit.Caller
}

func (p *protector) handle(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	var serve func(*request, context.Context) (mcp.Result, error)
	switch method {
	case "initialize", "ping", "server/discover", "logging/setLevel", "resources/unsubscribe":
		return p.next(ctx, method, req)
	case "tools/call", "prompts/get", "resources/read", "resources/subscribe", "completion/complete":
		serve = (*request).use
	case "tools/list", "prompts/list", "resources/list", "resources/templates/list":
		serve = (*request).list
	case "subscriptions/listen":
		serve = (*request).listen
	default:
		if strings.HasPrefix(method, "notifications/") {
			return p.next(ctx, method, req)
		}
		serve = (*request).unknown
	}

	message, err := messageOf(method, req.GetParams())
	r := &request{protector: p, Request: req, message: message}
	ctx = ambit.WithCaller(ctx, r.identify(ctx))
	r.caller = ambit.CallerFrom(ctx)
	if err = cmp.Or(err, doorway.CheckKeys(message)); err != nil {
		return nil, r.malformed(jsonrpc.CodeInvalidParams, err)
	}
	if len(wire.WithoutAmbitKeys(message.Meta())) < len(message.Meta()) {
		dropAmbitKeys(req.GetParams())
	}
	return serve(r, ctx)
}

func (r *request) unknown(context.Context) (mcp.Result, error) {
	return nil, r.malformed(jsonrpc.CodeMethodNotFound, fmt.Errorf("method %.64q is not supported", r.message.Method))
}

// malformed refuses a request that cannot be judged, and records the attempt.
func (r *request) malformed(code int64, err error) error {
	r.gate.Refuse(r.caller, ambit.Call{Method: r.message.Method, Name: doorway.Covered(r.message).Name}, err)
	return &jsonrpc.Error{Code: code, Message: err.Error()}
}
