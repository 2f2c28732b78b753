// Package demo is `ambit demo`: the real gateway before the example catalog and
// a small bank, driven by the official MCP client. Every result that it shows
// came back from that gateway.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/examples/catalog"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/server"
)

//go:embed ambit.yaml
var configTemplate string

// A Stage is the gateway, its upstreams and an issuer, on loopback and in a temporary folder.
type Stage struct {
	app     *app.App
	gateway *server.Server
	issuer  *devissuer.Issuer
	closers []func() error
}

// Start sets the stage. The gateway writes to log.
func Start(ctx context.Context, log *slog.Logger) (*Stage, error) {
	s := new(Stage)
	path, err := s.startUpstreams(ctx)
	if err == nil {
		err = s.startGateway(ctx, path, log)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops everything, and removes the folder.
func (s *Stage) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (s *Stage) onClose(closer func() error) { s.closers = append(s.closers, closer) }

// startUpstreams returns the path of a config that names what it started.
func (s *Stage) startUpstreams(ctx context.Context) (path string, err error) {
	if s.issuer, err = devissuer.Start(); err != nil {
		return "", err
	}
	s.onClose(func() error { s.issuer.Close(); return nil })
	catalogURL, err := s.host(func(self string) (http.Handler, error) { return catalog.New(ctx, s.issuer.URL, self) })
	if err != nil {
		return "", err
	}
	bankURL, err := s.host(func(string) (http.Handler, error) { return newBank(), nil })
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "ambit-demo-")
	if err != nil {
		return "", err
	}
	s.onClose(func() error { return os.RemoveAll(dir) })
	text := strings.NewReplacer("ISSUER_URL", s.issuer.URL, "CATALOG_URL", catalogURL, "BANK_URL", bankURL).Replace(configTemplate)
	path = filepath.Join(dir, "ambit.yaml")
	return path, os.WriteFile(path, []byte(text), 0o600)
}

const anyPort = "127.0.0.1:0"

func (s *Stage) host(handlerAt func(self string) (http.Handler, error)) (url string, err error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	url = "http://" + listener.Addr().String()
	handler, err := handlerAt(url)
	if err != nil {
		return "", errors.Join(err, listener.Close())
	}
	upstream := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = upstream.Serve(listener) }() // it returns only after Close
	s.onClose(upstream.Close)
	return url, nil
}

func (s *Stage) startGateway(ctx context.Context, path string, log *slog.Logger) error {
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	if s.app, err = app.Open(ctx, cfg, log); err != nil {
		return err
	}
	s.onClose(s.app.Close)
	if s.gateway, err = server.Listen(ctx, s.app, anyPort); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- s.gateway.Serve(ctx) }()
	s.onClose(func() error { stop(); return <-served })
	return nil
}

func (s *Stage) endpoint() string { return s.gateway.URL() + "/mcp" }
