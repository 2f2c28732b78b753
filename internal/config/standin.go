package config

import (
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// unsetAddress fits where an address or a long secret is wanted, and leads nowhere.
const unsetAddress = "https://unset.invalid"

// SecretKeys are the keys of an upstream whose variables are often set only in a client's entry.
var SecretKeys = []string{"command", "env", "url", "headers", "exchange"}

// StandIn returns a value for a variable that is not set, if p is under one of these keys of an upstream.
func StandIn(p jsontext.Pointer, keys ...string) (string, bool) {
	switch path := slices.Collect(p.Tokens()); {
	case len(path) < 3 || path[0] != "upstreams" || !slices.Contains(keys, path[2]):
		return "", false
	case path[2] == "env" || path[2] == "headers":
		return "unset", true
	}
	return unsetAddress, true
}

// WithoutGatewaySecrets is the environment for work that needs none of the secrets
// that only a running gateway uses, or of those only the webhook's.
func WithoutGatewaySecrets(needsWebhook bool) Lookup {
	places := []jsontext.Pointer{"/api/enforcement_points", "/console/client_secret"}
	if !needsWebhook {
		places = append(places, "/alerts/url", "/alerts/secret", "/alerts/headers")
	}
	return func(p jsontext.Pointer, name string, optional bool) (string, bool) {
		if value, set := os.LookupEnv(name); set || optional {
			return value, set
		}
		if slices.ContainsFunc(places, func(place jsontext.Pointer) bool { return place.Contains(p) }) {
			return unsetAddress, true
		}
		return StandIn(p, SecretKeys...)
	}
}
