package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/ambit-gate/ambit/internal/web"
)

const (
	maxExchangedTokens = 100_000
	exchangeLimit      = 15 * time.Second
	// unstatedLifetime is how long a token that names no expiry is kept.
	unstatedLifetime = time.Minute
	accessTokenType  = "urn:ietf:params:oauth:token-type:access_token"
)

var errNoBearer = fmt.Errorf("%w: it needs the caller's own token, and the call came without one", ErrCredential)

// bearer returns the token that the server gets for a caller, if any.
func (p *Pool) bearer(ctx context.Context, auth Auth) (string, error) {
	switch {
	case !p.personal() || auth.Bearer == "":
		return "", nil
	case p.tokens != nil:
		return p.tokens.get(ctx, auth)
	}
	return auth.Bearer, nil
}

// A tokenExchanger trades people's tokens for ones made out to the server (RFC 8693).
type tokenExchanger struct {
	Exchange
	discover func(ctx context.Context, issuer string) (string, error)
	client   *http.Client
	cache    *lru.Cache[string, exchanged]
	flights  singleflight.Group
}

type exchanged struct {
	token string
	until time.Time
}

func newTokenExchanger(c Config, discover func(context.Context, string) (string, error), transport http.RoundTripper) *tokenExchanger {
	t := &tokenExchanger{Exchange: *cmp.Or(c.Exchange, new(Exchange)), discover: discover}
	if u := webURL(c.URL); u != nil && t.Audience == "" && t.Resource == "" {
		t.Resource = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}
	t.client = &http.Client{Transport: transport, CheckRedirect: web.NoRedirect}
	t.cache, _ = lru.New[string, exchanged](maxExchangedTokens)
	return t
}

func tokenKey(auth Auth) string {
	sum := sha256.Sum256([]byte(auth.Issuer + "\x00" + auth.Principal + "\x00" + auth.Bearer))
	return string(sum[:])
}

func (t *tokenExchanger) forget(auth Auth) { t.cache.Remove(tokenKey(auth)) }

func (t *tokenExchanger) get(ctx context.Context, auth Auth) (string, error) {
	key := tokenKey(auth)
	if kept, ok := t.cache.Get(key); ok && time.Now().Before(kept.until) {
		return kept.token, nil
	}
	flight := t.flights.DoChan(key, func() (any, error) {
		if kept, ok := t.cache.Get(key); ok && time.Now().Before(kept.until) {
			return kept.token, nil
		}
		fresh, err := t.exchange(auth)
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrCredential, err)
		}
		t.cache.Add(key, fresh)
		return fresh.token, nil
	})
	select {
	case outcome := <-flight:
		return outcome.Val.(string), outcome.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (t *tokenExchanger) exchange(auth Auth) (exchanged, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, t.client), exchangeLimit)
	defer cancel()
	address, err := t.endpoint(ctx, auth.Issuer)
	if err != nil {
		return exchanged{}, err
	}
	form := url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"subject_token":        {auth.Bearer},
		"subject_token_type":   {accessTokenType},
		"requested_token_type": {accessTokenType},
	}
	for name, value := range map[string]string{"audience": t.Audience, "resource": t.Resource} {
		if value != "" {
			form.Set(name, value)
		}
	}
	config := clientcredentials.Config{ClientID: t.ClientID, ClientSecret: t.ClientSecret, TokenURL: address, Scopes: strings.Fields(t.Scope), EndpointParams: form}
	if t.ClientSecret == "" {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := config.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The body and the description may echo a token.
		return exchanged{}, fmt.Errorf("the issuer refused the token exchange: HTTP %d %.32q", refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if err != nil {
		return exchanged{}, fmt.Errorf("the token exchange failed: %w", web.WithoutURL(err))
	}
	lifetime := unstatedLifetime
	if !token.Expiry.IsZero() {
		lifetime = time.Until(token.Expiry)
	}
	// A token must not expire on its way.
	lifetime -= min(lifetime/10, 30*time.Second)
	if !auth.Expires.IsZero() {
		lifetime = min(lifetime, time.Until(auth.Expires))
	}
	return exchanged{token.AccessToken, time.Now().Add(lifetime)}, nil
}

func (t *tokenExchanger) endpoint(ctx context.Context, issuer string) (string, error) {
	if t.TokenURL != "" {
		return t.TokenURL, nil
	}
	if t.discover == nil {
		return "", errors.New("exchange.token_url is not set")
	}
	address, err := t.discover(ctx, issuer)
	if err == nil && !confidential(address) {
		err = errors.New("the issuer names no https token endpoint: set exchange.token_url")
	}
	return address, err
}
