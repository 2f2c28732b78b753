package server

import (
	"net/http"

	"github.com/ambit-gate/ambit/internal/api"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/console"
	"github.com/go-json-experiment/json"
)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.gateway)
	mux.Handle("/mcp/{$}", s.gateway)
	mux.HandleFunc("GET "+app.MetadataPath, s.metadata)
	mux.HandleFunc("GET "+app.MetadataPath+"/", s.metadata)
	mux.Handle(console.Path, s.console)
	mux.Handle(console.Path+"/", s.console)
	mux.Handle("GET /{$}", http.RedirectHandler(console.Path+"/decisions", http.StatusFound))
	api.Mount(mux, s.app)
	s.probes.mount(mux)
	s.mountMetrics(mux)
	return mux
}

// metadata tells a client where to sign in (RFC 9728).
func (s *Server) metadata(w http.ResponseWriter, r *http.Request) {
	current := s.app.Current()
	if current.Verifier == nil {
		http.Error(w, "this gateway has no issuer: it takes task tokens only", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{current.PublicURL(r).String(), current.Verifier.Issuers(), current.Verifier.Scopes(), []string{"header"}})
}
