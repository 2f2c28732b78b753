package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	usualTools = 100
	maxMessage = 16 << 20
	// onStdio stands for the address of a server that has none.
	onStdio = "stdio"
)

// A server is a cheap upstream whose tools echo their text.
type server struct {
	Tools               int
	Sessions, Resources bool
	// Modern makes it speak only the newest revision, and otherwise it speaks only the older ones.
	Modern bool
	// Stream sends each reply as an event stream, after Progress notifications if the request takes them.
	Stream   bool
	Progress int
	// A call's result also holds about this many bytes of [sourceText] or of [records].
	Source, Records int
}

func (s server) tools() int { return cmp.Or(s.Tools, usualTools) }

func (s server) encode() string {
	data, _ := json.Marshal(s)
	return string(data)
}

func toolName(i int) string { return fmt.Sprintf("tool_%03d", i) }

// sourceText is the inside of a JSON string, with the escapes and scripts of a real file.
func sourceText(size int) string {
	const line = `\tif name == \"Zoë\" {\n\t\treturn fmt.Sprintf(\"%s\\n\", path) // 東京のファイル, naïve \u00e9 🙂\n\t}\n`
	return strings.Repeat(line, size/len(line))
}

// records is a JSON array such as a query gives.
func records(size int) string {
	text := []byte("[")
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, `{"id":%d,"name":"customer %[1]d","balance":%[1]d.25,"open":true,"tags":["a","b"],"address":{"city":"Oslo","zip":null}},`, i)
	}
	return strings.TrimSuffix(string(text), ",") + "]"
}

func (l *lab) startUpstream(ctx context.Context, s server) (*contender, error) {
	return l.start(ctx, "upstream", func(address string) []string { return []string{l.self, "be", "upstream", address, s.encode()} })
}

// An upstream is a running server, with what it sends again and again.
type upstream struct {
	server
	list, records []byte
	source, about string
}

func beUpstream(address, settings string) error {
	var u upstream
	if err := json.Unmarshal([]byte(settings), &u.server); err != nil {
		return err
	}
	var tools []string
	for i := range u.tools() {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":"Sends the text back unchanged. It stands for a real tool, with a description of the usual length.",`+
			`"inputSchema":{"type":"object","properties":{"account":{"type":"string"},"amount":{"type":"number"},"text":{"type":"string"}},"required":["text"]}}`, toolName(i)))
	}
	u.list, u.records = []byte("["+strings.Join(tools, ",")+"]"), []byte(`{"rows":`+records(u.Records)+"}")
	if u.Source > 0 {
		u.source = `,{"type":"text","text":"` + sourceText(u.Source) + `"}`
	}
	offered := `"tools":{}`
	if u.Resources {
		offered += `,"resources":{}`
	}
	u.about = `"capabilities":{` + offered + `},"serverInfo":{"name":"bench","version":"1"}`
	if address == onStdio {
		return u.serveStdio()
	}
	return http.ListenAndServe(address, &u)
}

func (u *upstream) serveStdio() error {
	for lines := wire.NewLineReader(os.Stdin, maxMessage); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		m, parseErr := wire.Parse(line)
		if err = cmp.Or(err, parseErr); err == nil && m.IsRequest() {
			_, err = os.Stdout.Write(append(u.answer(m).Append(nil), '\n'))
		}
		if err != nil {
			return err
		}
	}
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m, err := wire.Parse(body)
	if u.Sessions && m.Method == "initialize" {
		w.Header().Set(wire.HeaderSession, rand.Text())
	}
	switch {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !m.IsRequest():
		w.WriteHeader(http.StatusAccepted)
	case u.Stream:
		u.stream(w, m)
	default:
		data := u.answer(m).Append(nil)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data)
	}
}

// stream writes the headers, each event and the end apart, as the TypeScript SDK does.
func (u *upstream) stream(w http.ResponseWriter, m *wire.Message) {
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	send := func(event []byte) {
		_, _ = w.Write(event)
		_ = control.Flush()
	}
	send(nil)
	if token := m.Meta().Get(wire.MetaProgressToken); token != nil {
		for i := range u.Progress {
			send(fmt.Appendf(nil, "event: message\ndata: "+`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":%d}}`+"\n\n", []byte(token), i, u.Progress))
		}
	}
	send(wire.AppendEvent(nil, u.answer(m)))
}

func (u *upstream) answer(m *wire.Message) *wire.Message {
	var result rawjson.Object
	switch modern := m.Meta().Get(wire.MetaProtocolVersion) != nil; {
	case modern != u.Modern:
		return wire.Error(m.ID, wire.CodeMethodNotFound, "no such method in this era", nil)
	case m.Method == "initialize":
		result, _ = rawjson.Parse(fmt.Appendf(nil, `{"protocolVersion":%s,%s}`, []byte(m.Params.Get("protocolVersion")), u.about))
	case m.Method == "server/discover":
		result, _ = rawjson.Parse(fmt.Appendf(nil, `{"supportedVersions":[%q],%s}`, wire.Latest, u.about))
	case m.Method == "tools/list":
		result = result.With("tools", u.list)
	case m.Method == "tools/call":
		result = result.With("content", fmt.Appendf(nil, `[{"type":"text","text":%s}%s]`, []byte(m.Params.Object("arguments").Get("text")), u.source))
		if u.Records > 0 {
			result = result.With("structuredContent", u.records)
		}
	case m.Method == "resources/read":
		result = result.With("contents", fmt.Appendf(nil, `[{"uri":%s,"text":"a note"}]`, []byte(m.Params.Get("uri"))))
	case m.Method != "ping":
		return wire.Error(m.ID, wire.CodeMethodNotFound, "no such method", nil)
	}
	if u.Modern {
		result = result.With("resultType", []byte(`"complete"`))
	}
	return wire.Result(m.ID, result)
}
