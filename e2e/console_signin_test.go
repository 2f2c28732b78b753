package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/web"
)

func TestConsoleLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	replicas := []*served{s, s.serve()}
	link := s.ambit("console", "--url", s.url)
	for range 2 {
		s.visitor().get(link).is(http.StatusOK).has("<b>owner</b>").lacks("Sign out")
	}

	var winners atomic.Int32
	var winner *visitor
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if v := replicas[i%2].visitor(); v.useLink(link).StatusCode == http.StatusOK && winners.Add(1) == 1 {
				winner = v
			}
		})
	}
	all.Wait()
	if winners.Load() != 1 {
		t.Fatalf("the link signed in %d times", winners.Load())
	}
	s.visitor().get(link).is(http.StatusForbidden).has("has been used")

	// The session holds on every replica, and a copy of its cookie ends with it.
	address, _ := url.Parse(s.base + "/console/")
	cookie := winner.http.Jar.Cookies(address)[0].String()
	for _, replica := range replicas {
		replica.visitor().get("/", "Cookie", cookie).at("/console/decisions")
	}
	_, secret, _ := strings.Cut(cookie, "=")
	s.visitor().useLink("?token=" + secret).is(http.StatusForbidden)
	winner.post("/console/signout", "").at("/console/signin")
	for _, replica := range replicas {
		replica.visitor().get("/console/tasks", "Cookie", cookie).at("/console/signin")
	}
	if _, token, _ := strings.Cut(link, "="); strings.Contains(s.log()+s.ambit("audit", "export"), token) {
		t.Error("the link's secret is in a log")
	}
}

func TestConsoleSignInLeadsOnToThePage(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	page := "/console/approvals/" + s.consoleAgent("alice", "pay.yaml").call("pay", `{"amount":500}`).denial().str("approval")
	v := s.visitor()
	v.get(page).at("/console/signin").lacks("500")
	landed := v.useLink(s.consoleLink("alice")).at(page).has("Approve once")
	session := landed.Request.Response.Cookies()[0]
	if !session.HttpOnly || session.SameSite != http.SameSiteLaxMode || session.MaxAge <= 0 {
		t.Errorf("the session's cookie is %v", session)
	}
}

func TestConsoleReadsRolesAndRevocationsOnEachRequest(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	sam, unused := s.signedIn("sam"), s.consoleLink("sam")
	sam.get("/console/access").is(http.StatusOK)
	config, _ := os.ReadFile(s.path("ambit.yaml"))
	s.write("ambit.yaml", strings.Replace(string(config), "sam: [security]", "sam: [staff]", 1))
	sam.get("/console/access").is(http.StatusForbidden)

	sam.get("/console/tasks").is(http.StatusOK)
	s.ambit("revoke", "--user", "sam")
	sam.get("/console/tasks").is(http.StatusForbidden).has("revoked")
	s.visitor().useLink(unused).is(http.StatusForbidden)
	if out := s.run("", "console", "--user", "sam"); out.status != 1 || out.stdout != "" {
		t.Errorf("a revoked person got a link: %+v", out)
	}
}

func TestConsoleTakesNoTokenAndNoLocalCaller(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	token := s.ambit("task", "new", "--user", "owner", "pay.yaml")
	s.visitor().get("/console/decisions", "Authorization", "Bearer "+token).at("/console/signin")
	local := s.serve("--agent", "bot")
	local.visitor().get("/console/decisions").at("/console/signin")
	local.visitor().post("/console/revoke", "subject=agent&id=bot").at("/console/signin")
	local.signedIn("owner").get("/console/access").is(http.StatusOK)
}

// A consoleProvider signs everyone in at once, as its claims say, but holds the client to its secret and to PKCE.
type consoleProvider struct {
	*httptest.Server
	key jose.JSONWebKey

	mu sync.Mutex
	// access and id override the claims of the two tokens.
	access, id map[string]any
	asked      url.Values
}

func newConsoleProvider(t *testing.T) *consoleProvider {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	testkit.NoError(t, err)
	p := &consoleProvider{key: jose.JSONWebKey{Key: private, KeyID: "k", Algorithm: "RS256"}}
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return p
}

func (p *consoleProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		fmt.Fprint(w, jsonOf(map[string]string{"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token"}))
	case "/keys":
		fmt.Fprint(w, jsonOf(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.key.Public()}}))
	case "/authorize":
		p.asked = r.URL.Query()
		http.Redirect(w, r, p.asked.Get("redirect_uri")+"?code=the-code&state="+p.asked.Get("state"), http.StatusFound)
	case "/token":
		_, secret, _ := r.BasicAuth()
		if secret != "the-secret" || r.FormValue("code") != "the-code" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.asked.Get("code_challenge") {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		audience := "ambit"
		if resource := r.FormValue("resource"); resource != "" && resource == p.asked.Get("resource") {
			audience = resource
		}
		fmt.Fprint(w, jsonOf(map[string]string{
			"token_type":   "Bearer",
			"access_token": p.sign(map[string]any{"sub": "dana", "aud": audience, "azp": "console"}, p.access),
			"id_token":     p.sign(map[string]any{"sub": "pairwise-7", "aud": "console", "nonce": p.asked.Get("nonce")}, p.id),
		}))
	}
}

func (p *consoleProvider) sign(claims, overrides map[string]any) string {
	claims["iss"], claims["exp"] = p.URL, time.Now().Add(time.Hour).Unix()
	maps.Copy(claims, overrides)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: p.key}, nil)
	signed, _ := signer.Sign([]byte(jsonOf(claims)))
	token, _ := signed.CompactSerialize()
	return token
}

func TestConsoleSignInByOIDC(t *testing.T) {
	t.Parallel()
	provider := newConsoleProvider(t)
	config := strings.Replace(consolePolicy, "admins:", "client_id: console, client_secret: the-secret, admins:", 1) +
		"issuers:\n  - {url: " + provider.URL + ", audience: [ambit], roles_claim: groups, clients: {console: person, '*': bot}}\n"
	p := newProject(t, map[string]string{"ambit.yaml": config})
	s := p.serve()
	type claims = map[string]any
	signIn := func(access, id claims) consolePage {
		provider.mu.Lock()
		provider.access, provider.id = access, id
		provider.mu.Unlock()
		v := s.visitor()
		v.get("/console/tasks").at("/console/signin").has(`href="/console/oidc"`)
		return v.get("/console/oidc")
	}
	signIn(claims{"groups": []string{"security"}}, nil).at("/console/tasks").has("<b>dana</b><small>Administrator")
	signIn(nil, claims{"groups": []string{"security"}}).has("<b>dana</b><small>Your own activity")
	signIn(claims{"sub": "owner"}, nil).has("<b>owner</b><small>Your own activity")

	for _, access := range []claims{{"act": claims{"sub": "bot"}}, {"act": "malformed"}, {"azp": "other"}, {"aud": "other"}, {"exp": 1}} {
		signIn(access, nil).is(http.StatusForbidden).lacks("Sign out")
	}
	for _, id := range []claims{{"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.example"}, {"exp": 1}} {
		signIn(nil, id).is(http.StatusForbidden).lacks("Sign out")
	}
	// Another browser's answer is no good, with or without a sign-in of one's own under way.
	v := s.visitor()
	v.get("/console/callback?code=the-code&state=").is(http.StatusForbidden)
	v.http.CheckRedirect = web.NoRedirect
	provider.Client().CheckRedirect = v.http.CheckRedirect
	if _, err := provider.Client().Get(v.get("/console/oidc").Header.Get("Location")); err != nil {
		t.Fatal(err)
	}
	v.get("/console/callback?code=the-code&state=other").is(http.StatusForbidden).has("not started in this browser")
	if strings.Contains(s.log(), "the-secret") {
		t.Error("the client's secret is in the log")
	}

	// With no audience of its own, the gateway is named as the resource.
	p.write("ambit.yaml", strings.Replace(config, "audience: [ambit], ", "", 1))
	signIn(nil, nil).has("<b>dana</b>")

	p.write("ambit.yaml", strings.Replace(config, "console: person, ", "", 1))
	if out := p.run("", "console"); out.status != 2 || !strings.Contains(out.stderr, `clients: {"console": person}`) {
		t.Errorf("a client that is not a person's was not refused: %+v", out)
	}
}
