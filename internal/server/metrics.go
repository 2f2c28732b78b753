package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/ambit-gate/ambit/internal/web"
)

const scrapeTimeout = 30 * time.Second

// mountMetrics serves /metrics beside /mcp only where no stranger can ask: on
// loopback, with no sign of a proxy in front. Anywhere else it needs `metrics`.
func (s *Server) mountMetrics(mux *http.ServeMux) {
	if s.metrics != nil || !s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return
	}
	metrics := s.app.Metrics.Handler(s.gateway)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		cfg := s.app.Latest().Config
		public, err := url.Parse(cfg.URL)
		if err != nil || cfg.URL != "" && !web.IsLoopback(public.Hostname()) || len(cfg.Hosts) > 0 ||
			r.Header["Forwarded"] != nil || r.Header["X-Forwarded-For"] != nil {
			http.NotFound(w, r)
			return
		}
		metrics.ServeHTTP(w, r)
	})
}

// listenForMetrics serves /metrics and the probes on an address of their own, until s.metrics is closed.
func (s *Server) listenForMetrics(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w (choose another address with `metrics`)", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.app.Metrics.Handler(s.gateway))
	s.probes.mount(mux)
	onLoopback := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	s.metrics = &http.Server{
		ReadTimeout: headerTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: idleTimeout, ErrorLog: s.http.ErrorLog,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if onLoopback && !knownHost(s.app.Latest().Config, r.Host) {
				http.Error(w, "this Host is not the gateway's: add it to `hosts`", http.StatusForbidden)
				return
			}
			mux.ServeHTTP(w, r)
		}),
	}
	go func() { _ = s.metrics.Serve(listener) }() // it ends only when closed
	s.app.Log.Info("metrics are on their own address", "url", "http://"+listener.Addr().String()+"/metrics")
	return nil
}
