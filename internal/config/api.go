package config

import (
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

const minSecretSize = 16

// API configures the decision API.
type API struct {
	// EnforcementPoints holds, by name, the bearer of each program that may ask about anyone.
	EnforcementPoints map[string]string `json:"enforcement_points"`
	// KeepAuthorization has Envoy pass a person's own token on to the server.
	KeepAuthorization bool `json:"keep_authorization"`
}

func (l *loader) api() {
	for name, secret := range l.API.EnforcementPoints {
		// One that was read from a file may end in a newline.
		secret = strings.TrimSpace(secret)
		l.API.EnforcementPoints[name] = secret
		if p := jsontext.Pointer("/api/enforcement_points").AppendToken(name); name == "" {
			l.fail(p, "an enforcement point needs a name")
		} else if len(secret) < minSecretSize || strings.ContainsFunc(secret, unicode.IsSpace) {
			l.fail(p, "expected a secret of at least %d characters and no spaces, such as `openssl rand -hex 32` prints", minSecretSize)
		}
	}
}
