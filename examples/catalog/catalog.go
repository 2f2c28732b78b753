// Package catalog is an example of a service behind Ambit: an HTTP API that
// decides for itself who may see each row, and an MCP server in front of it.
// Neither knows of Ambit. All that guards them against an agent is in ambit.yaml.
package catalog

import (
	"context"
	"net/http"
)

// New returns the API with its MCP server at /mcp, to be served at the address self.
func New(ctx context.Context, issuer, self string) (http.Handler, error) {
	api, err := newAPI(ctx, issuer)
	if err != nil {
		return nil, err
	}
	api.Handle("/mcp", newMCP(self))
	return api, nil
}
