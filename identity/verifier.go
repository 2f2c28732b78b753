package identity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxToken     = 256 << 10
	maxMemoToken = 16 << 10
	memoEntries  = 8 << 10
)

// Only asymmetric algorithms: a published key must never serve as a shared secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Options are a [Verifier]'s settings that are common to all issuers.
type Options struct {
	// Audience is expected by issuers that list none of their own.
	Audience string
	// MaxChain defaults to [DefaultMaxChain].
	MaxChain int
	// Client fetches discovery documents and keys. It defaults to [http.DefaultClient].
	Client *http.Client
	// Log hears of issuers that fail and of unreadable identities. It defaults to [slog.Default].
	Log *slog.Logger
}

// A Verifier checks access tokens. It is safe for concurrent use, and needs no closing.
type Verifier struct {
	providers []*provider
	byIss     map[string]*provider
	memo      *lru.Cache[[sha256.Size]byte, verified]
	log       *slog.Logger
	now       func() time.Time
}

// verified is a token's identity, good for as long as keys is current.
type verified struct {
	identity *Identity
	remote   *remote
	keys     *keySet
}

// NewVerifier returns a verifier of the issuers' tokens. It makes no request:
// an issuer is first contacted when one of its tokens arrives.
func NewVerifier(issuers []Issuer, o Options) (*Verifier, error) {
	if err := ValidateIssuers(issuers); err != nil {
		return nil, source.At("/issuers", err)
	}
	memo, err := lru.New[[sha256.Size]byte, verified](memoEntries)
	if err != nil {
		return nil, err
	}
	v := &Verifier{byIss: map[string]*provider{}, memo: memo, log: cmp.Or(o.Log, slog.Default()), now: time.Now}
	for _, issuer := range issuers {
		p := &provider{Issuer: issuer, maxChain: cmp.Or(o.MaxChain, DefaultMaxChain)}
		if len(issuers) > 1 {
			p.prefix = issuer.Name + ":"
		}
		if p.Audience == nil && o.Audience != "" {
			p.Audience = []string{o.Audience}
		}
		if len(p.Audience)+len(p.ClientsWithoutAudience) == 0 {
			return nil, fmt.Errorf("the issuer %s has no audience", issuer.URL)
		}
		if p.clients, err = issuer.clientTable(); err != nil {
			return nil, err
		}
		if p.remote, err = newRemote(issuer, cmp.Or(o.Client, http.DefaultClient), v.log); err != nil {
			return nil, err
		}
		v.providers = append(v.providers, p)
		for _, iss := range issuer.accepted() {
			v.byIss[iss] = p
		}
	}
	return v, nil
}

// Verify returns the identity in a bearer token. An error wraps [ErrInvalid] or
// [ErrUnavailable]. The caller must also heed [Identity.Unreadable].
func (v *Verifier) Verify(ctx context.Context, bearer string) (*Identity, error) {
	if len(bearer) > maxToken {
		return nil, fmt.Errorf("%w: it is longer than %d KiB", ErrInvalid, maxToken>>10)
	}
	now, digest := v.now(), sha256.Sum256([]byte(bearer))
	if known, ok := v.memo.Get(digest); ok && now.Before(known.identity.Expires) && known.remote.current(ctx, now) == known.keys {
		return known.identity, nil
	}
	result, err := v.verify(ctx, bearer, now)
	if errors.Is(err, ErrUnavailable) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if id := result.identity; id.Unreadable != nil {
		v.log.WarnContext(ctx, "a token does not say who acts, so its calls are denied", "principal", id.Principal, "reason", id.Unreadable)
	}
	if len(bearer) <= maxMemoToken {
		v.memo.Add(digest, result)
	}
	return result.identity, nil
}

func (v *Verifier) verify(ctx context.Context, bearer string, now time.Time) (verified, error) {
	// The parsers' own errors are dropped, as they may quote the token.
	signed, err := jose.ParseSignedCompact(bearer, algorithms)
	if other, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return verified{}, fmt.Errorf("its algorithm %.20q is not an asymmetric signature", other.Got)
	} else if err != nil {
		return verified{}, errors.New("it is not a signed JWT; opaque and encrypted tokens cannot be read")
	}
	claims, err := rawjson.Parse(signed.UnsafePayloadWithoutVerification())
	if err != nil {
		return verified{}, errors.New("its claims are not a JSON object with distinct names")
	}
	iss, _ := claims.Text("iss")
	p := v.byIss[iss]
	if p == nil {
		return verified{}, fmt.Errorf("wrong issuer: expected one of %q, received %.200q", slices.Sorted(maps.Keys(v.byIss)), iss)
	}
	keys, err := p.remote.checkSignature(ctx, signed, now)
	if err != nil {
		return verified{}, err
	}
	identity, err := p.identify(claims, now)
	return verified{identity, p.remote, keys}, err
}

// Issuers returns the URL of each issuer, for protected-resource metadata.
func (v *Verifier) Issuers() []string {
	var urls []string
	for _, p := range v.providers {
		urls = append(urls, p.URL)
	}
	return urls
}

// Scopes returns the OAuth scopes that clients should ask for.
func (v *Verifier) Scopes() []string {
	var scopes []string
	for _, p := range v.providers {
		for _, scope := range p.Scopes {
			if !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

// Endpoints returns the authorization and token endpoints that an issuer's
// discovery document names. One that it does not name is "".
func (v *Verifier) Endpoints(ctx context.Context, issuerURL string) (oauth2.Endpoint, error) {
	p := v.byIss[issuerURL]
	if p == nil {
		return oauth2.Endpoint{}, fmt.Errorf("%q is not a configured issuer", issuerURL)
	}
	return p.remote.endpoints(ctx, v.now())
}
