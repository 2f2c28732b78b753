package catalog

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type paging struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the page before"`
	Limit  int    `json:"limit,omitempty" jsonschema:"the most items to return"`
}

func (p paging) query() string {
	query := url.Values{"cursor": {p.Cursor}}
	if p.Limit != 0 {
		query.Set("limit", strconv.Itoa(p.Limit))
	}
	return "?" + query.Encode()
}

type catalogArgs struct {
	Catalog string `json:"catalog" jsonschema:"the catalog's id"`
}

func (c catalogArgs) path() string { return "/catalogs/" + url.PathEscape(c.Catalog) }

type categoriesArgs struct {
	catalogArgs
	paging
}

type productArgs struct {
	catalogArgs
	SKU string `json:"sku" jsonschema:"the product's stock number, such as G-1"`
}

// newMCP returns an MCP server whose tools call the API at apiURL. It has no
// credential and no rule of its own: each call carries the person's token.
func newMCP(apiURL string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "catalog", Version: "1"}, nil)
	addTool(server, "list_catalogs", "List the catalogs that you are a member of.",
		func(in paging) string { return apiURL + "/catalogs" + in.query() })
	addTool(server, "get_catalog", "Get one catalog.",
		func(in catalogArgs) string { return apiURL + in.path() })
	addTool(server, "list_categories", "List a catalog's categories.",
		func(in categoriesArgs) string { return apiURL + in.path() + "/categories" + in.query() })
	addTool(server, "get_product", "Get one product, with what it costs us.",
		func(in productArgs) string { return apiURL + in.path() + "/products/" + url.PathEscape(in.SKU) })
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

func addTool[In any](server *mcp.Server, name, description string, address func(In) string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		body, err := get(ctx, address(in), call.Extra.Header.Get("Authorization"))
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: body}}}, nil, nil
	})
}

func get(ctx context.Context, address, authorization string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		// This becomes an error result, such as "403 Forbidden: ...", which denied_when can match.
		err = fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(body)))
	}
	return string(body), err
}
