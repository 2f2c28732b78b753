// Package devissuer is a throw-away OpenID Connect issuer on loopback, for the
// demo, the benchmark and tests. It signs whatever it is asked to, and signs no
// one in.
package devissuer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

// An Issuer publishes one key, at first for RS256. It is safe for concurrent use.
type Issuer struct {
	// URL is the issuer's address, and the "iss" of its tokens.
	URL string

	server  *http.Server
	key     atomic.Pointer[jose.JSONWebKey]
	down    atomic.Bool
	fetches atomic.Int64
}

// Start serves a new issuer on a free loopback port until it is closed.
func Start() (*Issuer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	i := &Issuer{URL: "http://" + listener.Addr().String()}
	i.Rotate()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		i.reply(w, map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/keys"})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		i.fetches.Add(1)
		i.reply(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})
	})
	i.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = i.server.Serve(listener) }() // it returns only after Close
	return i, nil
}

func (i *Issuer) reply(w http.ResponseWriter, document any) {
	if i.down.Load() {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(must(json.Marshal(document))) // a reader that left needs no answer
}

// Token signs the claims. Unless they say otherwise it adds "iss", "iat" and an
// "exp" in one hour. A nil value leaves a claim out. It panics if a value cannot
// be written as JSON.
func (i *Issuer) Token(claims map[string]any) string {
	now := time.Now()
	all := map[string]any{"iss": i.URL, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	key := i.key.Load()
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, new(jose.SignerOptions).WithType("JWT")))
	return must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

// Rotate replaces the signing key, and stops publishing the old one.
func (i *Issuer) Rotate() { i.use(must(rsa.GenerateKey(rand.Reader, 2048)), jose.RS256) }

// RotateToEdDSA is [Issuer.Rotate] to a key that signs far faster, for those who need very many tokens.
func (i *Issuer) RotateToEdDSA() {
	_, private, _ := ed25519.GenerateKey(nil) // the system's random source cannot fail
	i.use(private, jose.EdDSA)
}

func (i *Issuer) use(private any, algorithm jose.SignatureAlgorithm) {
	i.key.Store(&jose.JSONWebKey{Key: private, KeyID: rand.Text(), Algorithm: string(algorithm), Use: "sig"})
}

// SetDown starts or ends an outage, in which every request gets HTTP 503.
func (i *Issuer) SetDown(down bool) { i.down.Store(down) }

// KeyFetches returns how many times the keys were asked for.
func (i *Issuer) KeyFetches() int { return int(i.fetches.Load()) }

// Close stops the issuer.
func (i *Issuer) Close() { _ = i.server.Close() }

// must is for calls that fail only on a programmer's mistake.
func must[T any](value T, err error) T {
	if err != nil {
		panic("devissuer: " + err.Error())
	}
	return value
}
