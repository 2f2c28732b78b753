package config

import (
	"testing"

	"github.com/ambit-gate/ambit/scope"
)

func TestLintScopeKnowsResourcesAndPrompts(t *testing.T) {
	c := mustLoad(t, project(t, `
upstreams:
  crm:
    url: https://crm.test/mcp
    prefix: crm_
    resources: {"crm://customers/*": &read {action: view, target: customer, risk: low}}
    prompts: {greet: *read}
`))
	s, err := scope.Load("scope.yaml", []byte(`allow: ["crm://*", crm_greet, "erp://*"]`))
	check(t, err)
	equal(t, c.LintScope(s), []string{`"erp://*" names no category, action or declared tool`})
}
