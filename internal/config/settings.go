package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/identity"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/web"
	"github.com/ambit-gate/ambit/task"
)

const defaultSupplierTimeout = 2 * time.Second

func defaults() Config {
	return Config{
		Listen:    "127.0.0.1:8080",
		AgentGate: AgentGateEnforce,
		Roster:    Roster{Filter: true, OnOutage: OutageEmpty},
		MaxChain:  identity.DefaultMaxChain,
		Tasks:     Tasks{MaxTTL: task.DefaultTTL},
		Limits: Limits{
			MessageSize: 16 << 20, Sessions: 10_000, SessionsPerPrincipal: 1000, SessionIdle: 30 * time.Minute,
			Requests: 4096, RequestsPerPrincipal: 512, BytesInFlight: 64 << 20,
		},
	}
}

// settings checks the keys that refer to nothing else.
func (l *loader) settings() {
	// An empty variable must not quietly turn one of these off.
	for p, value := range map[jsontext.Pointer]string{
		"/url": l.URL, "/state": l.State, "/database": l.Database, "/keys": l.Keys, "/user": l.User,
		"/policy/url": l.Policy.URL, "/tls/cert": l.TLS.Cert, "/tls/key": l.TLS.Key,
	} {
		if value == "" && l.file.Sub(p) != nil {
			l.fail(p, "the value is empty; write one, or remove the key")
		}
	}
	for p, value := range map[jsontext.Pointer]int64{
		"/max_chain":                     int64(l.MaxChain),
		"/tasks/max_ttl":                 int64(l.Tasks.MaxTTL),
		"/limits/message_size":           int64(l.Limits.MessageSize),
		"/limits/bytes_in_flight":        int64(l.Limits.BytesInFlight),
		"/limits/sessions":               int64(l.Limits.Sessions),
		"/limits/sessions_per_principal": int64(l.Limits.SessionsPerPrincipal),
		"/limits/session_idle":           int64(l.Limits.SessionIdle),
		"/limits/requests":               int64(l.Limits.Requests),
		"/limits/requests_per_principal": int64(l.Limits.RequestsPerPrincipal),
	} {
		if value <= 0 {
			l.fail(p, "must be more than 0")
		}
	}
	l.AgentGate = oneOf(l, "/agent_gate", l.AgentGate, "enforce", "audit", "off")
	l.Roster.OnOutage = oneOf(l, "/roster/on_outage", l.Roster.OnOutage, "empty", "unfiltered")
	l.storage()
	l.addresses()
	l.supplier("/suppliers/roles", l.Suppliers.Roles)
	l.supplier("/suppliers/capabilities", l.Suppliers.Capabilities)
}

func oneOf[T ~string](l *loader, p jsontext.Pointer, value T, words ...string) T {
	word := strings.ToLower(string(value))
	if !slices.Contains(words, word) {
		l.fail(p, "%q is not one of %s%s", value, strings.Join(words, ", "), source.Suggest(word, words))
	}
	return T(word)
}

func (l *loader) storage() {
	if l.State != "" {
		l.State = l.resolve("/state", l.State)
	} else {
		var err error
		l.State, err = DefaultState()
		l.add("", err)
	}
	l.Keys = l.existing("/keys", l.Keys)
	if scheme, _, _ := strings.Cut(l.Database, "://"); l.Database != "" && scheme != "postgres" && scheme != "postgresql" {
		l.fail("/database", "expected a postgres:// address; without this key, state is in SQLite")
	}
}

// listenAddress reads a bare port as one on loopback.
func (l *loader) listenAddress(p jsontext.Pointer, address string) string {
	address, err := web.ListenAddress(address)
	l.add(p, err)
	return address
}

func (l *loader) addresses() {
	l.Listen = l.listenAddress("/listen", l.Listen)
	if l.file.Sub("/metrics") != nil {
		l.Metrics = l.listenAddress("/metrics", l.Metrics)
	}
	l.endpoint("", l.URL, nil)
	if u, err := url.Parse(l.URL); err == nil && (u.User != nil || strings.ContainsAny(l.URL, "?#")) {
		l.fail("/url", "the public address has no user, query or fragment")
	}
	if (l.TLS.Cert == "") != (l.TLS.Key == "") {
		l.fail("/tls", "needs both cert and key")
	}
	l.TLS = TLS{l.existing("/tls/cert", l.TLS.Cert), l.existing("/tls/key", l.TLS.Key)}
	for i, origin := range l.Origins {
		l.Origins[i] = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if scheme, host, _ := strings.Cut(l.Origins[i], "://"); scheme == "" || !isHost(host) {
			l.fail(source.Element("/origins", i), "expected one exact origin, such as https://app.example.com")
		}
	}
	for i, host := range l.Hosts {
		if l.Hosts[i] = strings.ToLower(host); !isHost(host) {
			l.fail(source.Element("/hosts", i), "expected one exact host, such as ambit.internal or ambit.internal:8080")
		}
	}
}

func isHost(s string) bool {
	u, err := url.Parse("//" + s)
	return err == nil && u.Host == s && u.Hostname() != "" && !strings.ContainsAny(s, "*,")
}

// endpoint holds the url and headers under p to the rules of an upstream's.
func (l *loader) endpoint(p jsontext.Pointer, address string, headers map[string]string) {
	if address != "" {
		l.add(p, upstream.Config{URL: address, Headers: headers}.Validate())
	}
}

func (l *loader) supplier(p jsontext.Pointer, s *Supplier) {
	if s == nil {
		return
	}
	if s.URL == "" {
		l.fail(p, "needs a url")
	}
	l.endpoint(p, s.URL, s.Headers)
	s.Timeout = cmp.Or(s.Timeout, defaultSupplierTimeout)
}
