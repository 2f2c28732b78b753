package audit

import (
	"testing"
	"time"

	"github.com/ambit-gate/ambit/rawjson"
)

var testKey = []byte("0123456789abcdef0123456789abcdef")

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func openLog(t testing.TB, dir string, options Options) *Log {
	t.Helper()
	log, err := Open(dir, testKey, options)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func call(t failer, tool, arguments string) *Record {
	args, err := rawjson.Parse([]byte(arguments))
	must(t, err)
	return &Record{
		ID: NewID(), Time: time.Now(), Door: "gateway", Method: "tools/call", Principal: "alice", Chain: []string{"billing", "verifier"},
		Roles: []string{"editor"}, Tool: tool, Upstream: "bank", Arguments: args, Decision: Allow, Rule: "roles.editor",
	}
}
