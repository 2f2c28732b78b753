package memo

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestBoundedAndNeverWrong(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		m, last := Memo[int, int]{Room: 10, Size: func(v int) int { return v }}, map[int]int{}
		key := rapid.IntRange(0, 20)
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				k, v := key.Draw(t, "key"), rapid.IntRange(1, m.Room).Draw(t, "value")
				m.Put(k, v)
				last[k] = v
				if got, _ := m.Get(k); got != v {
					t.Fatalf("put %d, got %d", v, got)
				}
			},
			"get": func(t *rapid.T) {
				k := key.Draw(t, "key")
				if got, ok := m.Get(k); ok && got != last[k] {
					t.Fatalf("put %d, got %d", last[k], got)
				}
			},
			"": func(t *rapid.T) {
				held := 0
				for _, generation := range []map[int]int{m.young, m.old} {
					for _, v := range generation {
						held += v
					}
				}
				if held > 2*m.Room {
					t.Fatalf("it holds %d", held)
				}
			},
		})
	})
}

func TestKeepsWhatIsUsed(t *testing.T) {
	m := Memo[int, bool]{Room: 3}
	m.Put(-1, true)
	for i := range 100 {
		m.Put(i, true)
		if _, ok := m.Get(-1); !ok {
			t.Fatal("lost an entry in use")
		}
	}
	if _, ok := m.Get(0); ok {
		t.Error("kept an entry that was not in use")
	}
}

func TestRefusesWhatWouldFillIt(t *testing.T) {
	m := Memo[string, int]{Room: 10, Size: func(v int) int { return v }}
	m.Put("huge", 11)
	if _, ok := m.Get("huge"); ok {
		t.Error("kept more than it has room for")
	}
}

func TestDoorkeeperAdmitsOnlyWhatComesAgain(t *testing.T) {
	var door Doorkeeper
	for i := range 10_000 {
		digest := sha256.Sum256(fmt.Append(nil, i))
		if door.SeenLately(digest) || !door.SeenLately(digest) {
			t.Fatalf("digest %d was taken for an old one, or not known again", i)
		}
	}
}
