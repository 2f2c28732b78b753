package ambitmcp

import (
	"context"
	"fmt"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/policy"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// private keeps shared caches from serving to one caller what was judged for another.
const private = "private"

// list serves one page, less what the caller could not use. The cursor stays, even on a page left empty.
func (r *request) list(ctx context.Context) (mcp.Result, error) {
	result, err := r.next(ctx, r.message.Method, r.Request)
	if err != nil {
		return nil, err
	}
	// One client may serve many callers, and the SDK's caches ignore who asks.
	uncached := mcp.Cacheable{CacheScope: private}
	switch page := result.(type) {
	case *mcp.ListToolsResult:
		page = copyOf(page)
		page.Cacheable, page.Tools = uncached, shown(ctx, r, policy.Tool, page.Tools, func(t *mcp.Tool) string { return t.Name })
		return page, nil
	case *mcp.ListPromptsResult:
		page = copyOf(page)
		page.Cacheable, page.Prompts = uncached, shown(ctx, r, policy.Prompt, page.Prompts, func(p *mcp.Prompt) string { return p.Name })
		return page, nil
	case *mcp.ListResourcesResult:
		page = copyOf(page)
		page.Cacheable, page.Resources = uncached, shown(ctx, r, policy.Resource, page.Resources, func(r *mcp.Resource) string { return r.URI })
		return page, nil
	case *mcp.ListResourceTemplatesResult:
		page = copyOf(page)
		page.Cacheable = uncached
		page.ResourceTemplates = shown(ctx, r, policy.Resource, page.ResourceTemplates, func(t *mcp.ResourceTemplate) string { return t.URITemplate })
		return page, nil
	}
	return nil, fmt.Errorf("%s gave a %T, which cannot be filtered", r.message.Method, result)
}

func shown[T any](ctx context.Context, r *request, kind policy.Kind, entries []T, name func(T) string) []T {
	calls := make([]ambit.Call, len(entries))
	for i, entry := range entries {
		calls[i] = ambit.Call{Kind: kind, Name: name(entry)}
	}
	listed, err := r.gate.Filter(ctx, r.caller, calls)
	if err != nil {
		r.Log.WarnContext(ctx, "a list could not be worked out", "principal", r.caller.Principal, "error", err)
	}
	kept := []T{}
	for i, entry := range entries {
		if listed[i] {
			kept = append(kept, entry)
		}
	}
	return kept
}
