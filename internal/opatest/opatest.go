// Package opatest runs OPA's own HTTP server inside a test, on loopback.
package opatest

import (
	"net"
	"net/http"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/logging"
	"github.com/open-policy-agent/opa/v1/plugins"
	"github.com/open-policy-agent/opa/v1/server"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
)

// A Server is an OPA server that a test can stop and start.
type Server struct {
	URL string // the base URL, which a restart keeps

	t       testing.TB
	address string
	modules map[string]string
	http    *http.Server
}

// New starts a server that holds the given Rego files, by name. It stops with the test.
func New(t testing.TB, modules map[string]string) *Server {
	t.Helper()
	s := &Server{t: t, address: "127.0.0.1:0", modules: modules}
	s.Start()
	s.URL = "http://" + s.address
	t.Cleanup(s.Stop)
	return s
}

// Start starts a stopped server afresh, on the same address.
func (s *Server) Start() {
	s.t.Helper()
	ctx, store := s.t.Context(), inmem.New()
	s.check(storage.Txn(ctx, store, storage.WriteParams, func(txn storage.Transaction) error {
		for name, source := range s.modules {
			s.check(store.UpsertPolicy(ctx, txn, name, []byte(source)))
		}
		return nil
	}))
	manager, err := plugins.New(nil, "opatest", store,
		plugins.Logger(logging.NewNoOpLogger()),
		plugins.WithParserOptions(ast.ParserOptions{RegoVersion: ast.RegoV1}))
	s.check(err)
	s.check(manager.Init(ctx))
	opa, err := server.New().WithStore(store).WithManager(manager).Init(ctx)
	s.check(err)

	listener, err := net.Listen("tcp", s.address)
	s.check(err)
	running := &http.Server{Handler: opa.Handler}
	s.address, s.http = listener.Addr().String(), running
	go func() { _ = running.Serve(listener) }()
}

// Stop closes the port and every connection, as the end of a process would.
func (s *Server) Stop() { s.http.Close() }

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("OPA server: %v", err)
	}
}
