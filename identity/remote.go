package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit/internal/web"
)

const (
	discoveryPath = "/.well-known/openid-configuration"
	maxDocument   = 1 << 20
	maxRedirects  = 5
	fetchTimeout  = 5 * time.Second
	refreshAfter  = 5 * time.Minute
	retryAfter    = 15 * time.Second
)

// A remote keeps what one issuer publishes up to date. It runs no timer: use
// starts each fetch, and all who need one share it.
type remote struct {
	url      *url.URL
	accepted []string
	client   http.Client
	log      *slog.Logger
	latest   atomic.Pointer[published]

	mu                                    sync.Mutex
	fetching                              chan struct{} // closed when the fetch under way ends
	unknownKeys, badSignatures, discovery throttle
}

// published is the last good answer to each request, and how the last try went.
type published struct {
	metadata *metadata
	keys     *keySet
	due      time.Time // of the next fetch
	err      error
}

type metadata struct {
	Issuer        string `json:"issuer"`
	Keys          string `json:"jwks_uri"`
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
}

func newRemote(issuer Issuer, client *http.Client, log *slog.Logger) (*remote, error) {
	u, err := url.Parse(issuer.URL)
	if err != nil {
		return nil, err
	}
	r := &remote{url: u, accepted: issuer.accepted(), client: *client, log: log}
	r.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		return checkTransport(u, next.URL)
	}
	r.latest.Store(&published{})
	return r, nil
}

// current returns the keys in use, or nil before any were fetched. Keys that
// are due are renewed in the background, but after an idle spell the caller
// waits, so that a key withdrawn long ago is not honoured once more.
func (r *remote) current(ctx context.Context, now time.Time) *keySet {
	latest := r.latest.Load()
	switch {
	case latest.keys == nil || now.Before(latest.due):
	case now.Sub(latest.due) < refreshAfter:
		r.start(now, nil)
	default:
		return r.refresh(ctx, now, nil).keys
	}
	return latest.keys
}

// refresh waits for a fetch, if [remote.start] gives one, and returns what is then known.
func (r *remote) refresh(ctx context.Context, now time.Time, limit *throttle) published {
	done := r.start(now, limit)
	if done == nil {
		return *r.latest.Load()
	}
	select {
	case <-done:
		return *r.latest.Load()
	case <-ctx.Done():
		latest := *r.latest.Load()
		latest.err = fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
		return latest
	}
}

// start joins the fetch under way, or begins one if limit allows it. With no
// limit it begins one only if that is due. It returns nil if there is none.
func (r *remote) start(now time.Time, limit *throttle) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := *r.latest.Load()
	if r.fetching != nil {
		return r.fetching
	}
	if limit == nil && now.Before(last.due) || limit != nil && !limit.allow(now) {
		return nil
	}
	r.fetching = make(chan struct{})
	go func() {
		next := r.fetch(last, now)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.latest.Store(&next)
		close(r.fetching)
		r.fetching = nil
	}()
	return r.fetching
}

// forgive undoes the count of a fetch that found the key it was made for.
func (r *remote) forgive(limit *throttle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*limit = throttle{}
}

func (r *remote) fetch(last published, now time.Time) published {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	next := published{metadata: last.metadata, keys: last.keys, due: now.Add(refreshAfter)}
	var err error
	if last.err != nil || !now.Before(last.due) {
		var found *metadata
		if found, err = r.discover(ctx); err == nil {
			next.metadata = found
		}
	}
	if next.metadata != nil {
		next.keys, err = r.fetchKeys(ctx, next.metadata.Keys, last.keys)
	}
	if err != nil {
		next.due, next.err = now.Add(retryAfter), fmt.Errorf("%w: %w", ErrUnavailable, err)
		r.log.Warn("cannot fetch an issuer's keys", "issuer", r.url.String(), "using_last_good", last.keys != nil, "error", err)
	}
	return next
}

func (r *remote) discover(ctx context.Context) (*metadata, error) {
	address := strings.TrimSuffix(r.url.String(), "/") + discoveryPath
	body, err := r.get(ctx, address)
	if err != nil {
		return nil, err
	}
	var m metadata
	if err := json.Unmarshal(body, &m); err != nil || m.Keys == "" {
		return nil, fmt.Errorf("%s is not a discovery document with a jwks_uri", address)
	}
	if !slices.Contains(r.accepted, m.Issuer) {
		return nil, fmt.Errorf("%s is for another issuer: expected one of %q, received %.200q", address, r.accepted, m.Issuer)
	}
	for _, endpoint := range []string{m.Keys, m.Authorization, m.Token} {
		u, err := url.Parse(endpoint)
		if err == nil && endpoint != "" {
			err = checkTransport(r.url, u)
		}
		if err != nil {
			return nil, fmt.Errorf("%s names %.200q: %w", address, endpoint, err)
		}
	}
	return &m, nil
}

// fetchKeys returns last itself if nothing changed, so that memoized tokens stay good.
func (r *remote) fetchKeys(ctx context.Context, address string, last *keySet) (*keySet, error) {
	body, err := r.get(ctx, address)
	if err != nil || last != nil && last.published == string(body) {
		return last, err
	}
	keys, err := parseKeys(body)
	if err != nil {
		return last, fmt.Errorf("%s: %w", address, err)
	}
	return keys, nil
}

func (r *remote) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered HTTP %d", address, response.StatusCode)
	}
	body, err := web.ReadAnswer(response, maxDocument)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return body, nil
}

func (r *remote) endpoints(ctx context.Context, now time.Time) (oauth2.Endpoint, error) {
	latest := *r.latest.Load()
	if latest.metadata == nil {
		latest = r.refresh(ctx, now, &r.discovery)
	}
	if latest.metadata == nil {
		return oauth2.Endpoint{}, latest.err
	}
	return oauth2.Endpoint{AuthURL: latest.metadata.Authorization, TokenURL: latest.metadata.Token}, nil
}
