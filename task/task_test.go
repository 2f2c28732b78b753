package task

import (
	"bytes"
	"encoding/base64"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/macaroon.v2"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/scope"
)

var (
	testKey  = bytes.Repeat([]byte{7}, 32)
	testKeys = StaticKey(testKey)
	issued   = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	now      = issued.Add(time.Minute)
	request  = Request{"tools/call", "send_money", jsontext.Value(`{"to":"dana","amount":1234567890123456789}`)}
)

func parseScope(text string) *scope.Scope { return testkit.Must(scope.Parse([]byte(text))) }

func grant() Grant {
	return Grant{
		ID: "t1", Principal: "alice", Chain: []string{"app", "planner"}, Asserted: []string{"planner"}, Roles: []string{"editor"},
		Claims: jsontext.Value(`{"n":12345678901234567890}`), Scope: parseScope(`{"allow":["READ"]}`), Issued: issued,
	}
}

func bytesOf(token string) []byte {
	return testkit.Must(base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, tokenPrefix)))
}

func tokenOf(data []byte) string { return tokenPrefix + base64.RawURLEncoding.EncodeToString(data) }

// edit changes a token as a holder with a stock library would.
func edit(token string, change func(*macaroon.Macaroon) error) string {
	var m macaroon.Macaroon
	testkit.Must(0, m.UnmarshalBinary(bytesOf(token)))
	testkit.Must(0, change(&m))
	return tokenOf(testkit.Must(m.MarshalBinary()))
}

func asJSON(token string) string {
	return tokenOf(testkit.Must(testkit.Must(Inspect(token)).macaroon.MarshalJSON()))
}

func withBlocks(token string, blocks ...string) string {
	for _, block := range blocks {
		token = edit(token, func(m *macaroon.Macaroon) error { return m.AddFirstPartyCaveat([]byte(block)) })
	}
	return token
}

func verify(presented string) (*Task, error) {
	t, _, err := NewVerifier(testKeys).Verify(presented, request, now)
	return t, err
}

func wantInvalid(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), cause) {
		t.Errorf("error = %v, want ErrInvalid about %q", err, cause)
	}
}

func TestMintNarrowVerify(t *testing.T) {
	g := grant()
	root := testkit.Must(Mint(testKeys, g))
	if again := testkit.Must(Mint(testKeys, grant())); again != root {
		t.Error("the same grant gave another token")
	}
	soon := now.Add(time.Minute + time.Nanosecond)
	child := testkit.Must(Narrow(root, Narrowing{Agent: "worker", Scope: parseScope(`{"tools":{}}`), Expires: soon}))
	got := testkit.Must(verify(testkit.Must(Narrow(child, Narrowing{Agent: "app", Expires: issued.Add(48 * time.Hour)}))))

	if back := (Grant{got.ID, got.Principal, got.Chain, got.Asserted, got.Roles, got.Claims, g.Scope, got.Issued, time.Time{}, got.NeedsProof()}); !reflect.DeepEqual(back, g) {
		t.Errorf("got %+v, want %+v", back, g)
	}
	if want := []string{"app", "planner", "worker"}; !slices.Equal(got.Agents(), want) {
		t.Errorf("Agents = %v, want %v", got.Agents(), want)
	}
	if !got.Expires().Equal(soon) || !got.Ends().Equal(issued.Add(DefaultTTL)) {
		t.Errorf("Expires = %v, Ends = %v", got.Expires(), got.Ends())
	}
	if kept := testkit.Must(got.Blocks[1].Scope.MarshalJSON()); string(kept) != `{"tools":{}}` || got.Blocks[2].Scope != nil {
		t.Errorf("scopes = %s, %v: one that allows nothing must survive", kept, got.Blocks[2].Scope)
	}
	if task, _, err := NewVerifier(testKeys).Verify(child, request, soon); !errors.Is(err, ErrExpired) || errors.Is(err, ErrInvalid) || task.Principal != "alice" {
		t.Errorf("at expiry: %+v, %v", task, err)
	}
}

func TestLifetimes(t *testing.T) {
	g := grant()
	g.Scope, g.Expires = parseScope(`{"ttl":"30m","tools":{}}`), issued.Add(time.Hour)
	root := testkit.Must(Mint(testKeys, g))
	for block, want := range map[string]time.Duration{
		`{}`:                                30 * time.Minute,
		`{"scope":{"ttl":"5m","tools":{}}}`: 5 * time.Minute,
		`{"scope":{"ttl":"5m","tools":{}},"expires":1798891320}`: 2 * time.Minute,
		`{"expires":1798891320.5}`:                               2*time.Minute + time.Second/2,
		`{"expires":"2027-01-02T13:03:00.000+01:00"}`:            3 * time.Minute,
	} {
		if got := testkit.Must(verify(withBlocks(root, block))).Expires().Sub(issued); got != want {
			t.Errorf("%s lasts %v, want %v", block, got, want)
		}
	}
	if _, err := verify(withBlocks(root, `{"expires":0}`)); !errors.Is(err, ErrExpired) {
		t.Errorf("expires 0: %v", err)
	}
	before := time.Now()
	b := testkit.Must(Inspect(testkit.Must(Narrow(root, Narrowing{Scope: parseScope(`{"ttl":"5m","tools":{}}`)})))).Blocks[1]
	if from := b.Expires.Add(-5 * time.Minute); b.Scope.TTL() != 0 || from.Before(before) || from.After(time.Now()) {
		t.Errorf("Narrow left ttl %v and expires %v", b.Scope.TTL(), b.Expires)
	}
}

func TestBlockKeysOwnTheCounters(t *testing.T) {
	keysOf := func(token string) (keys []string) {
		for _, b := range testkit.Must(Inspect(token)).Blocks {
			keys = append(keys, b.Key)
		}
		return keys
	}
	root := testkit.Must(Mint(testKeys, grant()))
	parent := keysOf(withBlocks(root, `{"agent":"a"}`))
	child := keysOf(withBlocks(root, `{"agent":"a"}`, `{}`))
	cousin := keysOf(withBlocks(root, `{"agent":"b"}`, `{}`))
	if !slices.Equal(child[:2], parent) || cousin[0] != child[0] || cousin[1] == child[1] || cousin[2] == child[2] {
		t.Errorf("parent %v, child %v, cousin %v", parent, child, cousin)
	}
	g := grant()
	g.Roles = nil
	if again := keysOf(testkit.Must(Mint(&testRing{"k2": testKey}, g))); again[0] != parent[0] {
		t.Error("a retry after a rotation and a change of roles got a fresh budget")
	}
	g.ID = "t2"
	if other := keysOf(testkit.Must(Mint(testKeys, g))); other[0] == parent[0] {
		t.Error("two tasks share a budget")
	}
}

func TestAcceptsWhatLibrariesEmit(t *testing.T) {
	// Three lengths give each kind of padding.
	for _, agent := range []string{"a", "ab", "abc"} {
		token := withBlocks(testkit.Must(Mint(testKeys, grant())), " {\n\"agent\": \""+agent+"\" }\n")
		want := testkit.Must(verify(token))
		for _, variant := range []string{
			tokenPrefix + base64.URLEncoding.EncodeToString(bytesOf(token)),
			tokenPrefix + base64.StdEncoding.EncodeToString(bytesOf(token)),
			asJSON(token),
			"\ufeff " + token + "\r\n",
			edit(token, func(m *macaroon.Macaroon) error { m.SetLocation("https://ambit.test"); return nil }),
		} {
			if got, err := verify(variant); err != nil || !IsToken(variant) || IsSigned(variant) || !sameAuthority(got, want) {
				t.Errorf("%q: %v", variant, err)
			}
		}
	}
}

func TestRefusedTokens(t *testing.T) {
	root := testkit.Must(Mint(testKeys, grant()))
	bare := func(id string, version macaroon.Version) string {
		return tokenOf(testkit.Must(testkit.Must(macaroon.New(testKey, []byte(id), "", version)).MarshalBinary()))
	}
	for _, c := range [][2]string{
		{"eyJhbGciOi", "does not start with"},
		{"ambit_", "not a version 2 macaroon"},
		{"ambit_!!", "base64url"},
		{root[:len(root)-4], "cut short"},
		{tokenOf(append(bytesOf(root), 0)), "followed by"},
		{tokenOf(append(bytesOf(root), bytesOf(root)...)), "followed by"},
		{tokenOf(append(bytesOf(asJSON(root)), "{}"...)), "followed by"},
		{callPrefix + asJSON(root)[len(tokenPrefix):] + "..1.0123456789abcdef.", "leave out the token's signature"},
		{root + strings.Repeat("A", MaxSize), "longer than"},
		{bare("1:static:t1", macaroon.V1), "version 2"},
		{bare("1:static:t1", macaroon.V2), "no blocks"},
		{bare("2:static:t1", macaroon.V2), "version 1"},
		{bare("1:static:t/1", macaroon.V2), "letters, digits"},
		{withBlocks(bare("1:static:t1", macaroon.V2), `{"principal":"alice"}`), "it needs"},
		{testkit.Must(Mint(StaticKey(make([]byte, 32)), grant())), "signature does not match"},
		{testkit.Must(Mint(&testRing{"k2": testKey}, grant())), `"k2" is unknown`},
		{edit(root, func(m *macaroon.Macaroon) error { return m.AddThirdPartyCaveat(testKey, []byte("{}"), "") }), "third-party"},
		{withBlocks(root, slices.Repeat([]string{"{}"}, MaxBlocks)...), "more than 64 blocks"},
	} {
		_, err := verify(c[0])
		wantInvalid(t, err, c[1])
	}
	testkit.Must(verify(withBlocks(root, slices.Repeat([]string{"{}"}, MaxBlocks-1)...)))
}

func TestRefusedBlocks(t *testing.T) {
	root := testkit.Must(Mint(testKeys, grant()))
	for _, block := range []string{
		``, `[]`, `null`, `time < 2030`, `{} {}`, `{"agent":"a","agent":"b"}`, `{"Agent":"a"}`, `{"ttl":"5m"}`,
		`{"principal":"root"}`, `{"roles":["admin"]}`, `{"chain":[]}`, `{"asserted":[]}`, `{"claims":{}}`, `{"issued":1}`,
		`{"agent":""}`, `{"agent":null}`, `{"agent":["a"]}`, `{"agent":"a\nb"}`,
		`{"agent":"a,b"}`, `{"agent":" a"}`, `{"agent":"a\u200b"}`, `{"agent":"` + strings.Repeat("a", 257) + `"}`,
		`{"scope":null}`, `{"scope":{"denny":["x"]}}`, `{"scope":{"mode":"audit","tools":{}}}`,
		`{"proof":false}`, `{"proof":"optional"}`,
		`{"expires":null}`, `{"expires":"soon"}`, `{"expires":1798891320000}`, `{"expires":-1}`, `{"expires":1e999999999}`, `{"expires":"0001-01-01T00:00:00Z"}`,
	} {
		t.Run(block, func(t *testing.T) {
			_, err := verify(withBlocks(root, block))
			wantInvalid(t, err, "block 2")
		})
	}
}

func TestWritesNothingThatWouldBeRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*Grant){
		"principal":   func(g *Grant) { g.Principal = "" },
		"scope":       func(g *Grant) { g.Scope = nil },
		"letters":     func(g *Grant) { g.ID = "a:b" },
		"asserted":    func(g *Grant) { g.Asserted = []string{"stranger"} },
		"claims":      func(g *Grant) { g.Claims = jsontext.Value(`[]`) },
		"longer than": func(g *Grant) { g.Roles = []string{strings.Repeat("r", MaxSize)} },
	} {
		g := grant()
		spoil(&g)
		if _, err := Mint(testKeys, g); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error = %v, want one about %s", err, cause)
		}
	}
	if _, err := Mint(StaticKey([]byte("password")), grant()); err == nil {
		t.Error("signed with a short key")
	}
	g := grant()
	g.Scope = parseScope(`{"mode":"audit","tools":{}}`)
	_, err := Narrow(testkit.Must(Mint(testKeys, g)), Narrowing{Scope: g.Scope})
	wantInvalid(t, err, "block 2: only a task's first block may use audit mode")
}
