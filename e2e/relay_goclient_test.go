package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// The official client goes over TLS, which makes it HTTP/2, and over stdio.
func TestRelayServesTheGoClient(t *testing.T) {
	overEras(t, func(t *testing.T, modernServer bool) {
		// This server is here for its certificate, and a client that trusts it.
		trusted := httptest.NewUnstartedServer(nil)
		trusted.EnableHTTP2 = true
		trusted.StartTLS()
		defer trusted.Close()
		key, err := x509.MarshalPKCS8PrivateKey(trusted.TLS.Certificates[0].PrivateKey)
		testkit.NoError(t, err)
		m := newMock(t, mockScript{Modern: modernServer, Tools: []string{"ask", "delete_it"}})
		p := relayProject(t, m.upstream("m", relayTools), "tls: {cert: cert.pem, key: key.pem}\n")
		p.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: trusted.Certificate().Raw})))
		p.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		s := p.serve(relayWho...)
		wantContains(t, s.url, "https://")
		for _, version := range []string{legacyVersion, modernVersion} {
			checkRelayGoClient(t, version, &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: trusted.Client()})
			checkRelayGoClient(t, version, &mcp.CommandTransport{Command: p.command(append([]string{"stdio"}, relayWho...)...)})
		}
	})
}

func checkRelayGoClient(t *testing.T, version string, transport mcp.Transport) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	}).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	testkit.NoError(t, err)
	defer session.Close()
	wantEqual(t, "version", session.InitializeResult().ProtocolVersion, version)
	if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 1 {
		t.Errorf("got %+v, %v", list, err)
	}
	// A refusal of either kind leaves the session usable.
	if _, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mem://a"}); err == nil {
		t.Error("an undeclared resource was read")
	}
	var question map[string]any
	testkit.NoError(t, json.Unmarshal([]byte(relayElicit), &question))
	for tool, want := range map[string]string{"delete_it": "tool-gate: capability", "ask": "decline"} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: question})
		testkit.NoError(t, err)
		wantContains(t, result.Content[0].(*mcp.TextContent).Text, want)
	}
}
