package identity

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestParseChain(t *testing.T) {
	for value, want := range map[string]string{
		`"a"`: "a", `" a ,\tb c"`: "a|b c", `["spiffe://x/a","b"]`: "spiffe://x/a|b",
		`""`: "", `"a,,b"`: "", `"a,"`: "", `"a, b, a"`: "", `"a\u200b"`: "", `"` + strings.Repeat("x", 257) + `"`: "",
		`[]`: "", `null`: "", `{}`: "", `[1]`: "", `[null]`: "", `["a","a"]`: "", `["a,b"]`: "", `[" a"]`: "", `["a"] x`: "",
		`["a"` + strings.Repeat(" ", 2048) + `]`: "",
	} {
		ids, err := ParseChainJSON(jsontext.Value(value))
		if got := strings.Join(ids, "|"); got != want || (err != nil) != (want == "") {
			t.Errorf("%.40s: got %q, %v; want %q", value, got, err, want)
		}
	}
}

func TestExtendOnlyAppends(t *testing.T) {
	hop := rapid.Custom(func(t *rapid.T) Hop {
		return Hop{rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "alice"}).Draw(t, "agent"), rapid.Bool().Draw(t, "verified")}
	})
	testkit.Check(t, func(t *rapid.T) {
		const limit = 4
		chain := make([]Hop, 0, 16)
		chain = append(chain, []Hop{{"a", true}, {"b", false}}[:rapid.IntRange(0, 2).Draw(t, "length")]...)
		more := rapid.SliceOfN(hop, 0, 6).Draw(t, "more")
		want := slices.Clone(chain)
		for _, h := range more {
			if !slices.Contains(strings.Fields(agents(want)), h.Agent) {
				want = append(want, h)
			}
		}
		got, err := Extend("alice", chain, limit, more...)
		if refused := len(want) > limit || strings.Contains(agents(more), "alice"); refused != (err != nil) || !refused && !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if spare := chain[len(chain):cap(chain)]; spare[0] != (Hop{}) {
			t.Fatal("the caller's chain was written to")
		}
	})
}

func FuzzParseChain(f *testing.F) {
	for _, seed := range []string{`a, b`, `"a,b"`, `["a",{"sub":"b"}]`, `{"sub":"a","act":{"sub":"b"}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func() ([]string, error){
			func() ([]string, error) { return ParseChain(text) },
			func() ([]string, error) { return ParseChainJSON(jsontext.Value(text)) },
			func() ([]string, error) { return parseActors(jsontext.Value(text), "act") },
		} {
			ids, err := parse()
			if err != nil {
				continue
			}
			if again, err := ParseChain(strings.Join(ids, ",")); err != nil || !slices.Equal(again, ids) {
				t.Fatalf("%q does not survive a header: %q, %v", ids, again, err)
			}
		}
	})
}

func FuzzClaims(f *testing.F) {
	f.Add(`{"sub":"a","aud":["gw"],"exp":4102444800,"azp":"web","act":{"sub":"b"},"r":{"s.t":"x y"}}`)
	v := newVerifier(f, Issuer{URL: "https://login.example.test", RolesClaim: "r.s.t", Claims: []string{"r"}, Clients: map[string]string{"web": Person}})
	f.Fuzz(func(t *testing.T, payload string) {
		object, err := rawjson.Parse([]byte(payload))
		if err != nil {
			return
		}
		id, err := v.providers[0].identify(object, v.now())
		if err != nil || id.Unreadable != nil {
			return
		}
		if object.Get("act") != nil && len(id.Chain) == 0 || id.Principal == "" || id.Claims != nil && !id.Claims.IsValid() {
			t.Fatalf("read as %+v", id)
		}
	})
}
