package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// signInStatus returns the answer to an initialize request with the bearer.
func signInStatus(gateway *served, bearer string) httpReply {
	gateway.t.Helper()
	return fetch(gateway.t, gateway.url, bearer, `{"jsonrpc": "2.0", "id": 1, "method": "initialize",
		"params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`, nil)
}

// wantChain asserts the chain that a caller's calls are recorded with.
func (c *shopper) wantChain(want ...string) {
	c.shop.t.Helper()
	r := c.shop.recordOf(c.calls("no_such_tool", map[string]any{}, "tool-gate/tool-undeclared"))
	if !slices.Equal(r.Chain, want) {
		c.shop.t.Errorf("the chain is %v, want %v", r.Chain, want)
	}
}

func TestIdentityChallengeLeadsToTheIssuer(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	for name, bearer := range map[string]string{
		"none":             "",
		"opaque":           "letmein",
		"expired":          s.token(map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}),
		"endless":          s.token(map[string]any{"exp": nil}),
		"another audience": s.token(map[string]any{"aud": "payroll"}),
		"no audience":      s.token(map[string]any{"aud": nil}),
		"another issuer":   s.token(map[string]any{"iss": s.issuer.URL + "/tenant"}),
		"another key":      startIssuer(t).Token(shopClaims(map[string]any{"iss": s.issuer.URL})),
	} {
		response := signInStatus(gateway, bearer)
		challenges, err := oauthex.ParseWWWAuthenticate(response.header.Values("WWW-Authenticate"))
		if err != nil || response.status != http.StatusUnauthorized || len(challenges) != 1 {
			t.Fatalf("%s: %d with %v (%v)", name, response.status, challenges, err)
		}
		params := challenges[0].Params
		if challenges[0].Scheme != "bearer" || (params["error"] == "invalid_token") != (bearer != "") {
			t.Errorf("%s: challenged with %v", name, challenges[0])
		}
		for _, address := range []string{params["resource_metadata"], gateway.base + "/.well-known/oauth-protected-resource"} {
			metadata, err := oauthex.GetProtectedResourceMetadata(t.Context(), address, gateway.url, nil)
			if err != nil || !slices.Equal(metadata.AuthorizationServers, []string{s.issuer.URL}) {
				t.Fatalf("%s: %+v (%v)", address, metadata, err)
			}
		}
	}
	wantInLog(gateway, "not authenticated", "payroll", "catalog")
	s.visit(gateway, s.token(map[string]any{"aud": []string{"account", "catalog"}})).may("", catalogTools...)
}

func TestIdentityFollowsAKeyRotation(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	used, unused := s.alice(), s.alice("browser")
	s.visit(gateway, used).may("", catalogTools...)

	s.issuer.Rotate()
	s.visit(gateway, s.alice()).may("", catalogTools...)
	for _, bearer := range []string{used, unused} {
		if response := signInStatus(gateway, bearer); response.status != http.StatusUnauthorized {
			t.Errorf("a token under the withdrawn key got %d", response.status)
		}
	}
}

func TestIdentityWhileTheIssuerIsDown(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.issuer.SetDown(true)
	gateway := s.serve()
	if response := signInStatus(gateway, s.alice()); response.status != http.StatusServiceUnavailable {
		t.Errorf("with no key known: %d", response.status)
	}
	s.issuer.SetDown(false)
	testkit.Eventually(t, "the gateway has the keys", func() bool { return signInStatus(gateway, s.alice()).status == http.StatusOK })
	s.visit(gateway, s.alice()).may("", catalogTools...)

	s.issuer.SetDown(true)
	s.edit("ambit.yaml", "[list_catalogs, get_catalog]", "[list_catalogs]")
	s.visit(gateway, s.alice("browser")).may(shopCapability, "list_catalogs")
}

func TestIdentityKeepsSeveralIssuersApart(t *testing.T) {
	t.Parallel()
	partner := startIssuer(t)
	s := newShop(t, "principals: {'staff:alice': [buyer]}\n")
	s.edit("ambit.yaml", "  - url:", fmt.Sprintf("  - {name: partner, url: %q, audience: [catalog], clients: {web-app: person}}\n  - name: staff\n    url:", partner.URL))
	gateway := s.serve()
	s.visit(gateway, s.token(map[string]any{"roles": nil})).may("", catalogTools...)

	// The partner's tokens give no roles, as it has no roles_claim.
	for _, sub := range []string{"alice", "staff:alice"} {
		c := s.visit(gateway, partner.Token(shopClaims(map[string]any{"sub": sub})))
		c.lists()
		if r := s.recordOf(c.calls("get_catalog", nil, shopCeiling)); r.Principal != "partner:"+sub {
			t.Errorf("the partner's %s is %s", sub, r.Principal)
		}
	}
	if response := signInStatus(gateway, partner.Token(shopClaims(map[string]any{"iss": s.issuer.URL}))); response.status != http.StatusUnauthorized {
		t.Errorf("one issuer's key under the other's name: %d", response.status)
	}
	metadata, err := oauthex.GetProtectedResourceMetadata(t.Context(), gateway.base+"/.well-known/oauth-protected-resource", gateway.url, nil)
	if err != nil || !slices.Equal(metadata.AuthorizationServers, []string{partner.URL, s.issuer.URL}) {
		t.Errorf("the metadata is %+v (%v)", metadata, err)
	}
}

func TestIdentityActorClaimHasThreeShapes(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	type object = map[string]any
	for _, act := range []any{
		object{"sub": "browser", "act": object{"sub": "billing"}},
		[]string{"browser", "billing"},
		[]object{{"sub": "browser"}, {"sub": "billing"}},
	} {
		c := s.visit(gateway, s.token(object{"act": act}))
		c.may(shopCapability, "get_catalog")
		c.wantChain("billing", "browser")
	}
}

func TestIdentityClientsAreMapped(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	for _, claim := range []string{"azp", "client_id", "appid", "cid"} {
		claims := map[string]any{"azp": nil}
		claims[claim] = "browser-bot"
		s.visit(gateway, s.token(claims)).may(shopCapability, "get_catalog", "list_catalogs")
	}
	s.visit(gateway, s.token(map[string]any{"azp": "browser-bot", "act": actClaim("billing")})).wantChain("billing", "browser")
	s.visit(gateway, s.token(map[string]any{"azp": nil})).may(shopUnreadable)

	unmapped := s.visit(gateway, s.token(map[string]any{"azp": "new-app"}))
	unmapped.callsOnly(shopUnreadable)
	wantInLog(gateway, "new-app", "clients")
	unmapped.lists()
	if reason := s.recordOf(unmapped.calls("get_catalog", nil, shopUnreadable)).Reason; !strings.Contains(reason, "new-app") {
		t.Errorf("the record says %q", reason)
	}
	s.edit("ambit.yaml", "web-app: person", "web-app: person\n      '*': verifier")
	unmapped.may(shopCapability, "get_catalog")
}

func TestIdentityAssertedHopsOnlyAppend(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	asserting := func(bearer, header string, meta any) *shopper {
		headers := addedHeaders{"Authorization": "Bearer " + bearer}
		if header != "" {
			headers["Ambit-Chain"] = header
		}
		c := s.visitWith(gateway, "", headers)
		if meta != nil {
			c.meta = mcp.Meta{"dev.ambit/chain": meta}
		}
		return c
	}
	for _, by := range []func(bearer, chain string) *shopper{
		func(bearer, chain string) *shopper { return asserting(bearer, chain, nil) },
		func(bearer, chain string) *shopper { return asserting(bearer, "", chain) },
		func(bearer, chain string) *shopper { return asserting(bearer, "", strings.Split(chain, ", ")) },
	} {
		by(s.alice(), "browser").may(shopCapability, "get_catalog", "list_catalogs")
		by(s.alice("browser"), "superbot").may(shopCapability, "get_catalog", "list_catalogs")
		by(s.alice("billing"), "verifier").may(shopCapability, "get_catalog")
		by(s.alice("billing"), "superbot, billing").wantChain("billing", "superbot")
		by(s.alice("browser"), "alice").may(shopUnreadable)
		by(s.alice(), "superbot, superbot").may(shopUnreadable)
		by(s.token(map[string]any{"azp": "new-app"}), "superbot").may(shopUnreadable)
	}
	asserting(s.alice("billing"), "superbot", "verifier").wantChain("billing", "superbot", "verifier")
	asserting(s.alice(), "", 7).may(shopUnreadable)
	for name := range s.headers.Range {
		if strings.HasPrefix(name.(string), "Ambit") {
			t.Errorf("the catalog was sent %s", name)
		}
	}
}

func TestIdentityServeAsWhoRefusesWhatIsUnsafe(t *testing.T) {
	t.Parallel()
	const local = "user: alice\nroles: {reader: {allow: {'*': [READ]}}}\nprincipals: {alice: [reader]}\nagents: {bot: {tools: ['*'], max_risk: low}}\n"
	issuers := fmt.Sprintf("issuers: [{url: %q}]\n", startIssuer(t).URL)
	for _, c := range []struct{ config, args, says string }{
		{local, "--user alice", "--agent is required"},
		{local, "--task task.yaml", "--agent is required"},
		{local + issuers, "--agent bot", "no issuers"},
		{local, "--agent bot --listen 0.0.0.0:0", "loopback"},
		{local, "--agent bot --listen :0", "loopback"},
		{local + "listen: '[::]:0'\n", "--agent bot", "loopback"},
		{local, "--agent bot --task missing.yaml", "missing.yaml"},
		{strings.TrimPrefix(local, "user: alice\n"), "--agent bot", "--user"},
	} {
		p := newProject(t, map[string]string{"ambit.yaml": c.config, "task.yaml": "allow: [READ]\n"})
		if out := p.run("", strings.Fields("serve "+c.args)...); out.status != 2 || !strings.Contains(out.stderr, c.says) {
			t.Errorf("serve %s: exit status %d, %s", c.args, out.status, out.stderr)
		}
	}
}

func TestIdentityAudienceIsTheAddressServed(t *testing.T) {
	t.Parallel()
	issuer := startIssuer(t)
	config := fmt.Sprintf("state: ./state\nlisten: 127.0.0.1:1\nissuers: [{url: %q, clients: {app: person}}]\n", issuer.URL)
	p := newProject(t, map[string]string{"ambit.yaml": config})
	gateway := p.serve()
	want := func(audience string, status int) {
		t.Helper()
		bearer := issuer.Token(map[string]any{"sub": "alice", "azp": "app", "aud": audience})
		wantEqual(t, audience, signInStatus(gateway, bearer).status, status)
	}
	want(gateway.url, http.StatusOK)
	want(strings.Replace(gateway.url, "127.0.0.1", "localhost", 1), http.StatusOK)
	want("http://127.0.0.1:1/mcp", http.StatusUnauthorized)

	p.write("ambit.yaml", config+"max_chain: 4\n")
	want(gateway.url, http.StatusOK)
	p.write("ambit.yaml", config+"url: https://gate.example.test/mcp\n")
	want(gateway.url, http.StatusUnauthorized)
	want("https://gate.example.test/mcp", http.StatusOK)
}
