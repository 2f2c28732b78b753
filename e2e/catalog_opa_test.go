package e2e

import (
	"fmt"
	"testing"

	"github.com/ambit-gate/ambit/internal/opatest"
)

func TestCatalogWhileTheOPAServerIsStopped(t *testing.T) {
	t.Parallel()
	opa := opatest.New(t, map[string]string{
		"ambit.rego": newProject(t, nil).ambit("policy"),
		"extra.rego": "package ambit\n\ndeny contains \"Closed\" if input.arguments.catalog == \"kitchen\"\n",
	})
	s := newShop(t, fmt.Sprintf("policy: {url: %q}\n", opa.URL))
	gateway := s.serve()
	alice, browser := s.visit(gateway, s.alice()), s.visit(gateway, s.alice("browser"))
	chain, carol := s.visit(gateway, s.alice("billing", "verifier")), s.visit(gateway, s.token(map[string]any{"sub": "carol", "roles": nil}))
	asUsual := func() {
		alice.may("", catalogTools...)
		browser.may(shopCapability, "get_catalog", "list_catalogs")
		chain.may(shopCapability, "get_catalog")
		carol.may(shopCeiling)
		browser.calls("get_catalog", map[string]any{"catalog": "wine"}, shopNotMember)
		browser.calls("get_catalog", map[string]any{"catalog": "kitchen"}, shopPolicy)
	}
	asUsual()

	opa.Stop()
	for _, c := range []*shopper{alice, browser, chain, carol} {
		c.may("tool-gate/policy-unavailable")
	}

	opa.Start()
	asUsual()
}
