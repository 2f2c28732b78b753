package ambitmcp

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// messageOf reads the SDK's typed request strictly. The SDK's types are written
// for encoding/json, and keep a tool's arguments as the bytes that came.
func messageOf(method string, params mcp.Params) (*wire.Message, error) {
	m := &wire.Message{Method: method}
	data, err := json.Marshal(params)
	if err == nil && string(data) != "null" {
		m.Params, err = rawjson.Parse(data)
	}
	return m, err
}

// dropAmbitKeys keeps a task token from a handler that logs or passes on its _meta.
func dropAmbitKeys(params mcp.Params) {
	maps.DeleteFunc(params.GetMeta(), func(key string, _ any) bool {
		return strings.HasPrefix(strings.ToLower(key), wire.MetaAmbitPrefix)
	})
}

// deniedError is a denial of anything but a tool call.
func deniedError(denial *ambit.Denial) error {
	data, err := json.Marshal(denial)
	if err != nil {
		return err
	}
	return &jsonrpc.Error{Code: wire.CodeDenied, Message: denial.Error(), Data: data}
}

// deniedResult is a denial of a tool call, which the model can read.
func deniedResult(denial *ambit.Denial, structured bool) (mcp.Result, error) {
	data, err := json.Marshal(denial)
	if err != nil {
		return nil, err
	}
	result := new(mcp.CallToolResult)
	return result, json.Unmarshal(wire.Denied(denial.Error(), data, structured).JSON(), result)
}

// DenialOf returns the denial in a tool's result, from a gateway or a protected server, or nil.
func DenialOf(result *mcp.CallToolResult) *ambit.Denial {
	if result == nil || !result.IsError || result.Meta[wire.MetaDenial] == nil {
		return nil
	}
	denial := new(ambit.Denial)
	if data, err := json.Marshal(result.Meta[wire.MetaDenial]); err != nil || json.Unmarshal(data, denial) != nil {
		return nil
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			denial.Message = strings.TrimPrefix(text.Text, denial.Error())
			break
		}
	}
	return denial
}
