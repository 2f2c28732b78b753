package ambitmcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/ambitmcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestUndeclaredToolFailsStartUp(t *testing.T) {
	s := newShop(t, ambitmcp.Options{})
	s.server = mcp.NewServer(&mcp.Implementation{Name: "shop"}, &mcp.ServerOptions{PageSize: 1})
	s.addTool("read")
	s.addTool("wipe")
	if err := ambitmcp.Protect(t.Context(), s.server, s.Gate.Gate, nil); err == nil || !strings.Contains(err.Error(), `"wipe" is not declared`) {
		t.Errorf("got %v", err)
	}
	for range s.server.Sessions() {
		t.Error("a session was left open")
	}
	want(t, "with the error ignored", call(t.Context(), s.pipe(s.As("alice")), "wipe", `{}`), "tool-undeclared")
}

func TestListsAndCallsAreJudged(t *testing.T) {
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		session := s.pipe(s.As("alice", "billing"))
		s.addTool("read_later")
		s.addTool("wipe")
		for _, row := range []struct {
			ctx             context.Context
			listed, writing string
		}{
			{t.Context(), "[pay read read_later shop://open/hours shop://till greet haggle]", "ok"},
			{ambit.WithAgent(t.Context(), "verifier"), "[read read_later shop://open/hours greet]", "capability"},
		} {
			ctx := row.ctx
			var listed []string
			for tool, err := range session.Tools(ctx, nil) {
				listed = append(listed, must(tool, err).Name)
			}
			for resource, err := range session.Resources(ctx, nil) {
				listed = append(listed, must(resource, err).URI)
			}
			for prompt, err := range session.Prompts(ctx, nil) {
				listed = append(listed, must(prompt, err).Name)
			}
			want(t, "listed", listed, row.listed)
			want(t, "cache scope", must(session.ListTools(ctx, nil)).CacheScope, "private")
			want(t, "pay", call(ctx, session, "pay", `{}`), row.writing)
			want(t, "till", verdict(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "shop://till"})), row.writing)
			want(t, "haggle", verdict(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "haggle"})), row.writing)
			want(t, "added later", call(ctx, session, "read_later", `{}`), "ok")
			want(t, "undeclared", call(ctx, session, "wipe", `{}`), "tool-undeclared")
			want(t, "dot segment", verdict(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "shop://open/../till"})), "tool-undeclared")
		}
	})
}

func TestDenialIsStructuredOnlyWithoutAnOutputSchema(t *testing.T) {
	s := newShop(t, ambitmcp.Options{})
	session := s.pipe(s.As("bob"))
	for tool, structured := range map[string]string{"pay": "false", "read": "true"} {
		result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool}))
		want(t, tool+" is structured", result.StructuredContent != nil, structured)
		records := s.Records()
		want(t, tool+"'s id", ambitmcp.DenialOf(result).ID, records[len(records)-1].ID)
	}
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	s := newShop(t, ambitmcp.Options{})
	ctx, session := t.Context(), s.pipe(s.As("alice"))
	want(t, "repeated", call(ctx, session, "pay", `{"amount":1,"amount":999}`), "-32602")
	want(t, "case", call(ctx, session, "pay", `{"amount":1,"Amount":999}`), "-32602")
	want(t, "no object", call(ctx, session, "pay", `[1]`), "-32602")
	withMeta := func(meta mcp.Meta) string {
		return verdict(session.CallTool(ctx, &mcp.CallToolParams{Name: "pay", Meta: meta}))
	}
	want(t, "case in _meta", withMeta(mcp.Meta{"dev.ambit/Chain": []string{"verifier"}}), "-32602")
	want(t, "bad chain", withMeta(mcp.Meta{"dev.ambit/chain": 7}), "identity-unreadable")
	want(t, "bad task", withMeta(mcp.Meta{"dev.ambit/task": 7}), "task-invalid")
	want(t, "records", len(s.Records()), "6")
}

func TestScopeSeesResultsAndDefaults(t *testing.T) {
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		ctx, _ := s.OnTask(`tools: {read: {}, pay: {args: {to: {from: {tool: read, path: $.who}}}}}`, "alice", "billing")
		session := s.pipe(t.Context())
		want(t, "no task", call(t.Context(), session, "read", `{}`), "identity-unreadable")
		want(t, "before", call(ctx, session, "pay", `{"to":"alice[billing]"}`), "argument-out-of-scope")
		want(t, "not the default", call(ctx, session, "read", `{"limit":11}`), "argument-out-of-scope")
		result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "read", Arguments: map[string]int{"limit": 10}}))
		want(t, "what the handler saw", string(must(json.Marshal(result.StructuredContent))), `{"leaked":null,"who":"alice[billing]"}`)
		want(t, "after", call(ctx, session, "pay", `{"to":"alice[billing]"}`), "ok")
	})
}

func TestRoundsOfOneCallSpendOnce(t *testing.T) {
	inBothEras(t, ambitmcp.Options{}, func(t *testing.T, s *shop) {
		mcp.AddTool(s.server, &mcp.Tool{Name: "pay_slowly"}, func(_ context.Context, r *mcp.CallToolRequest, _ order) (*mcp.CallToolResult, any, error) {
			if r.Params.RequestState == "asked" {
				return nil, nil, nil
			}
			question := &mcp.ElicitParams{Message: "Sure?", RequestedSchema: map[string]any{"type": "object"}}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"sure": question}, RequestState: "asked"}, nil, nil
		})
		ctx, _ := s.OnTask("tools: {pay_slowly: {max_calls: 1}}", "alice", "billing")
		session := s.pipe(ctx)
		want(t, "forged", verdict(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "pay_slowly", RequestState: "asked"})), "-32602")
		want(t, "first", call(t.Context(), session, "pay_slowly", `{}`), "ok")
		want(t, "second", call(t.Context(), session, "pay_slowly", `{}`), "budget-spent")
	})
}
