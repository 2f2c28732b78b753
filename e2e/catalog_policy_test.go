package e2e

import (
	"strings"
	"testing"
)

const shopPolicy = "tool-gate/policy"

// shopWithRego starts a gateway with the operator's rules, which may see the department claim.
func shopWithRego(t *testing.T, rules string) (*shop, *served) {
	t.Helper()
	s := newShop(t, "policy: {files: [extra.rego]}\n")
	s.write("extra.rego", "package ambit\n\n"+rules+"\n")
	s.edit("ambit.yaml", "roles_claim: roles", "roles_claim: roles\n    claims: [department]")
	return s, s.serve()
}

func TestCatalogRegoSeesArguments(t *testing.T) {
	t.Parallel()
	s, gateway := shopWithRego(t, `deny contains "The kitchen is closed" if input.arguments.catalog == "kitchen"`)
	alice := s.visit(gateway, s.alice())
	alice.may("", catalogTools...)
	got := alice.calls("get_catalog", map[string]any{"catalog": "kitchen"}, shopPolicy)
	if rule := s.recordOf(got).Rule; !strings.Contains(got.text, "The kitchen is closed") || !strings.Contains(rule, "extra.rego:3") {
		t.Errorf("the caller is told %q, and the record names %q", got.text, rule)
	}
	// A server that ignores letter case would read this as the argument that the rule tests.
	alice.calls("get_catalog", map[string]any{"Catalog": "kitchen"}, shopPolicy)
}

func TestCatalogRegoSeesOnlyListedClaims(t *testing.T) {
	t.Parallel()
	s, gateway := shopWithRego(t, `
deny contains "Costs are for finance" if {
	input.tool.target == "product"
	not input.claims.department == "finance"
}

deny contains "An unlisted claim is visible" if input.claims.email`)
	as := func(department any) *shopper {
		return s.visit(gateway, s.token(map[string]any{"department": department, "email": "alice@example.test"}))
	}
	as("finance").may("", catalogTools...)
	as("sales").may(shopPolicy, "get_catalog", "list_catalogs", "list_categories")
	as(nil).may(shopPolicy, "get_catalog", "list_catalogs", "list_categories")
}

func TestCatalogRegoTellsVerifiedHopsFromAsserted(t *testing.T) {
	t.Parallel()
	s, gateway := shopWithRego(t, `
deny contains "Only billing reads products" if {
	input.tool.name == "get_product"
	not "billing" in input.verified
}

deny contains "No asserted hops" if {
	input.tool.name == "get_catalog"
	count(input.asserted) > 0
}`)
	s.visit(gateway, s.alice("billing")).may(shopCapability, "get_catalog", "get_product")
	claimed := s.visitWith(gateway, "", addedHeaders{"Authorization": "Bearer " + s.alice(), "Ambit-Chain": "billing"})
	claimed.lists()
	claimed.calls("get_product", nil, shopPolicy)
	claimed.calls("get_catalog", nil, shopPolicy)
}

func TestCatalogRegoErrorDenies(t *testing.T) {
	t.Parallel()
	s, gateway := shopWithRego(t, `deny contains "Too far in" if to_number(input.arguments.cursor) > 1`)
	alice := s.visit(gateway, s.alice())
	alice.calls("list_catalogs", map[string]any{"cursor": "2"}, shopPolicy)
	got := alice.calls("list_catalogs", map[string]any{"cursor": "x"}, "tool-gate/policy-unavailable")
	if reason := s.recordOf(got).Reason; !strings.Contains(reason, "extra.rego:3") || strings.Contains(got.text, "extra.rego") {
		t.Errorf("the caller is told %q, and the operator %q", got.text, reason)
	}
	alice.calls("list_catalogs", map[string]any{"cursor": "1"}, shopAllowed)
}
