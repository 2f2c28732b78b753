package server

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/web"
	"github.com/ambit-gate/ambit/task"
)

// checkSite keeps web pages away from the server: those that rebind their own
// name to its address, and those of another origin.
func (s *Server) checkSite(next http.Handler) http.Handler {
	onLoopback := s.listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cfg := s.app.Latest().Config
		if (onLoopback || len(cfg.Hosts) > 0) && !knownHost(cfg, r.Host) {
			s.refuseSite(w, r, fmt.Errorf("the Host %.256q is not the gateway's: set `url`, or add it to `hosts`", r.Host))
			return
		}
		if origins := r.Header["Origin"]; origins != nil && !ownOrigin(cfg, origins[0], r.Host) {
			if !containsFold(cfg.Origins, origins[0]) {
				s.refuseSite(w, r, fmt.Errorf("the Origin %.256q may not call the gateway: add it to `origins`", origins[0]))
				return
			}
			if allowCrossOrigin(w, r) {
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// refuseSite leaves the body unread, so the record has the path for its method.
func (s *Server) refuseSite(w http.ResponseWriter, r *http.Request, err error) {
	s.app.Latest().RecordStranger(r, err, "gateway", func() task.Request { return task.Request{Method: r.URL.Path} })
	http.Error(w, err.Error(), http.StatusForbidden)
}

func knownHost(cfg *config.Config, hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	// An address cannot be rebound.
	if _, err := netip.ParseAddr(host); err == nil || web.IsLoopback(host) {
		return true
	}
	public, err := url.Parse(cfg.URL)
	return err == nil && host != "" && strings.EqualFold(public.Hostname(), host) || containsFold(cfg.Hosts, host) || containsFold(cfg.Hosts, hostport)
}

func ownOrigin(cfg *config.Config, origin, hostport string) bool {
	from, err := url.Parse(origin)
	if err != nil || from.Scheme != "http" && from.Scheme != "https" {
		return false
	}
	if public, err := url.Parse(cfg.URL); err == nil && public.Scheme == from.Scheme && strings.EqualFold(public.Host, from.Host) {
		return true
	}
	to := &url.URL{Host: hostport}
	return strings.EqualFold(from.Host, hostport) && knownHost(cfg, hostport) ||
		web.IsLoopback(from.Hostname()) && web.IsLoopback(to.Hostname()) && from.Port() == to.Port()
}

// allowCrossOrigin lets a listed page read the response, and reports whether the request was only a preflight.
func allowCrossOrigin(w http.ResponseWriter, r *http.Request) (answered bool) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
	h.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, s) })
}
