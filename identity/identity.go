// Package identity says who is calling: a principal, and the chain of agents
// that act for them, oldest first.
//
// [Verifier.Verify] reads both from an OpenID Connect provider's access token.
// [ParseChain] reads the hops that a caller asserts, and [Extend] adds them.
package identity

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Hop is one agent in a chain.
type Hop struct {
	Agent string `json:"agent"`
	// Verified is true if an issuer or Ambit vouches for the hop, and false if
	// a caller only asserted it.
	Verified bool `json:"verified"`
}

// An Identity is what a valid token says. Callers that present the same token
// share one, so it must not be changed.
type Identity struct {
	Principal string
	Chain     []Hop
	Roles     []string
	// Claims is an object of the claims that the issuer's settings list, or nil.
	Claims  jsontext.Value
	Expires time.Time
	// Issuer is the URL of the configured issuer.
	Issuer string
	// Unreadable is set if the token is valid but does not say who acts: its
	// actor claim is malformed, or its client is not mapped. Every call must
	// then be denied. The empty Chain does not mean a person, and Roles is empty.
	Unreadable error
}

// Every error from [Verifier.Verify] wraps one of these. The rest of its text
// is for the operator's log: it may show the configuration, but never the token.
var (
	// ErrInvalid means that the caller needs another token (HTTP 401).
	ErrInvalid = errors.New("invalid token")
	// ErrUnavailable means that the token could not be checked (HTTP 503).
	ErrUnavailable = errors.New("the issuer is unavailable")
)
