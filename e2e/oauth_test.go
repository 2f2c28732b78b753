//go:build outside

package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestOAuthLoginFromThe401(t *testing.T) {
	t.Parallel()
	address := unusedAddress(t)
	resource := "http://" + address + "/mcp"
	printed, issuerLine := background(t, exec.Command("node", nodePath(t, "provider.ts"), resource)), regexp.MustCompile(`issuer (\S+)\n`)
	testkit.Eventually(t, "the provider listens", func() bool { return issuerLine.MatchString(printed.String()) })

	gateway := newProject(t, map[string]string{"ambit.yaml": openToAll + fmt.Sprintf(`
url: %s
issuers:
  - {url: %q, scopes: [mcp], clients: {"*": assistant}}
upstreams:
  everything:
    command: [%q]
    tools:
      echo: {action: view, target: thing, risk: low}
      get-env: {action: run, target: thing, risk: high}
`, resource, issuerLine.FindStringSubmatch(printed.String())[1], npmProgram(t, "mcp-server-everything"))}).serve("--listen", address)

	var got struct {
		Listed  []string         `json:"listed"`
		Results []jsontext.Value `json:"results"`
	}
	runNode(t, nil, &got, "login.ts", resource, "alice", "echo", "get-env")
	if !slices.Equal(got.Listed, []string{"echo"}) || !strings.Contains(string(got.Results[0]), "Echo: hello") || !strings.Contains(string(got.Results[1]), `"code":"ceiling"`) {
		t.Errorf("listed %v, and got %s", got.Listed, got.Results)
	}
	if !slices.ContainsFunc(gateway.records(), func(r record) bool {
		return r.Tool == "echo" && r.Principal == "alice" && slices.Equal(r.Chain, []string{"assistant"}) && r.Decision == "allow"
	}) {
		t.Errorf("the call is not recorded as alice's assistant's: %+v", gateway.records())
	}
}
