package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// be runs this program as one of the benchmark's own servers.
func be(role string, args []string) error {
	if role == "upstream" {
		return http.ListenAndServe(args[0], http.HandlerFunc(serveMCP))
	}
	target, err := url.Parse(args[1])
	if err != nil {
		return err
	}
	return http.ListenAndServe(args[0], bareProxy(target))
}

// The upstream has this many tools, of which the caller may use the first few.
const (
	allTools     = 100
	allowedTools = 20
)

func toolName(i int) string { return fmt.Sprintf("tool_%03d", i) }

var toolList = sync.OnceValue(func() rawjson.Object {
	var tools []string
	for i := range allTools {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":"Sends the text back unchanged. It stands for a real tool, with a description of the usual length.",`+
			`"inputSchema":{"type":"object","properties":{"account":{"type":"string"},"amount":{"type":"number"},"text":{"type":"string"}},"required":["text"]}}`, toolName(i)))
	}
	return rawjson.Object{{Name: "tools", Value: []byte("[" + strings.Join(tools, ",") + "]")}}
})

// serveMCP is a cheap server with no sessions, whose tools echo their text.
func serveMCP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m, err := wire.Parse(body)
	switch {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case !m.IsRequest():
		w.WriteHeader(http.StatusAccepted)
		return
	}
	reply := wire.Result(m.ID, nil)
	switch m.Method {
	case "initialize":
		reply.Result, _ = rawjson.Parse(fmt.Appendf(nil,
			`{"protocolVersion":%s,"capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1"}}`, m.Params.Get("protocolVersion")))
	case "tools/list":
		reply.Result = toolList()
	case "tools/call":
		reply.Result = rawjson.Object{{Name: "content", Value: fmt.Appendf(nil, `[{"type":"text","text":%s}]`, []byte(m.Params.Object("arguments").Get("text")))}}
	case "ping":
	default:
		reply = wire.Error(m.ID, wire.CodeMethodNotFound, "no such method", nil)
	}
	data := reply.Append(make([]byte, 0, reply.Size()))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = w.Write(data)
}

// bareProxy is the floor: it checks nothing and reads no JSON.
func bareProxy(target *url.URL) http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true},
		BufferPool: &copyBuffers{sync.Pool{New: func() any { return new([32 << 10]byte) }}},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The proxy cuts replies short under load if it is still reading the request.
		body := make([]byte, max(r.ContentLength, 0))
		if _, err := io.ReadFull(r.Body, body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	})
}

type copyBuffers struct{ pool sync.Pool }

func (b *copyBuffers) Get() []byte       { return b.pool.Get().(*[32 << 10]byte)[:] }
func (b *copyBuffers) Put(buffer []byte) { b.pool.Put((*[32 << 10]byte)(buffer)) }
