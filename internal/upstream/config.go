package upstream

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/web"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	defaultTimeout      = 10 * time.Minute
	defaultIdle         = 15 * time.Minute
	defaultMaxProcesses = 256
	defaultMaxSessions  = 20_000
)

// A Config says how to reach one server. Zero limits take their defaults.
type Config struct {
	Name string `json:"-"`
	// Dir is the working directory of the server's process.
	Dir string `json:"-"`

	Command []string          `json:"command,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`

	// Shared puts every caller on one process or session.
	Shared bool `json:"shared,omitzero"`
	// Sampling and Roots let the server ask the client for them.
	Sampling bool `json:"sampling,omitzero"`
	Roots    bool `json:"roots,omitzero"`

	// Timeout is how long a request may go without its answer.
	Timeout time.Duration `json:"timeout,omitzero"`
	// Idle is how long a process or session outlives its last use.
	Idle time.Duration `json:"idle,omitzero"`
	// MaxConnections caps the processes or sessions.
	MaxConnections int `json:"max_connections,omitzero"`

	Credential Credential `json:"credential,omitzero"`
	Exchange   *Exchange  `json:"exchange,omitzero"`
}

// A CredentialKind is a way to give the server a credential for each caller.
type CredentialKind string

// The kinds of credential.
const (
	CredentialNone     CredentialKind = ""
	CredentialForward  CredentialKind = "forward"
	CredentialExchange CredentialKind = "exchange"
	CredentialDelegate CredentialKind = "delegate"
)

// A Credential is written as none, forward, exchange or {delegate: AGENT}.
type Credential struct {
	Kind CredentialKind
	// Delegate is the agent that the server acts as, for [CredentialDelegate].
	Delegate string
}

// UnmarshalJSON reads a credential as the config writes it.
func (c *Credential) UnmarshalJSON(data []byte) error {
	word, _ := rawjson.Text(data)
	switch kind := CredentialKind(strings.ToLower(word)); kind {
	case "none":
		*c = Credential{}
		return nil
	case CredentialForward, CredentialExchange:
		*c = Credential{Kind: kind}
		return nil
	}
	o, _ := rawjson.Parse(data)
	if agent, _ := o.Text("delegate"); agent != "" && len(o) == 1 {
		*c = Credential{Kind: CredentialDelegate, Delegate: agent}
		return nil
	}
	return errors.New("expected none, forward, exchange or {delegate: AGENT}" + source.Suggest(word, []string{"none", "forward", "exchange"}))
}

// Exchange configures RFC 8693 token exchange.
type Exchange struct {
	// TokenURL defaults to the token endpoint of the caller's issuer.
	TokenURL     string `json:"token_url,omitzero"`
	ClientID     string `json:"client_id,omitzero"`
	ClientSecret string `json:"client_secret,omitzero"`
	Audience     string `json:"audience,omitzero"`
	// Resource defaults to the upstream's URL, unless there is an Audience.
	Resource string `json:"resource,omitzero"`
	Scope    string `json:"scope,omitzero"`
}

// PerPerson reports whether the server is sent a token of the person's own.
func (c Config) PerPerson() bool {
	return c.Credential.Kind == CredentialForward || c.Credential.Kind == CredentialExchange
}

// CallTimeout returns Timeout or its default.
func (c Config) CallTimeout() time.Duration { return cmp.Or(c.Timeout, defaultTimeout) }

func (c Config) withDefaults() Config {
	c.Timeout = c.CallTimeout()
	c.Idle = cmp.Or(c.Idle, defaultIdle)
	if c.URL == "" {
		c.MaxConnections = cmp.Or(c.MaxConnections, defaultMaxProcesses)
	}
	c.MaxConnections = cmp.Or(c.MaxConnections, defaultMaxSessions)
	return c
}

// Validate returns a [source.Error] for each fault, joined. It quotes no value that may be a secret.
func (c Config) Validate() error {
	var errs []error
	refuse := func(wrong bool, at jsontext.Pointer, why string) {
		if wrong {
			errs = append(errs, source.Errorf(at, "%s", why))
		}
	}
	process, remote, kind := len(c.Command) > 0, c.URL != "", c.Credential.Kind
	refuse(!process && !remote, "", "needs a command or a url")
	refuse(process && remote, "/url", "an upstream has a command or a url, not both")
	refuse(process && c.Command[0] == "", "/command", "the program's name is empty")
	refuse(remote && webURL(c.URL) == nil, "/url", "expected an http:// or https:// address")
	refuse(!process && len(c.Env) > 0, "/env", "only a command has an environment (a url takes headers)")
	refuse(!remote && len(c.Headers) > 0, "/headers", "only a url has headers (a command takes env)")
	refuse(c.MaxConnections < 0, "/max_connections", "must not be negative")
	refuse(process && c.PerPerson(), "/credential", "a person's token can be sent only to a url")
	refuse(kind != CredentialExchange && c.Exchange != nil, "/exchange", "has no effect without credential: exchange")
	if kind == CredentialExchange {
		e := cmp.Or(c.Exchange, new(Exchange))
		refuse(e.ClientID == "", "/exchange", "credential: exchange needs exchange.client_id")
		refuse(e.TokenURL != "" && !confidential(e.TokenURL), "/exchange/token_url", "expected an https:// address (plain http on loopback only)")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		at := jsontext.Pointer("/env").AppendToken(name)
		refuse(name == "" || strings.ContainsAny(name, "=\x00"), at, "is not a variable's name")
		refuse(strings.Contains(c.Env[name], "\x00"), at, "holds a NUL character")
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		at, canonical := jsontext.Pointer("/headers").AppendToken(name), http.CanonicalHeaderKey(name)
		refuse(!httpguts.ValidHeaderFieldName(name), at, "is not a header's name")
		refuse(!httpguts.ValidHeaderFieldValue(strings.TrimSpace(c.Headers[name])), at, "holds a line break or a control character")
		refuse(seen[canonical], at, "is repeated, in another letter case")
		refuse(canonical == "Authorization" && c.PerPerson(), at, "conflicts with credential, which sets this header")
		seen[canonical] = true
	}
	return errors.Join(errs...)
}

// webURL returns nil for anything but an absolute http or https URL.
func webURL(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	return u
}

func confidential(address string) bool {
	u := webURL(address)
	return u != nil && (u.Scheme == "https" || web.IsLoopback(u.Hostname()))
}
