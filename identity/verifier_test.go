package identity

import (
	"bytes"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ambit-gate/ambit/internal/devissuer"
	"github.com/ambit-gate/ambit/internal/testkit"
)

type claims = map[string]any

func startIssuer(t testing.TB) *devissuer.Issuer {
	t.Helper()
	idp, err := devissuer.Start()
	testkit.NoError(t, err)
	t.Cleanup(idp.Close)
	return idp
}

func newVerifier(t testing.TB, issuers ...Issuer) *Verifier {
	t.Helper()
	v, err := NewVerifier(issuers, Options{Audience: "gw", Log: slog.New(slog.DiscardHandler)})
	testkit.NoError(t, err)
	return v
}

// token signs alice's token for the gateway, with the JSON members in extra.
func token(t testing.TB, idp *devissuer.Issuer, extra string) string {
	t.Helper()
	all := claims{"sub": "alice", "aud": "gw"}
	var more claims
	testkit.NoError(t, json.Unmarshal([]byte("{"+extra+"}"), &more))
	for name, value := range more {
		all[name] = value
	}
	return idp.Token(all)
}

// verify does so twice, as a token is memoized only when it comes again.
func verify(t *testing.T, v *Verifier, bearer string) *Identity {
	t.Helper()
	_, _ = v.Verify(t.Context(), bearer)
	id, err := v.Verify(t.Context(), bearer)
	testkit.NoError(t, err)
	return id
}

func refuse(t *testing.T, v *Verifier, bearer string, kind error, part string) {
	t.Helper()
	id, err := v.Verify(t.Context(), bearer)
	if id != nil || !errors.Is(err, kind) || errors.Is(err, ErrInvalid) == errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %+v, %v; want %v with %q", id, err, kind, part)
	}
	for piece := range strings.SplitSeq(bearer, ".") {
		if len(piece) > 8 && strings.Contains(err.Error(), piece) {
			t.Fatalf("the error quotes the token: %v", err)
		}
	}
}

func agents(chain []Hop) string {
	var ids []string
	for _, hop := range chain {
		ids = append(ids, hop.Agent)
	}
	return strings.Join(ids, " ")
}

func TestChainFromToken(t *testing.T) {
	idp := startIssuer(t)
	v := newVerifier(t, Issuer{URL: idp.URL, Clients: map[string]string{"web": Person, "bot": "support", "dcr-*": "assistant"}})
	for extra, want := range map[string]string{
		`"azp":"web"`:                   "",
		`"client_id":"bot"`:             "support",
		`"appid":"dcr-17"`:              "assistant",
		`"cid":"bot"`:                   "support",
		`"azp":"bot","client_id":"web"`: "support",
		`"act":{"sub":"c","act":{"sub":"b","act":{"sub":"a"}}}`: "a b c",
		`"act":["c","b","a"],"azp":"unmapped"`:                  "a b c",
		`"act":[{"sub":"b"},{"sub":"a"}],"azp":"web"`:           "a b",
		`"act":{"sub":"a"},"azp":"bot"`:                         "a support",
		`"act":["b","support"],"azp":"bot"`:                     "support b",
		`"act":["1","2","3","4","5","6","7","8"]`:               "8 7 6 5 4 3 2 1",
	} {
		id := verify(t, v, token(t, idp, extra))
		if id.Unreadable != nil || agents(id.Chain) != want || slices.ContainsFunc(id.Chain, func(h Hop) bool { return !h.Verified }) {
			t.Errorf("%s: got %+v, want %q", extra, id, want)
		}
	}
}

func TestUnreadableIsNeverAPerson(t *testing.T) {
	idp := startIssuer(t)
	var log bytes.Buffer
	v := newVerifier(t, Issuer{URL: idp.URL, RolesClaim: "roles", Clients: map[string]string{"web": Person, "bot": "support"}})
	v.log = slog.New(slog.NewJSONHandler(&log, nil))
	cases := []string{`"x":1`, `"azp":"new-app"`, `"azp":7`, `"azp":"web","Act":{"sub":"a"}`, `"azp":"bot","act":["1","2","3","4","5","6","7","8"]`}
	for _, act := range []string{
		`"a"`, `""`, `[]`, `{}`, `7`, `false`, `[7]`, `[null]`, `[""]`, `[["a"]]`, `{"sub":7}`, `{"client_id":"a"}`, `["a\n"]`,
		`{"sub":"a","act":"b"}`, `{"sub":"a","act":null}`, `{"sub":"a","act":["b"]}`, `{"sub":"a","ACT":{"sub":"b"}}`,
		`[{"sub":"a","act":{"sub":"b"}}]`, `["a","b","a"]`, `{"sub":"a","act":{"sub":"a"}}`, `["alice"]`,
		`["1","2","3","4","5","6","7","8","9"]`, `{"sub":"a","pad":"` + strings.Repeat("x", 2048) + `"}`,
	} {
		cases = append(cases, `"azp":"web","act":`+act)
	}
	tokens := map[string]string{"null": idp.Token(claims{"sub": "alice", "aud": "gw", "azp": "web", "act": (*int)(nil)})}
	for _, extra := range cases {
		tokens[extra] = token(t, idp, `"roles":["admin"],`+extra)
	}
	for name, bearer := range tokens {
		if id := verify(t, v, bearer); id.Unreadable == nil || id.Roles != nil || id.Principal != "alice" {
			t.Errorf("%.80s: got %+v", name, id)
		}
	}
	if want := `clients: {\"new-app\": AGENT}`; !strings.Contains(log.String(), want) {
		t.Errorf("the log does not say to add %s", want)
	}
}

func TestRolesAndClaims(t *testing.T) {
	idp := startIssuer(t)
	anyone := map[string]string{"*": Person}
	for _, c := range []struct{ claim, extra, want string }{
		{"scope", `"scope":"r  w"`, "r|w"},
		{"scp", `"scp":["r","w"]`, "r|w"},
		{"groups", `"groups":["Sales Team",7,null]`, "Sales Team"},
		{"realm_access.roles", `"realm_access":{"roles":["r"]}`, "r"},
		{"resource_access.my.app.roles", `"resource_access":{"my":{"x":1},"my.app":{"roles":["r"]}}`, "r"},
		{"https://example.com/roles", `"https://example.com/roles":["r"]`, "r"},
		{"a.b", `"a":{"b":["inner"]},"a.b":["whole"]`, "whole"},
		{"roles", `"roles":{"admin":false}`, ""},
		{"roles", `"Roles":["admin"]`, ""},
		{"", `"roles":["admin"]`, ""},
	} {
		v := newVerifier(t, Issuer{URL: idp.URL, RolesClaim: c.claim, Clients: anyone})
		if got := strings.Join(verify(t, v, token(t, idp, c.extra)).Roles, "|"); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.claim, c.extra, got, c.want)
		}
	}
	v := newVerifier(t, Issuer{URL: idp.URL, Claims: []string{"dept", "org.id", "absent"}, Clients: anyone})
	id := verify(t, v, idp.Token(claims{"sub": "a", "aud": "gw", "dept": "x", "email": "e", "org": claims{"id": int64(1234567890123456789)}}))
	if want := `{"dept":"x","org.id":1234567890123456789}`; string(id.Claims) != want {
		t.Errorf("got %s, want %s", id.Claims, want)
	}
}

func TestIssuerAudienceAndTime(t *testing.T) {
	idp := startIssuer(t)
	v := newVerifier(t, Issuer{
		URL: idp.URL, AcceptIssuers: []string{"https://sts.example.test/tenant/"},
		Audience: []string{"gw", "api://app1"}, ClientsWithoutAudience: []string{"app1"},
	})
	for _, extra := range []string{
		`"aud":["account","gw"]`, `"aud":null,"client_id":"app1"`, `"exp":4102444800.5`,
		`"iss":"https://sts.example.test/tenant/","aud":"api://app1"`,
	} {
		if id := verify(t, v, token(t, idp, extra)); id.Issuer != idp.URL {
			t.Errorf("%s: got %+v", extra, id)
		}
	}
	verify(t, v, idp.Token(claims{"sub": "a", "aud": "gw", "nbf": time.Now().Add(30 * time.Second).Unix()}))
	for extra, part := range map[string]string{
		`"aud":["account"]`:                       `expected one of ["gw" "api://app1"], received ["account"]`,
		`"aud":"account gw"`:                      "wrong audience",
		`"aud":[]`:                                "wrong audience",
		`"aud":"other","client_id":"app1"`:        "wrong audience",
		`"aud":null,"client_id":"app2"`:           `client "app2" is not in clients_without_audience`,
		`"aud":null`:                              "no audience",
		`"iss":"https://sts.example.test/other/"`: `received "https://sts.example.test/other/"`,
		`"iss":"` + idp.URL + `/"`:                "wrong issuer",
		`"iss":null`:                              "wrong issuer",
		`"exp":null`:                              `no "exp"`,
		`"exp":"4102444800"`:                      `no "exp"`,
		`"exp":1e300`:                             `no "exp"`,
		`"exp":1`:                                 "expired",
		`"nbf":4102444800`:                        "not valid yet",
		`"sub":null`:                              `"sub"`,
		`"sub":"a\u202e"`:                         `"sub"`,
	} {
		refuse(t, v, token(t, idp, extra), ErrInvalid, part)
	}
	for _, bearer := range []string{"", "an-opaque-token", "a.b.c", strings.Repeat("x", maxToken+1)} {
		refuse(t, v, bearer, ErrInvalid, "")
	}
}

func TestSeveralIssuers(t *testing.T) {
	staff, partner := startIssuer(t), startIssuer(t)
	v := newVerifier(t, Issuer{URL: staff.URL, Name: "staff", Scopes: []string{"a"}}, Issuer{URL: partner.URL, Name: "partner", Scopes: []string{"a", "b"}})
	if got := verify(t, v, token(t, partner, `"act":["bot"]`)).Principal; got != "partner:alice" {
		t.Errorf("got the principal %q", got)
	}
	for _, name := range []string{"alice", "staff:alice"} {
		if verify(t, v, token(t, staff, `"act":["`+name+`"]`)).Unreadable == nil {
			t.Errorf("%s acts for itself", name)
		}
	}
	refuse(t, v, token(t, partner, `"iss":"`+staff.URL+`"`), ErrInvalid, "no such signing key")
	if got, want := [][]string{v.Issuers(), v.Scopes()}, [][]string{{staff.URL, partner.URL}, {"a", "b"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadSettings(t *testing.T) {
	const good = "https://login.example.test"
	for part, issuers := range map[string][]Issuer{
		"loopback only":       {{URL: "http://login.example.test"}},
		"must be https":       {{URL: "http://127.0.0.1.example.test"}},
		"expected a URL":      {{URL: "login.example.test"}},
		"no user":             {{URL: "https://u:p@login.example.test"}},
		"the issuer itself":   {{URL: good + discoveryPath}},
		"accepts no token":    {{URL: good, Audience: []string{}}},
		"an entry is empty":   {{URL: good, ClientsWithoutAudience: []string{""}}},
		"one OAuth scope":     {{URL: good, Scopes: []string{"a b"}}},
		"clients.x: an agent": {{URL: good, Clients: map[string]string{"x": ""}}},
		"no colon":            {{URL: good, Name: "a:b"}},
		"each needs a name":   {{URL: good, Name: "a"}, {URL: good + "/b"}},
		"also named":          {{URL: good, Name: "a"}, {URL: good + "/b", Name: "a"}},
		"the same url":        {{URL: good, Name: "a"}, {URL: good + "/b", Name: "b", AcceptIssuers: []string{good}}},
		"has no audience":     {{URL: good}},
	} {
		if _, err := NewVerifier(issuers, Options{}); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v: got %v, want %q", issuers, err, part)
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	idp := startIssuer(b)
	bearer := token(b, idp, `"roles":["reader"],"act":{"sub":"b","act":{"sub":"a"}}`)
	for _, c := range []struct {
		name                   string
		identities, signatures int
	}{{"known", identityRoom, vouchedRoom}, {"only its signature known", 0, vouchedRoom}, {"new", 0, 0}} {
		b.Run(c.name, func(b *testing.B) {
			v := newVerifier(b, Issuer{URL: idp.URL, RolesClaim: "roles"})
			v.memo.Room = c.identities
			v.providers[0].remote.refresh(b.Context(), time.Now(), nil).keys.vouched.Room = c.signatures
			b.ReportAllocs()
			for b.Loop() {
				if _, err := v.Verify(b.Context(), bearer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
