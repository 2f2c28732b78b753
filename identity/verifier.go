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
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit/internal/memo"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

const (
	maxToken = 256 << 10
	// scratchSize holds a usual token, and beside it its decoded parts.
	scratchSize = 8 << 10
	// identityRoom is in bytes, and holds some hundreds of the busiest tokens. Any
	// other has its claims read again, which is cheap beside its signature.
	identityRoom = 512 << 10
)

type digest = [sha256.Size]byte

// Nothing that outlives [Verifier.Verify] may point into a scratch.
var scratches = sync.Pool{New: func() any { return new([scratchSize]byte) }}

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
	memo      memo.Memo[digest, verified]
	door      memo.Doorkeeper
	log       *slog.Logger
	now       func() time.Time
}

// verified is a token's identity, good for as long as keys is current.
type verified struct {
	identity *Identity
	remote   *remote
	keys     *keySet
}

// size estimates the bytes that a memoized identity takes.
func (v verified) size() int {
	const fixed, perItem = 384, 32
	id := v.identity
	size := fixed + len(id.Principal) + len(id.Claims)
	for _, role := range id.Roles {
		size += perItem + len(role)
	}
	for _, hop := range id.Chain {
		size += perItem + len(hop.Agent)
	}
	if id.Unreadable != nil {
		size += len(id.Unreadable.Error())
	}
	return size
}

// NewVerifier returns a verifier of the issuers' tokens. It makes no request:
// an issuer is first contacted when one of its tokens arrives.
func NewVerifier(issuers []Issuer, o Options) (*Verifier, error) {
	if err := ValidateIssuers(issuers); err != nil {
		return nil, source.At("/issuers", err)
	}
	v := &Verifier{byIss: map[string]*provider{}, log: cmp.Or(o.Log, slog.Default()), now: time.Now}
	v.memo.Room, v.memo.Size = identityRoom, verified.size
	var err error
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
		if p.clients, err = pattern.NewTable(issuer.Clients); err != nil {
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
	scratch := scratches.Get().(*[scratchSize]byte)
	defer scratches.Put(scratch)
	token := append(scratch[:0], bearer...)
	now, sum := v.now(), sha256.Sum256(token)
	if known, ok := v.memo.Get(sum); ok && now.Before(known.identity.Expires) && known.remote.current(ctx, now) == known.keys {
		return known.identity, nil
	}
	result, err := v.verify(ctx, token, sum, now)
	if errors.Is(err, ErrUnavailable) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if id := result.identity; id.Unreadable != nil {
		v.log.WarnContext(ctx, "a token does not say who acts, so its calls are denied", "principal", id.Principal, "reason", id.Unreadable)
	}
	if v.door.SeenLately(sum) || result.identity.Unreadable != nil {
		v.memo.Put(sum, result)
	}
	return result.identity, nil
}

func (v *Verifier) verify(ctx context.Context, token []byte, sum digest, now time.Time) (verified, error) {
	signed, err := parseToken(token, sum)
	if err != nil {
		return verified{}, err
	}
	claims, err := rawjson.ParseFlat(make(rawjson.Object, 0, 24), signed.payload)
	if err != nil {
		return verified{}, errors.New("its claims are not a JSON object with distinct names")
	}
	iss, _ := claims.Text("iss")
	p := v.byIss[iss]
	if p == nil {
		return verified{}, fmt.Errorf("wrong issuer: expected one of %q, received %.200q", slices.Sorted(maps.Keys(v.byIss)), iss)
	}
	keys, err := p.remote.checkSignature(ctx, &signed, now)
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
