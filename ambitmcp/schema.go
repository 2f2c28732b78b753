package ambitmcp

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// schemaAge is how long a tool that was replaced may still be read by its old schema.
const schemaAge = time.Second

// A schema is what a decision needs of a tool's own description.
type schema struct {
	properties []string
	defaults   rawjson.Object
	hasOutput  bool
}

// schemas remembers the server's tools, which the SDK shows only through its list.
type schemas struct {
	mu     sync.Mutex
	listed time.Time
	byName map[string]func() schema
}

// of returns a tool's schema. For a tool that is not listed it is the zero one, whose rules are the strictest.
func (s *schemas) of(ctx context.Context, r *request, name string) schema {
	s.mu.Lock()
	read, listed := s.byName[name], s.listed
	s.mu.Unlock()
	if read == nil || time.Since(listed) > schemaAge {
		session, _ := r.GetSession().(*mcp.ServerSession)
		tools, _ := allTools(ctx, r.next, session, r.GetExtra())
		byName := make(map[string]func() schema, len(tools))
		for _, tool := range tools {
			byName[tool.Name] = sync.OnceValue(func() schema { return schemaOf(tool) })
		}
		read = byName[name]
		s.mu.Lock()
		s.byName, s.listed = byName, time.Now()
		s.mu.Unlock()
	}
	if read == nil {
		return schema{}
	}
	return read()
}

func schemaOf(tool *mcp.Tool) schema {
	// The SDK encoded it when the tool was added.
	data, _ := json.Marshal(tool.InputSchema)
	input, _ := rawjson.ParseLoose(data)
	s := schema{hasOutput: tool.OutputSchema != nil}
	s.properties, s.defaults = wire.Properties(input)
	return s
}

func allTools(ctx context.Context, next mcp.MethodHandler, session *mcp.ServerSession, extra *mcp.RequestExtra) (tools []*mcp.Tool, err error) {
	for cursor := ""; ; {
		result, err := next(ctx, "tools/list", &mcp.ListToolsRequest{Session: session, Extra: extra, Params: &mcp.ListToolsParams{Cursor: cursor}})
		if err != nil {
			return nil, err
		}
		page, ok := result.(*mcp.ListToolsResult)
		if !ok || page == nil {
			return nil, fmt.Errorf("tools/list gave a %T", result)
		}
		if tools = append(tools, page.Tools...); page.NextCursor == "" || page.NextCursor == cursor {
			return tools, nil
		}
		cursor = page.NextCursor
	}
}
