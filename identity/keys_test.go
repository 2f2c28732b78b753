package identity

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/ambit-gate/ambit/internal/testkit"
)

// stopClock returns the verifier's clock, which then moves only when the test moves it.
func stopClock(v *Verifier) *time.Time {
	now := time.Now()
	v.now = func() time.Time { return now }
	return &now
}

func withHeader(bearer, header string) string {
	_, rest, _ := strings.Cut(bearer, ".")
	return base64.RawURLEncoding.EncodeToString([]byte(header)) + "." + rest
}

func TestRotation(t *testing.T) {
	idp := startIssuer(t)
	v := newVerifier(t, Issuer{URL: idp.URL})
	now := stopClock(v)
	wantFetches := func(want int) {
		t.Helper()
		if got := idp.KeyFetches(); got != want {
			t.Fatalf("%d key fetches, want %d", got, want)
		}
	}
	wantFetches(0)
	old := token(t, idp, "")
	verify(t, v, old)

	idp.Rotate()
	current := token(t, idp, "")
	verify(t, v, current)
	wantFetches(2)

	refuse(t, v, old, ErrInvalid, "no such signing key")
	var burst sync.WaitGroup
	for i := range 100 {
		burst.Go(func() {
			if _, err := v.Verify(t.Context(), withHeader(current, fmt.Sprintf(`{"alg":"RS256","kid":"k%d"}`, i))); err == nil {
				t.Error("an unknown key verified")
			}
		})
	}
	burst.Wait()
	wantFetches(3)

	idp.Rotate()
	*now = now.Add(burstGap)
	verify(t, v, token(t, idp, ""))
	wantFetches(4)
}

func TestFloodDoesNotStarveRotation(t *testing.T) {
	var limit throttle
	allowed, start := 0, time.Now()
	for at := time.Duration(0); at < 5*burstLength; at += time.Millisecond {
		if limit.allow(start.Add(at)) {
			allowed++
		}
	}
	if allowed != 5 {
		t.Errorf("%d fetches, want 5", allowed)
	}
}

func TestMemoEnds(t *testing.T) {
	t.Run("of identities", func(t *testing.T) { testMemoEnds(t, identityRoom) })
	t.Run("of signatures", func(t *testing.T) { testMemoEnds(t, 0) })
}

func testMemoEnds(t *testing.T, room int) {
	idp := startIssuer(t)
	v := newVerifier(t, Issuer{URL: idp.URL})
	v.memo.Room = room
	now := stopClock(v)
	brief, lasting := idp.Token(claims{"sub": "a", "aud": "gw", "exp": now.Unix() + 10}), token(t, idp, "")
	if first := verify(t, v, brief); room > 0 && verify(t, v, brief) != first {
		t.Error("the token was not memoized")
	}
	verify(t, v, lasting)
	*now = now.Add(10 * time.Second)
	refuse(t, v, brief, ErrInvalid, "expired")

	idp.Rotate()
	*now = now.Add(refreshAfter)
	_, _ = v.Verify(t.Context(), lasting) // starts a fetch, and does not wait for it
	v.providers[0].remote.refresh(t.Context(), now.Add(-refreshAfter), nil)
	refuse(t, v, lasting, ErrInvalid, "no such signing key")

	afterIdle := token(t, idp, "")
	verify(t, v, afterIdle)
	idp.Rotate()
	*now = now.Add(2 * refreshAfter)
	refuse(t, v, afterIdle, ErrInvalid, "no such signing key")
}

// Whatever the memos hold, a token is believed only if go-jose finds the issuer's signature on it.
func FuzzVerify(f *testing.F) {
	idp := startIssuer(f)
	v := newVerifier(f, Issuer{URL: idp.URL})
	v.memo.Room = 0
	alice, bob := token(f, idp, ""), token(f, idp, `"sub":"bob"`)
	for _, bearer := range []string{alice, bob} {
		testkit.Must(v.Verify(f.Context(), bearer))
	}
	key, end := v.providers[0].remote.latest.Load().keys.keys[0], strings.LastIndex(alice, ".")
	for _, seed := range []string{
		alice, alice[:end], alice[:end+1], alice + ".", alice + "A", alice[:end] + bob[strings.LastIndex(bob, "."):],
		withHeader(alice, `{"alg":"RS256","alg":"none"}`), withHeader(alice, `{"alg":"RS384"}`), withHeader(alice, `[]`), "..",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, bearer string) {
		if _, err := v.Verify(t.Context(), bearer); err != nil {
			return
		}
		signed, err := jose.ParseSignedCompact(bearer, []jose.SignatureAlgorithm{jose.RS256})
		if err == nil {
			_, err = signed.Verify(key)
		}
		if err != nil {
			t.Fatalf("believed %q: %v", bearer, err)
		}
	})
}

func TestOutage(t *testing.T) {
	idp := startIssuer(t)
	idp.SetDown(true)
	v := newVerifier(t, Issuer{URL: idp.URL})
	now := stopClock(v)
	bearer := token(t, idp, "")
	refuse(t, v, bearer, ErrUnavailable, "HTTP 503")
	refuse(t, v, bearer, ErrUnavailable, "HTTP 503")

	idp.SetDown(false)
	*now = now.Add(burstGap)
	verify(t, v, bearer)

	idp.SetDown(true)
	*now = now.Add(3 * refreshAfter)
	verify(t, v, bearer)
	verify(t, v, token(t, idp, `"sub":"bob"`))
	refuse(t, v, withHeader(bearer, `{"alg":"RS256","kid":"new"}`), ErrUnavailable, "HTTP 503")
	refuse(t, v, withHeader(bearer, `{"alg":"RS256"}`), ErrInvalid, "signature is wrong")
}

// serveIssuer serves a discovery document, in which $ stands for the server's
// URL, and whatever keys holds at the time.
func serveIssuer(t *testing.T, discovery string, keys *[]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case discoveryPath:
			fmt.Fprint(w, strings.ReplaceAll(discovery, "$", "http://"+r.Host))
		case "/keys":
			fmt.Fprintf(w, `{"keys":[%s]}`, strings.Join(*keys, ","))
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/huge":
			fmt.Fprint(w, strings.Repeat(" ", maxDocument+1))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAlgorithms(t *testing.T) {
	ec := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	ed := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	strong, weak := testkit.Must(rsa.GenerateKey(rand.Reader, 2048)), testkit.Must(rsa.GenerateKey(rand.Reader, 1024))
	secret := []byte(strings.Repeat("s", 32))
	publish := func(id, use, algorithm string, key crypto.Signer) string {
		return string(testkit.Must(jose.JSONWebKey{KeyID: id, Use: use, Algorithm: algorithm, Key: key.Public()}.MarshalJSON()))
	}
	keys := []string{
		`{"kty":"future"}`, string(testkit.Must(jose.JSONWebKey{KeyID: "secret", Key: secret}.MarshalJSON())),
		publish("ec", "sig", "", ec), publish("ed", "", "", ed), publish("ps", "", "PS256", strong),
		publish("enc", "enc", "", strong), publish("weak", "", "", weak),
	}
	url := serveIssuer(t, `{"issuer":"$","jwks_uri":"$/keys","token_endpoint":"$/token"}`, &keys)
	v := newVerifier(t, Issuer{URL: url})
	now := stopClock(v)
	sign := func(algorithm jose.SignatureAlgorithm, id string, key any, extra string) string {
		signer := testkit.Must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: jose.JSONWebKey{KeyID: id, Key: key}}, nil))
		return testkit.Must(testkit.Must(signer.Sign(fmt.Appendf(nil, `{"iss":%q,"sub":"a","aud":"gw","exp":4102444800%s}`, url, extra))).CompactSerialize())
	}
	if got, err := v.Endpoints(t.Context(), url); err != nil || got.TokenURL != url+"/token" {
		t.Errorf("got %+v, %v", got, err)
	}
	good := sign(jose.ES256, "ec", ec, "")
	for _, bearer := range []string{good, sign(jose.ES256, "", ec, ""), sign(jose.EdDSA, "ed", ed, ""), sign(jose.PS256, "ps", strong, "")} {
		verify(t, v, bearer)
	}
	refuse(t, v, sign(jose.HS256, "secret", secret, ""), ErrInvalid, `"HS256" is not an asymmetric`)
	refuse(t, v, withHeader(good[:strings.LastIndex(good, ".")+1], `{"alg":"none"}`), ErrInvalid, `"none"`)
	critical := testkit.Must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: ec}, new(jose.SignerOptions).WithCritical("x").WithHeader("x", 1)))
	refuse(t, v, testkit.Must(testkit.Must(critical.Sign([]byte(`{}`))).CompactSerialize()), ErrInvalid, `"crit"`)
	refuse(t, v, sign(jose.EdDSA, "ec", ed, ""), ErrInvalid, "signature is wrong")
	refuse(t, v, sign(jose.RS256, "ed", strong, ""), ErrInvalid, "signature is wrong")
	refuse(t, v, sign(jose.RS256, "ps", strong, ""), ErrInvalid, "signature is wrong")
	refuse(t, v, sign(jose.RS256, "enc", strong, ""), ErrInvalid, "no such")
	refuse(t, v, sign(jose.RS256, "weak", weak, ""), ErrInvalid, "no such")
	refuse(t, v, sign(jose.ES256, "ec", ec, `,"sub":"b"`), ErrInvalid, "distinct names")

	keys = []string{publish("ec", "", "", ed)}
	*now = now.Add(burstGap)
	verify(t, v, sign(jose.EdDSA, "ec", ed, ""))
	refuse(t, v, good, ErrInvalid, "signature is wrong")
}

func TestBadDiscovery(t *testing.T) {
	idp := startIssuer(t)
	for discovery, part := range map[string]string{
		`<html>`: "not a discovery document",
		`{"issuer":"$/other","jwks_uri":"$/keys"}`:                      "for another issuer",
		`{"issuer":"$","jwks_uri":"$/keys","token_endpoint":"ftp:///"}`: "must be https",
		`{"issuer":"$","jwks_uri":"$/nothing"}`:                         "not a JSON Web Key Set",
		`{"issuer":"$","jwks_uri":"$/loop"}`:                            "too many redirects",
		`{"issuer":"$","jwks_uri":"$/huge"}`:                            "over the limit",
	} {
		url := serveIssuer(t, discovery, new([]string))
		refuse(t, newVerifier(t, Issuer{URL: url}), token(t, idp, `"iss":"`+url+`"`), ErrUnavailable, part)
	}
}
