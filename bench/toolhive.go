package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

const toolhiveCommand = "github.com/stacklok/toolhive/cmd/thv@v0.47.0"

const vmcpConfig = `
name: bench
groupRef: bench
incomingAuth:
  type: oidc
  oidc: {issuer: %q, clientId: bench, audience: bench, jwksAllowPrivateIp: true, protectedResourceAllowPrivateIp: true, insecureAllowHttp: true}
  authz: {type: cedar, policies: [%q]}
outgoingAuth: {source: inline, default: {type: unauthenticated}}
backends:
  - {name: bench, url: %s/mcp, transport: streamable-http}
aggregation: {conflictResolution: priority, conflictResolutionConfig: {priorityOrder: [bench]}}
`

// startToolHive starts both of its gateways, with JWT checks and one Cedar policy, and no audit log.
func (f *field) startToolHive(ctx context.Context) error {
	root, err := goCommand(ctx, nil, "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	// A lasting folder spares the link on the next run.
	bin := filepath.Join(cache, "ambit-bench")
	_, proxyErr := goCommand(ctx, nil, "build", "-C", filepath.Join(root, "bench", "toolhive"), "-o", filepath.Join(bin, "proxy"), ".")
	_, commandErr := goCommand(ctx, []string{"GOBIN=" + bin}, "install", toolhiveCommand)

	var tools []string
	for i := range usualTools {
		if allowed(i) {
			tools = append(tools, fmt.Sprintf("Tool::%q", toolName(i)))
		}
	}
	cedar := `permit(principal, action == Action::"call_tool", resource) when { [` + strings.Join(tools, ", ") + `].contains(resource) };`
	if err := errors.Join(proxyErr, commandErr,
		f.write("cedar.json", fmt.Sprintf(`{"version":"1.0","type":"cedarv1","cedar":{"policies":[%q],"entities_json":"[]"}}`, cedar)),
		f.write("vmcp.yaml", fmt.Sprintf(vmcpConfig, f.issuer.URL, cedar, f.upstream.url())),
	); err != nil {
		return err
	}

	port := func(address string) string {
		_, port, _ := net.SplitHostPort(address)
		return port
	}
	if f.toolhiveProxy, err = f.start(ctx, "toolhive-proxy", func(address string) []string {
		return []string{filepath.Join(bin, "proxy"), "-port", port(address), "-upstream", f.upstream.url(), "-issuer", f.issuer.URL, "-audience", audience, "-policy", "cedar.json"}
	}); err != nil {
		return err
	}
	f.toolhiveVMCP, err = f.start(ctx, "toolhive-vmcp", func(address string) []string {
		return []string{filepath.Join(bin, "thv"), "vmcp", "serve", "-c", "vmcp.yaml", "--host", "127.0.0.1", "--port", port(address)}
	})
	return err
}
