package app

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/doorway"
)

// challenge sets the header that tells a client how to sign in, and returns
// the status and message for an error from [Snapshot.Authenticate].
func (s *Snapshot) challenge(h http.Header, r *http.Request, err error) (status int, message string) {
	if errors.Is(err, identity.ErrUnavailable) {
		h.Set("Retry-After", "5")
		return http.StatusServiceUnavailable, "the token cannot be checked now, as its issuer is unavailable"
	}
	params := []string{`realm="ambit"`}
	if s.Verifier != nil {
		params = []string{fmt.Sprintf("resource_metadata=%q", s.metadataURL(r))}
		if scopes := s.Verifier.Scopes(); len(scopes) > 0 {
			params = append(params, fmt.Sprintf("scope=%q", strings.Join(scopes, " ")))
		}
	}
	message = "a bearer token is required"
	if !errors.Is(err, doorway.ErrNoToken) {
		params, message = append(params, `error="invalid_token"`), "the bearer token is not valid; the gateway's log says why"
	}
	h.Set("WWW-Authenticate", "Bearer "+strings.Join(params, ", "))
	return http.StatusUnauthorized, message
}

// MetadataPath is where protected-resource metadata (RFC 9728) is published.
const MetadataPath = "/.well-known/oauth-protected-resource"

// PublicURL is the MCP endpoint's address: the configured one, or else the one that the request came to.
func (s *Snapshot) PublicURL(r *http.Request) *url.URL {
	if u, err := url.Parse(s.Config.URL); err == nil && u.Host != "" {
		return u
	}
	u := &url.URL{Scheme: "http", Host: r.Host, Path: "/mcp"}
	if r.TLS != nil {
		u.Scheme = "https"
	}
	return u
}

func (s *Snapshot) metadataURL(r *http.Request) string {
	u := s.PublicURL(r)
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: MetadataPath + strings.TrimSuffix(u.Path, "/")}).String()
}
