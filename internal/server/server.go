// Package server is the HTTP server of `ambit serve`: the MCP endpoint and whatever stands beside it.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/ambit-gate/ambit/internal/alert"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/console"
	"github.com/ambit-gate/ambit/internal/express"
	"github.com/ambit-gate/ambit/internal/relay"
	"github.com/ambit-gate/ambit/internal/web"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeaderSize = 256 << 10
	// shutdownGrace is how long calls may go on after a signal.
	shutdownGrace = 20 * time.Second
)

// A Server is listening, and ready to serve.
type Server struct {
	app      *app.App
	gateway  *relay.Gateway
	console  *console.Console
	listener net.Listener
	http     *express.Server
	probes   *probes
	// metrics is nil unless they have an address of their own.
	metrics *http.Server
}

// Listen starts the gateway and binds the address, or else the configured one.
func Listen(ctx context.Context, a *app.App, address string) (*Server, error) {
	cfg := a.Current().Config
	address = cmp.Or(address, cfg.Listen)
	s := &Server{app: a, probes: &probes{app: a}, http: &express.Server{Server: http.Server{
		ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderSize,
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}}}
	if cfg.TLS.Cert != "" {
		certificate, err := newCertificate(cfg.TLS.Cert, cfg.TLS.Key, a.Log)
		if err != nil {
			return nil, app.ConfigError(err)
		}
		s.http.TLSConfig = &tls.Config{GetCertificate: certificate.get, MinVersion: tls.VersionTLS12}
	}
	if host, _, _ := net.SplitHostPort(address); a.Local != nil && !web.IsLoopback(host) {
		return nil, app.ConfigError(fmt.Errorf("with --agent no token is needed, so listen must be a loopback address, not %s", address))
	}
	if err := a.Store.Ping(ctx); err != nil {
		return nil, fmt.Errorf("the state cannot be used: %w", err)
	}
	var err error
	if s.gateway, err = relay.Start(ctx, a); err != nil {
		return nil, err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); err != nil {
		s.gateway.Close()
		return nil, fmt.Errorf("%w (choose another address with `listen` or --listen)", err)
	}
	if err = a.ServeOn(address, s.listener.Addr().String()); err == nil {
		err = s.listenForMetrics(ctx, cfg.Metrics)
	}
	if err != nil {
		s.gateway.Close()
		return nil, errors.Join(err, s.listener.Close())
	}
	s.console = console.New(ctx, a, s.gateway.Health)
	s.http.Handler = s.checkSite(s.boundBodies(s.routes()))
	return s, nil
}

// URL is the address that the server listens on, with no path.
func (s *Server) URL() string {
	if s.secure() {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

func (s *Server) secure() bool { return s.app.Latest().Config.TLS.Cert != "" }

// Serve answers requests until ctx ends, and then lets the calls in flight finish.
func (s *Server) Serve(ctx context.Context) error {
	defer alert.Start(s.app)()
	if s.metrics != nil {
		defer s.metrics.Close()
	}
	failed := make(chan error, 1)
	go func() {
		if s.secure() {
			failed <- s.http.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.http.Serve(s.listener)
		}
	}()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	s.probes.stopping.Store(true)
	s.gateway.EndStreams()
	if s.http.Shutdown(grace) != nil {
		s.app.Log.Warn("calls were still running at shutdown, and are cut off")
		err = errors.Join(err, s.http.Close())
	}
	s.gateway.Close()
	s.console.Close()
	return err
}
