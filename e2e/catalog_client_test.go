package e2e

import (
	"maps"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// addedHeaders is a transport that sets them on every request.
type addedHeaders map[string]string

func (h addedHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// A shopper is one session of the official Go client.
type shopper struct {
	*mcp.ClientSession
	shop *shop
	// meta goes with each request.
	meta mcp.Meta
}

// visit connects in the newest revision of the protocol.
func (s *shop) visit(gateway *served, bearer string) *shopper {
	s.t.Helper()
	return s.visitWith(gateway, "", addedHeaders{"Authorization": "Bearer " + bearer})
}

func (s *shop) visitWith(gateway *served, version string, headers addedHeaders) *shopper {
	s.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: gateway.url, HTTPClient: &http.Client{Transport: headers}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "shopper", Version: "1"}, nil).
		Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	testkit.NoError(s.t, err)
	s.t.Cleanup(func() { session.Close() })
	return &shopper{ClientSession: session, shop: s}
}

// lists asserts the whole list. The names are sorted.
func (c *shopper) lists(want ...string) {
	t := c.shop.t
	t.Helper()
	var got []string
	for tool, err := range c.Tools(t.Context(), &mcp.ListToolsParams{Meta: maps.Clone(c.meta)}) {
		if err != nil {
			t.Fatalf("listing: %v", err)
		}
		got = append(got, tool.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("listed %v, want %v", got, want)
	}
}

// A shopAnswer is a tool's result.
type shopAnswer struct {
	// verdict is "allowed", "error", or a denial's "layer/code".
	verdict, text    string
	layer, id, agent string
}

const (
	shopAllowed    = "allowed"
	shopCeiling    = "tool-gate/ceiling"
	shopCapability = "tool-gate/capability"
	shopUnreadable = "tool-gate/identity-unreadable"
	shopNotMember  = "target-gate/access-denied"
)

// calls asserts a call's verdict, and that it reached the catalog unless the gateway itself denied it.
// Nil arguments are the tool's catalogArguments.
func (c *shopper) calls(tool string, arguments map[string]any, want string) (a shopAnswer) {
	t := c.shop.t
	t.Helper()
	if arguments == nil {
		arguments = catalogArguments[tool]
	}
	before := c.shop.reached.Load()
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Meta: maps.Clone(c.meta), Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	a.verdict, a.text = shopAllowed, result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		a.verdict = "error"
		if denial := jsonOf(result.Meta["dev.ambit/denial"]); denial != "null" {
			a.layer, a.id, a.agent = denial.str("layer"), denial.str("id"), denial.str("agent")
			a.verdict = a.layer + "/" + denial.str("code")
		}
	}
	if a.verdict != want {
		t.Errorf("%s %v: %s (%s), want %s", tool, arguments, a.verdict, a.text, want)
	}
	if reached := c.shop.reached.Load() > before; reached != (a.layer == "" || a.layer == "target-gate") {
		t.Errorf("%s %v: %s, but whether it reached the catalog is %v", tool, arguments, a.verdict, reached)
	}
	return a
}

// may asserts that exactly these tools are listed and allowed, and that each of the others gets the denial.
func (c *shopper) may(denial string, tools ...string) {
	c.shop.t.Helper()
	c.lists(tools...)
	c.callsOnly(denial, tools...)
}

func (c *shopper) callsOnly(denial string, tools ...string) {
	c.shop.t.Helper()
	for _, tool := range catalogTools {
		if slices.Contains(tools, tool) {
			c.calls(tool, nil, shopAllowed)
		} else {
			c.calls(tool, nil, denial)
		}
	}
}
