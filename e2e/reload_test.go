package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// No test here waits between an edit and the call that must see it.

func TestReloadEmptiedCapabilityBitesInMidSession(t *testing.T) {
	inBothEras(t, func(_ *testing.T, s *shop, as func(string) *shopper) {
		browser := as(s.alice("browser"))
		browser.may(shopCapability, "get_catalog", "list_catalogs")
		s.edit("ambit.yaml", "[list_catalogs, get_catalog]", "[]")
		browser.calls("get_catalog", nil, shopCapability)
		browser.may(shopCapability)
		s.edit("ambit.yaml", "tools: []", "tools: [list_*]")
		browser.may(shopCapability, "list_catalogs", "list_categories")
	})
}

func TestReloadKeepsTheLastGoodConfig(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	gateway := s.serve()
	browser := s.visit(gateway, s.alice("browser"))

	// The half of the edit that is well-formed must not apply either.
	s.edit("ambit.yaml", "[list_catalogs, get_catalog], max_risk: low", `["*"], max_risk: low, categoris: []`)
	browser.may(shopCapability, "get_catalog", "list_catalogs")
	wantInLog(gateway, "level=ERROR", "NOT reloaded", "ambit.yaml:", "categoris", "did you mean")

	testkit.NoError(t, os.Rename(s.path("ambit.yaml"), s.path("moved.yaml")))
	browser.may(shopCapability, "get_catalog", "list_catalogs")

	s.edit("moved.yaml", ", categoris: []", "")
	testkit.NoError(t, os.Rename(s.path("moved.yaml"), s.path("ambit.yaml")))
	browser.may(shopCapability, "get_catalog", "list_catalogs", "list_categories")
	wantInLog(gateway, "the config was reloaded")
}

func TestReloadFollowsAScopeFile(t *testing.T) {
	t.Parallel()
	const outOfScope = "task-gate/argument-out-of-scope"
	kitchen := map[string]any{"catalog": "kitchen"}
	s := newShop(t, "")
	s.write("limits.yaml", "allow: [READ]\nargs:\n  catalog: {one_of: [garden, kitchen]}\n")
	s.edit("ambit.yaml", "browser: {", "browser: {scope: limits.yaml, ")
	gateway := s.serve()
	browser := s.visit(gateway, s.alice("browser"))
	browser.calls("get_catalog", kitchen, shopAllowed)

	// The file's size stays the same.
	s.edit("limits.yaml", "kitchen", "kitchyn")
	browser.calls("get_catalog", kitchen, outOfScope)

	s.edit("limits.yaml", "one_of", "one_off")
	browser.calls("get_catalog", kitchen, outOfScope)
	browser.calls("get_catalog", nil, shopAllowed)
	wantInLog(gateway, "NOT reloaded", "limits.yaml:3", "one_off")

	s.write("limits.yaml", "allow: [list]\n")
	browser.calls("get_catalog", nil, "task-gate/tool-out-of-scope")
	browser.lists("list_catalogs")
}

func TestReloadFollowsAPolicyFile(t *testing.T) {
	t.Parallel()
	s, gateway := shopWithRego(t, `deny contains "No" if input.tool.name == "get_product"`)
	alice := s.visit(gateway, s.alice())
	alice.may(shopPolicy, "get_catalog", "list_catalogs", "list_categories")

	s.edit("extra.rego", "get_product", "get_catalog")
	alice.calls("get_catalog", nil, shopPolicy)
	alice.may(shopPolicy, "get_product", "list_catalogs", "list_categories")

	s.edit("extra.rego", "input.tool.name", "input.tool.nmae")
	alice.may(shopPolicy, "get_product", "list_catalogs", "list_categories")
	wantInLog(gateway, "NOT reloaded", "extra.rego:3")

	s.edit("extra.rego", `nmae == "get_catalog"`, `action == "list"`)
	alice.may(shopPolicy, "get_catalog", "get_product")
	gateway.stop()
	if n := strings.Count(gateway.log(), "NOT reloaded"); n != 1 {
		t.Errorf("one bad edit was read %d times", n)
	}
}

func TestReloadRemapsATokenAlreadySeen(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	c := s.visit(s.serve(), s.token(map[string]any{"azp": "browser-bot"}))
	c.may(shopCapability, "get_catalog", "list_catalogs")
	s.edit("ambit.yaml", "browser-bot: browser", "browser-bot: verifier")
	c.may(shopCapability, "get_catalog")
	s.edit("ambit.yaml", "browser-bot: verifier", "")
	c.may(shopUnreadable)
}
