package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ambit-gate/ambit/internal/wire"
)

// A request is what a workload sends, again and again. Each has a number of its
// own among its arguments, so that no memo of a whole call can answer.
type request struct {
	// path is set for one to the API, which has no JSON-RPC envelope.
	path string
	// method and name are what a modern client repeats in headers.
	method, name string
	// members appends those of the params, or for the API those of the body.
	members func(dst []byte, n int64, who string) []byte
	right   func(reply []byte, n int64) bool
	// progress asks for that many notifications of progress.
	progress int
}

const modernMeta = `"` + wire.MetaProtocolVersion + `":"` + wire.Latest + `","` + wire.MetaClientCapabilities + `":{"elicitation":{}},"` +
	wire.MetaClientInfo + `":{"name":"bench","version":"1"}`

func (r *request) append(dst []byte, n int64, who caller) []byte {
	if r.path != "" {
		return append(r.members(append(dst, '{'), n, who.principal), '}')
	}
	dst = fmt.Appendf(dst, `{"jsonrpc":"2.0","id":%d,"method":"%s"`, n, r.method)
	if r.members == nil {
		return append(dst, '}')
	}
	dst = r.members(append(dst, `,"params":{`...), n, who.principal)
	if who.mirrors != "" {
		dst = append(dst, `,"_meta":{`+modernMeta+`}`...)
	} else if r.progress > 0 {
		dst = fmt.Appendf(dst, `,"_meta":{"progressToken":"p%d"}`, n)
	}
	return append(dst, "}}"...)
}

func (r *request) check(reply []byte, n int64) error {
	answers := r.path != "" || bytes.Contains(reply, fmt.Appendf(nil, `"id":%d`, n))
	progressed := r.progress == 0 || bytes.Count(reply, fmt.Appendf(nil, `"progressToken":"p%d"`, n)) == r.progress
	if !answers || !progressed || !r.right(reply, n) {
		return fmt.Errorf("a wrong reply: %.500s", reply)
	}
	return nil
}

func words(size int) string { return strings.Repeat("some more words. ", size/17+1)[:size] }

// smallText makes a call of about 200 bytes.
var smallText = words(70)

// ruledTool is the one whose arguments [usualScope] has rules for, and freeTool takes any.
const ruledTool, freeTool = "tool_007", "tool_010"

func appendArguments(dst []byte, n int64, text, more string) []byte {
	return fmt.Appendf(dst, `"arguments":{"account":"1042","amount":%d,"text":"%s"%s}`, n, text, more)
}

// holds reports whether text comes next after the first marker. To search for a long text itself would be slow.
func holds(reply []byte, marker, text string) bool {
	_, rest, _ := bytes.Cut(reply, []byte(marker))
	return len(rest) > len(text) && string(rest[:len(text)]) == text
}

// call must get its text back. more is any further arguments, each after a comma.
func call(tool, text, more string) request {
	return request{
		method: "tools/call", name: tool,
		members: func(dst []byte, n int64, _ string) []byte {
			return appendArguments(fmt.Appendf(dst, `"name":"%s",`, tool), n, text, more)
		},
		right: func(reply []byte, _ int64) bool { return holds(reply, `"text":"`, text) },
	}
}

func echo(text string) request { return call(ruledTool, text, "") }

// numbered is n further arguments, named field_0 and so on.
func numbered(n int, value string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `,"field_%d":%s`, i, value)
	}
	return text.String()
}

// expecting also needs text after the marker in the reply.
func (r request) expecting(marker, text string) request {
	right := r.right
	r.right = func(reply []byte, n int64) bool { return right(reply, n) && holds(reply, marker, text) }
	return r
}

func (r request) denied(code string) request {
	r.right = func(reply []byte, _ int64) bool { return holds(reply, `"code":"`, code) }
	return r
}

func (r request) withProgress(events int) request {
	r.progress = events
	return r
}

// list must be answered with that many tools.
func list(tools int) request {
	return request{method: "tools/list", right: func(reply []byte, _ int64) bool { return bytes.Count(reply, []byte(`"inputSchema"`)) == tools }}
}

// anyTool calls each of the allowed tools in turn, at each upstream.
func anyTool(g gateway) request {
	r := echo(smallText)
	r.members = func(dst []byte, n int64, _ string) []byte {
		upstream, turn := int(n)%(g.copies+1), int(n)/(g.copies+1)
		return appendArguments(fmt.Appendf(dst, `"name":"%s%s",`, g.prefix(upstream), toolName(turn*10%g.server.tools())), n, smallText, "")
	}
	return r
}

// unlistedTool calls a name that a pattern declares and the server does not list.
func unlistedTool() request {
	r := echo(smallText)
	r.members = func(dst []byte, n int64, _ string) []byte {
		return appendArguments(fmt.Appendf(dst, `"name":"tool_x%d0",`, n), n, smallText, "")
	}
	return r
}

// newResource reads a URI that no request has named before.
func newResource(folders int) request {
	uri := func(dst []byte, n int64) []byte {
		return fmt.Appendf(dst, `"uri":"note://folder-%d/%d.txt"`, int(n)%folders, n)
	}
	return request{
		method:  "resources/read",
		members: func(dst []byte, n int64, _ string) []byte { return uri(dst, n) },
		right:   func(reply []byte, n int64) bool { return bytes.Contains(reply, uri([]byte(`"contents":[{`), n)) },
	}
}

func appendQuestion(dst []byte, who string) []byte {
	return fmt.Appendf(dst, `"subject":{"type":"identity","id":"%s"},"action":{"name":"tools/call"},`, who)
}

func appendResource(dst []byte, n int64, text string) []byte {
	return append(appendArguments(append(dst, `"resource":{"type":"tool","id":"`+ruledTool+`","properties":{`...), n, text, ""), "}}"...)
}

func permits(want int) func([]byte, int64) bool {
	return func(reply []byte, _ int64) bool { return bytes.Count(reply, []byte(`"decision":true`)) == want }
}

func evaluation(text string) request {
	return request{path: "/access/v1/evaluation", right: permits(1), members: func(dst []byte, n int64, who string) []byte {
		return appendResource(appendQuestion(dst, who), n, text)
	}}
}

func evaluations(count int) request {
	return request{path: "/access/v1/evaluations", right: permits(count), members: func(dst []byte, n int64, who string) []byte {
		dst = append(appendQuestion(dst, who), `"evaluations":[`...)
		for i := range int64(count) {
			dst = append(appendResource(append(dst, '{'), n+i, smallText), "},"...)
		}
		return append(dst[:len(dst)-1], ']')
	}}
}
