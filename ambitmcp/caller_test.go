package ambitmcp_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/task"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAccessTokenWithATaskBesideIt(t *testing.T) {
	issuer := must(devissuer.Start())
	defer issuer.Close()
	issuers := must(identity.NewVerifier([]identity.Issuer{{URL: issuer.URL}}, identity.Options{Audience: "shop"}))
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		url := s.serve(ambitmcp.Verifier(s.Gate.Gate, issuers))
		as := func(agent string) *mcp.ClientSession {
			return must(s.dial(t.Context(), url, issuer.Token(map[string]any{"sub": "alice", "aud": "shop", "act": map[string]any{"sub": agent}})))
		}
		readOnly, _ := s.OnTask("allow: [READ]", "alice")
		want(t, "billing", call(t.Context(), as("billing"), "pay", `{}`), "ok")
		want(t, "verifier", call(t.Context(), as("verifier"), "pay", `{}`), "capability")
		want(t, "billing on a task", call(readOnly, as("billing"), "pay", `{}`), "tool-out-of-scope")
		if _, err := s.dial(t.Context(), url, issuer.Token(map[string]any{"sub": "alice", "aud": "other"})); err == nil {
			t.Error("a token for another audience was taken")
		}
	})
}

func TestSignedCalls(t *testing.T) {
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		_, plain := s.OnTask("allow: [READ]", "alice", "billing")
		token := must(task.Narrow(plain, task.Narrowing{Proof: true}))
		onTask := ambit.WithCaller(t.Context(), ambit.Caller{}.On(must(task.Inspect(token))))
		for name, verifier := range map[string]auth.TokenVerifier{"verified": ambitmcp.Verifier(s.Gate.Gate, nil), "bare": nil} {
			session := must(s.dial(t.Context(), s.serve(verifier), token))
			want(t, name, call(t.Context(), session, "read", `{"text":"<é>"}`), "ok")
			want(t, name+", in the context too", call(onTask, session, "read", `{}`), "ok")
			want(t, name+", out of scope", call(t.Context(), session, "pay", `{}`), "tool-out-of-scope")
		}
		session := s.pipe(t.Context())
		want(t, "in _meta", call(onTask, session, "read", `{"text":"<é>"}`), "ok")
		want(t, "a list", len(must(session.ListPrompts(onTask, nil)).Prompts), "1")
		want(t, "unsigned", verdict(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "read", Meta: mcp.Meta{"dev.ambit/task": token}})), "task-invalid")
	})
}

func TestWhereTheCallerComesFrom(t *testing.T) {
	own := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: "alice", Expiration: time.Now().Add(time.Hour)}, nil
	}
	named := func(err error) ambitmcp.Options {
		return ambitmcp.Options{Caller: func(context.Context, mcp.Request) (ambit.Caller, error) { return ambit.Caller{Principal: "alice"}, err }}
	}
	for name, row := range map[string]struct {
		options  ambitmcp.Options
		verifier auth.TokenVerifier
		want     string
	}{
		"nobody":             {ambitmcp.Options{}, nil, "identity-unreadable"},
		"no word of agents":  {ambitmcp.Options{}, own, "identity-unreadable"},
		"a person":           {ambitmcp.Options{Agent: identity.Person}, own, "ok"},
		"an agent":           {ambitmcp.Options{Agent: "verifier"}, own, "capability"},
		"a function":         {named(nil), nil, "ok"},
		"a failing function": {named(errors.New("down")), nil, "identity-unreadable"},
	} {
		s := newShop(t, row.options)
		want(t, name, call(t.Context(), must(s.dial(t.Context(), s.serve(row.verifier), "opaque")), "pay", `{}`), row.want)
	}
}

func TestConcurrentSubAgentsShareASession(t *testing.T) {
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		ctx, _ := s.OnTask("allow: ['*']", "alice", "billing")
		shared := &mcp.CallToolParams{Name: "pay", Arguments: order{}}
		var wg sync.WaitGroup
		for _, session := range []*mcp.ClientSession{s.pipe(t.Context()), must(s.dial(ctx, s.serve(ambitmcp.Verifier(s.Gate.Gate, nil)), ""))} {
			for range 8 {
				wg.Go(func() { want(t, "billing", verdict(session.CallTool(ctx, new(*shared))), "ok") })
				wg.Go(func() {
					want(t, "verifier", verdict(session.CallTool(ambit.WithAgent(ctx, "verifier"), new(*shared))), "capability")
				})
			}
			if _, err := session.CallTool(ambit.WithAgent(ctx, "a,b"), new(*shared)); err == nil {
				t.Error("a call went out without a hop that could not be read")
			}
		}
		wg.Wait()
	})
}

func TestTransportFollowsNoRedirectElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another origin") }))
	defer elsewhere.Close()
	site := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer site.Close()
	if _, err := (&http.Client{Transport: &ambitmcp.Transport{Token: "secret"}}).Get(site.URL); err == nil {
		t.Error("no error")
	}
}
