package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// inBothEras runs a test with a client that has a session, and with one that has none.
func inBothEras(t *testing.T, test func(t *testing.T, s *shop, as func(bearer string) *shopper)) {
	t.Parallel()
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "")
			gateway := s.serve()
			test(t, s, func(bearer string) *shopper {
				c := s.visitWith(gateway, version, addedHeaders{"Authorization": "Bearer " + bearer})
				if got := c.InitializeResult().ProtocolVersion; got != version {
					t.Fatalf("the client speaks %s", got)
				}
				return c
			})
		})
	}
}

func TestCatalogAnswersAsOverItsOwnAPI(t *testing.T) {
	type args = map[string]any
	requests := []struct {
		path, tool string
		arguments  args
	}{
		{"/catalogs", "list_catalogs", args{}},
		{"/catalogs?limit=1", "list_catalogs", args{"limit": 1}},
		{"/catalogs?limit=1&cursor=1", "list_catalogs", args{"limit": 1, "cursor": "1"}},
		{"/catalogs?cursor=x", "list_catalogs", args{"cursor": "x"}},
		{"/catalogs/garden", "get_catalog", args{"catalog": "garden"}},
		{"/catalogs/wine", "get_catalog", args{"catalog": "wine"}},
		{"/catalogs/none", "get_catalog", args{"catalog": "none"}},
		{"/catalogs/garden/categories?limit=2", "list_categories", args{"catalog": "garden", "limit": 2}},
		{"/catalogs/garden/categories?cursor=2", "list_categories", args{"catalog": "garden", "cursor": "2"}},
		{"/catalogs/wine/categories", "list_categories", args{"catalog": "wine"}},
		{"/catalogs/garden/products/G-1", "get_product", args{"catalog": "garden", "sku": "G-1"}},
		{"/catalogs/wine/products/W-1", "get_product", args{"catalog": "wine", "sku": "W-1"}},
	}
	verdicts := map[int]string{http.StatusOK: shopAllowed, http.StatusForbidden: shopNotMember, http.StatusNotFound: "error", http.StatusBadRequest: "error"}
	inBothEras(t, func(t *testing.T, s *shop, as func(string) *shopper) {
		seen := map[int]bool{}
		for _, person := range []string{"alice", "bob"} {
			// An agent given every tool gets what its person does, and no more.
			for _, act := range []any{nil, actClaim("superbot")} {
				c := as(s.token(args{"sub": person, "act": act}))
				c.lists(catalogTools...)
				own := s.token(args{"sub": person})
				for _, r := range requests {
					direct := fetch(t, s.api+r.path, own, "", nil)
					body := string(direct.body)
					seen[direct.status] = true
					if direct.status != http.StatusOK {
						body = fmt.Sprintf("%d %s: %s", direct.status, http.StatusText(direct.status), strings.TrimSpace(body))
					}
					if got := c.calls(r.tool, r.arguments, verdicts[direct.status]); got.text != body {
						t.Errorf("%s as %s through %v: %s, but the API says %s", r.path, person, act, got.text, body)
					}
				}
			}
		}
		if len(seen) != len(verdicts) {
			t.Errorf("the API answered only %v", seen)
		}
	})
}

func TestCatalogAPIHasItsOwnGate(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	for _, c := range []struct{ bearer, path, want string }{
		{"", "/catalogs", "401 "},
		{startIssuer(t).Token(shopClaims(map[string]any{"iss": s.issuer.URL})), "/catalogs", "401 "},
		{s.token(map[string]any{"aud": "other"}), "/catalogs", "401 "},
		{s.alice(), "/catalogs/wine/products/W-1", "403 "},
		{s.alice(), "/catalogs?limit=1", `200 {"items":[{"id":"garden","name":"Garden tools"}],"next_cursor":"1"}`},
		{s.alice(), "/catalogs?cursor=1", `200 {"items":[{"id":"kitchen","name":"Kitchenware"}]}`},
		{s.alice(), "/catalogs?cursor=3", "400 "},
	} {
		response := fetch(t, s.api+c.path, c.bearer, "", nil)
		if got := fmt.Sprint(response.status, " ", response.body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s, want %s", c.path, got, c.want)
		}
	}
}

func TestCatalogAgentGetsOnlyItsOwnTools(t *testing.T) {
	inBothEras(t, func(t *testing.T, s *shop, as func(string) *shopper) {
		browser := as(s.alice("browser"))
		// What is left off the list is denied before any list was asked for, and after.
		if got := browser.calls("get_product", nil, shopCapability); got.agent != "browser" {
			t.Errorf("the denial names agent %q", got.agent)
		}
		browser.may(shopCapability, "get_catalog", "list_catalogs")
		browser.calls("get_catalog", map[string]any{"catalog": "wine"}, shopNotMember)
		browser.calls("delete_catalog", map[string]any{}, "tool-gate/tool-undeclared")
		as(s.alice("stranger")).may(shopCapability)

		// get_product is of medium risk, so naming it is not enough.
		s.edit("ambit.yaml", "tools: [list_catalogs, get_catalog]", "tools: [list_catalogs, get_product]")
		browser.may(shopCapability, "list_catalogs")
	})
}

func TestCatalogAgentNeverGetsMoreThanItsPerson(t *testing.T) {
	inBothEras(t, func(_ *testing.T, s *shop, as func(string) *shopper) {
		// The catalog itself would let carol in.
		for _, act := range []any{nil, actClaim("browser"), actClaim("superbot")} {
			as(s.token(map[string]any{"sub": "carol", "roles": nil, "act": act})).may(shopCeiling)
		}
		superbot := as(s.alice("superbot"))
		superbot.may("", catalogTools...)
		s.edit("ambit.yaml", ", product: [READ]", "")
		superbot.may(shopCeiling, "get_catalog", "list_catalogs", "list_categories")
	})
}

func TestCatalogEveryAgentInTheChainMustPass(t *testing.T) {
	inBothEras(t, func(t *testing.T, s *shop, as func(string) *shopper) {
		as(s.alice("billing")).may(shopCapability, "get_catalog", "get_product")
		for _, chain := range [][]string{{"billing", "verifier"}, {"verifier", "billing"}, {"billing", "verifier", "superbot"}} {
			c := as(s.alice(chain...))
			c.may(shopCapability, "get_catalog")
			got := c.calls("get_product", nil, shopCapability)
			if r := s.recordOf(got); got.agent != "verifier" || !slices.Equal(r.Chain, chain) {
				t.Errorf("%v: the denial names %q, and the record has %v", chain, got.agent, r.Chain)
			}
		}
	})
}

func TestCatalogUnreadableClaimIsNeverAPerson(t *testing.T) {
	var nine []string
	for i := range 9 {
		nine = append(nine, fmt.Sprint("agent", i))
	}
	inBothEras(t, func(t *testing.T, s *shop, as func(string) *shopper) {
		for name, act := range map[string]any{
			"a bare string":       "superbot",
			"an empty list":       []string{},
			"an empty object":     map[string]any{},
			"a number for an id":  map[string]any{"sub": 7},
			"a bad inner actor":   map[string]any{"sub": "superbot", "act": "browser"},
			"oversized":           map[string]any{"sub": "superbot", "padding": strings.Repeat("x", 2048)},
			"too deep":            actClaim(nine...),
			"cyclic":              actClaim("superbot", "billing", "superbot"),
			"names the principal": actClaim("alice", "superbot"),
		} {
			t.Log(name)
			as(s.token(map[string]any{"act": act})).may(shopUnreadable)
		}
	})
}

func TestCatalogWithTheAgentGateOff(t *testing.T) {
	t.Parallel()
	s := newShop(t, "agent_gate: off\n")
	s.edit("ambit.yaml", "roles:\n", "roles:\n  guest: {allow: {catalog: [READ]}}\n")
	gateway := s.serve()
	browser := s.visit(gateway, s.alice("browser"))
	browser.may("", catalogTools...)
	browser.calls("get_product", map[string]any{"catalog": "wine", "sku": "W-1"}, shopNotMember)

	s.visit(gateway, s.token(map[string]any{"roles": "guest", "act": actClaim("browser")})).
		may(shopCeiling, "get_catalog", "list_catalogs", "list_categories")
	s.visit(gateway, s.token(map[string]any{"roles": nil, "act": actClaim("browser")})).may(shopCeiling)
	s.visit(gateway, s.token(map[string]any{"act": "browser"})).may(shopUnreadable)
}

func TestCatalogWithTheAgentGateAuditing(t *testing.T) {
	t.Parallel()
	s := newShop(t, "agent_gate: audit\n")
	gateway := s.serve()
	s.visit(gateway, s.alice("browser")).may("", catalogTools...)
	var would []string
	for _, r := range s.toolRecords() {
		if strings.Contains(string(r.Would), `"capability"`) && r.Decision == "allow" {
			would = append(would, r.Tool)
		}
	}
	if !slices.Equal(would, []string{"get_product", "list_categories"}) {
		t.Errorf("the log says that %v would have been denied", would)
	}
	s.visit(gateway, s.token(map[string]any{"roles": nil, "act": actClaim("browser")})).may(shopCeiling)
}

func TestCatalogUnfilteredListGrantsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, "roster: {filter: false}\n")
	gateway := s.serve()
	browser := s.visit(gateway, s.alice("browser"))
	browser.lists(catalogTools...)
	browser.callsOnly(shopCapability, "get_catalog", "list_catalogs")

	s.edit("ambit.yaml", "list_categories: {action: list, target: catalog, risk: low}", "")
	browser.lists("get_catalog", "get_product", "list_catalogs")
}
