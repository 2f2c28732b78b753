package task

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// A testRing's current key is any of its keys.
type testRing map[string][]byte

func (r *testRing) Current() (string, []byte, error) {
	for id, key := range *r {
		return id, key, nil
	}
	return "", nil, errors.New("no key")
}

func (r *testRing) Key(id string) ([]byte, error) {
	if key, ok := (*r)[id]; ok {
		return key, nil
	}
	return nil, errors.New("retired")
}

func sameAuthority(a, b *Task) bool {
	return bytes.Equal(testkit.Must(json.Marshal(a)), testkit.Must(json.Marshal(b)))
}

// extends reports whether a says all that b does, and perhaps has more blocks.
func extends(a, b *Task) bool {
	cut := *a
	cut.Blocks = a.Blocks[:min(len(a.Blocks), len(b.Blocks))]
	return sameAuthority(&cut, b)
}

func TestRetiredKeyBitesThroughTheMemo(t *testing.T) {
	ring := testRing{"k1": testKey}
	v, token := NewVerifier(&ring), testkit.Must(Mint(&ring, grant()))
	if !remembered(t, v, token) {
		t.Fatal("not memoized")
	}
	ring["k1"] = make([]byte, 32)
	_, _, err := v.Verify(token, request, now)
	wantInvalid(t, err, "signature does not match")
	delete(ring, "k1")
	_, _, err = v.Verify(token, request, now)
	wantInvalid(t, err, "retired")
}

// remembered reports whether the Verifier gives the very same task twice, once the token has come again.
func remembered(t testkit.T, v *Verifier, token string) bool {
	t.Helper()
	_, _, _ = v.Verify(token, request, now)
	first, _, err := v.Verify(token, request, now)
	testkit.NoError(t, err)
	second, _, _ := v.Verify(token, request, now)
	return first == second
}

// longScope has an entry for each of n tools, which allows amounts up to limit.
func longScope(n, limit int) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"tool_%d":{"args":{"to":{"one_of":["dana","lee"]},"amount":{"max":%d}}}`, i, limit)
	}
	return `{"tools":{` + strings.Join(entries, ",") + `}}`
}

func TestTasksShareOnlyTheSameScope(t *testing.T) {
	v := NewVerifier(testKeys)
	scopeOf := func(text string) *scope.Scope {
		g := grant()
		g.ID, g.Scope = newID(), parseScope(text)
		verified, _, err := v.Verify(testkit.Must(Mint(testKeys, g)), request, now)
		testkit.NoError(t, err)
		if got := testkit.Must(verified.Blocks[0].Scope.MarshalJSON()); string(got) != text {
			t.Errorf("got %s, want %s", got, text)
		}
		return verified.Blocks[0].Scope
	}
	for _, n := range []int{1, 100} {
		if first := scopeOf(longScope(n, 1)); scopeOf(longScope(n, 2)) == first || scopeOf(longScope(n, 1)) != first {
			t.Errorf("with %d tools, a scope was shared wrongly or not at all", n)
		}
	}
}

func TestALargeTaskIsRemembered(t *testing.T) {
	if !remembered(t, NewVerifier(testKeys), withBlocks(testkit.Must(Mint(testKeys, grant())), `{"scope":`+longScope(2000, 1)+`}`)) {
		t.Error("not memoized")
	}
}

func TestMemosAreBounded(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	root := testkit.Must(Mint(testKeys, grant()))
	for _, tools := range []int{1, 30} {
		const room = 256 << 10
		v, before := newVerifier(testKeys, room), live()
		for i := range 1000 / tools * 2 {
			if !remembered(t, v, withBlocks(root, `{"scope":`+longScope(tools, i)+`}`)) {
				t.Fatal("not memoized")
			}
		}
		if held := live() - before; held > 4*room {
			t.Errorf("with %d tools, two memos of room %d hold %d bytes", tools, room, held)
		}
		runtime.KeepAlive(v)
	}
}

func TestPatternsCannotFillMemory(t *testing.T) {
	root := testkit.Must(Mint(testKeys, grant()))
	block := func(patterns int) string {
		rules := strings.Repeat(`{"pattern":"^\\pL{900}$"},`, patterns)
		return `{"scope":{"tools":{},"args":{"a":{"any_of":[` + rules + `{"any":true}]}}}}`
	}
	if remembered(t, newVerifier(testKeys, 256<<10), withBlocks(root, block(1))) {
		t.Error("a short token with a huge pattern must not fit the memo")
	}
	_, err := verify(withBlocks(root, block(1000)))
	wantInvalid(t, err, "the scope's patterns compile to more than")
	_, err = verify(withBlocks(root, slices.Repeat([]string{block(1)}, 60)...))
	wantInvalid(t, err, "the token's patterns compile to more than")
}

var blockTexts = []string{`{}`, `{"agent":"a"}`, `{"agent":"b","scope":{"tools":{}}}`, `{"expires":1798891320}`, `{"scope":{"allow":["READ"],"deny":["x*"]}}`}

// mutate changes, inserts, cuts or repeats a run of bytes.
func mutate(t *rapid.T, data []byte) []byte {
	data = slices.Clone(data)
	from := rapid.IntRange(0, len(data)-1).Draw(t, "from")
	if rapid.Bool().Draw(t, "from the end") {
		from = len(data) - 1 - from
	}
	to := rapid.IntRange(from+1, len(data)).Draw(t, "to")
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		data[from] ^= rapid.ByteMin(1).Draw(t, "bits")
		return data
	case 1:
		return slices.Insert(data, from, rapid.SliceOfN(rapid.Byte(), 1, 4).Draw(t, "bytes")...)
	case 2:
		return slices.Delete(data, from, to)
	}
	return slices.Insert(data, to, slices.Clone(data[from:to])...)
}

func TestNoChangeGivesMoreAuthority(t *testing.T) {
	root := testkit.Must(Mint(testKeys, grant()))
	v := NewVerifier(testKeys) // shared, so that the memo is put to the test too
	testkit.Check(t, func(t *rapid.T) {
		blocks := rapid.SliceOfN(rapid.SampledFrom(blockTexts), 1, 4).Draw(t, "blocks")
		token := withBlocks(root, blocks...)
		held, _, err := v.Verify(token, request, now)
		if testkit.NoError(t, err); !remembered(t, v, token) {
			t.Fatal("not memoized")
		}
		signed := testkit.Must(sign(token, request, now, "0123456789abcdef"))

		// Blocks dropped or reordered, under the signature that the holder has.
		others := rapid.Permutation(blocks).Draw(t, "order")[:rapid.IntRange(0, len(blocks)).Draw(t, "kept")]
		spliced := bytesOf(withBlocks(root, others...))
		copy(spliced[len(spliced)-32:], held.macaroon.Signature())

		candidates := []string{tokenOf(spliced)}
		for range 10 {
			candidates = append(candidates, tokenOf(mutate(t, bytesOf(token))), tokenOf(mutate(t, bytesOf(asJSON(token)))),
				string(mutate(t, []byte(token))), string(mutate(t, []byte(signed))))
		}
		for _, changed := range candidates {
			if got, _, err := v.Verify(changed, request, now); err == nil && !extends(got, held) {
				t.Fatalf("%q verifies as %s", changed, testkit.Must(json.Marshal(got)))
			}
		}
	})
}

func TestEveryBitIsCovered(t *testing.T) {
	data := bytesOf(withBlocks(testkit.Must(Mint(testKeys, grant())), blockTexts...))
	for bit := range 8 * len(data) {
		changed := slices.Clone(data)
		changed[bit/8] ^= 1 << (bit % 8)
		if _, err := verify(tokenOf(changed)); !errors.Is(err, ErrInvalid) {
			t.Fatalf("bit %d: %v", bit, err)
		}
	}
}

func FuzzVerify(f *testing.F) {
	token := withBlocks(testkit.Must(Mint(testKeys, grant())), blockTexts...)
	held := testkit.Must(verify(token))
	f.Add([]byte(token))
	f.Add(bytesOf(token))
	f.Add(bytesOf(asJSON(token)))
	f.Add([]byte(testkit.Must(sign(token, request, now, "0123456789abcdef"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, presented := range []string{string(data), tokenOf(data)} {
			_, inspectErr := Inspect(presented)
			if got, err := verify(presented); err == nil && (inspectErr != nil || !extends(got, held)) {
				t.Fatalf("%q verifies", presented)
			}
		}
	})
}

// A holder can sign any bytes as a block.
func FuzzBlock(f *testing.F) {
	root := testkit.Must(Mint(testKeys, grant()))
	held := testkit.Must(verify(root))
	for _, block := range blockTexts {
		f.Add(block)
	}
	f.Fuzz(func(t *testing.T, block string) {
		got, err := verify(withBlocks(root, block))
		if err != nil {
			return
		}
		if s := got.Blocks[1].Scope; !extends(got, held) || got.Expires().After(held.Expires()) || s != nil && s.Audit() {
			t.Fatalf("%q widens the task", block)
		}
	})
}

func BenchmarkVerifyAndJudge(b *testing.B) {
	r := Request{"tools/call", "send_money", []byte(`{"to":"dana","amount":25}`)}
	call := &scope.Call{Name: r.Name, Action: "send", Category: "SEND", Args: testkit.Must(rawjson.Parse(r.Arguments))}
	g := grant()
	g.Scope = parseScope(`{"allow":["READ"],"tools":{"send_money":{"args":{"to":{"one_of":["dana","lee"]},"amount":{"max":100}}}}}`)
	token := withBlocks(testkit.Must(Mint(testKeys, g)),
		`{"agent":"billing","scope":{"tools":{"send_money":{"args":{"to":"dana","amount":{"max":50}}}}}}`,
		`{"agent":"verifier","scope":{"tools":{"send_money":{"open":true}}}}`,
		`{"agent":"sender","expires":"2027-01-02T12:30:00Z"}`)
	for _, c := range []struct {
		name, presented string
		memo            int
	}{
		{"four blocks, no memo", token, 0},
		{"memoized", token, memoRoom},
		{"signed call, memoized", testkit.Must(Sign(token, r, now)), memoRoom},
	} {
		b.Run(c.name, func(b *testing.B) {
			v := newVerifier(testKeys, c.memo)
			b.ReportAllocs()
			for b.Loop() {
				task, _, err := v.Verify(c.presented, r, now)
				testkit.NoError(b, err)
				for _, block := range task.Blocks[:3] {
					if verdict, err := block.Scope.Check(call, nil); err != nil || verdict.Refusal != nil {
						b.Fatal(verdict.Refusal, err)
					}
				}
			}
		})
	}
}
