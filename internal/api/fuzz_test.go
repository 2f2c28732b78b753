package api

import (
	"net/http"
	"testing"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

func FuzzQuestion(f *testing.F) {
	f.Add([]byte(`{"subject":{"type":"user","id":"a","properties":{"roles":["r"]}},"action":{"name":"tools/call"},` +
		`"resource":{"type":"tool","id":"t"},"context":{"agent":"b","chain":["c"],"task":"ambit_x","arguments":{"n":1}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		body, _ := rawjson.Parse(data)
		q, err := readQuestion(body)
		if err != nil {
			return
		}
		if q.principal == "" || q.method == "" || q.name == "" {
			t.Errorf("an incomplete question was read: %+v", q)
		}
		context := body.Object("context")
		if !absent(context, "agent") && q.agent == "" || !absent(context, "task") && q.beside.Get(wire.MetaTask) == nil ||
			!absent(context, "arguments") && q.arguments == nil {
			t.Errorf("part of the context was dropped: %+v", q)
		}
	})
}

func FuzzBlock(f *testing.F) {
	f.Add([]byte(`{"agent":"a","scope":{"allow":["READ"]},"proof":"required"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		body, _ := rawjson.Parse(data)
		block, err := readBlock(body)
		if err == nil && (body.Get("agent") != nil && block.Agent == "" || body.Get("scope") != nil && block.Scope == nil || len(body.Without(blockKeys...)) > 0) {
			t.Errorf("part of the body was dropped: %+v", block)
		}
	})
}

func FuzzForwardedMessage(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"to":"x"}}}`), "x")
	f.Fuzz(func(t *testing.T, data []byte, mirror string) {
		m, err := wire.Parse(data)
		if err != nil {
			return
		}
		subjects, err := subjectsOf(http.Header{"Mcp-Param-To": {mirror}}, m)
		if name, _ := m.Params.Text("name"); err == nil && m.Method == "tools/call" && (len(subjects) != 1 || subjects[0].Name != name) {
			t.Errorf("a call of %q passes as %+v", name, subjects)
		}
	})
}
