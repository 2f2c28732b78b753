package upstream

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// longEntries differ only at their end, in the name of the last tool.
func longEntries(last string) string {
	return `[{"name":"a","description":"` + strings.Repeat("word ", headSize) + `"},{"name":"` + last + `"}]`
}

func TestListIsSharedOnlyWhileTheBytesAreTheSame(t *testing.T) {
	var last atomic.Value
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		fmt.Fprint(w, response(m, `{"tools":`+longEntries(last.Load().(string))+`}`))
	})
	p := newPool(t, s.config)
	ann, bob := p.caller(t, "ann", legacy, `{}`), p.caller(t, "bob", legacy, `{}`)
	last.Store("b")
	first := ann.tools(0)
	equal(t, "the same listing in another session", bob.tools(0) == first, true)
	last.Store("c")
	equal(t, "the last tool after a change", bob.tools(0).Items[1].Name, "c")
}

func recentOf(entries string) *recentLists {
	var recent recentLists
	recent[0].Store(newListing(listKinds[0], []rawjson.Object{object(`{"tools":` + entries + `}`)}, slog.New(slog.DiscardHandler)))
	return &recent
}

func TestRecentEntriesAreNotParsedAgain(t *testing.T) {
	entries := longEntries("b")
	recent := recentOf(entries)
	m, err := recent.parseReply([]byte(`{"id": 1, "result": {"_meta": {"a": []}, "tools": ` + entries + `}}`))
	if err != nil || &m.Result.Get("tools")[0] != &recent[0].Load().pages[0].Get("tools")[0] {
		t.Errorf("the reply has entries of its own (%v)", err)
	}
}

func FuzzRecentListChangesNoReply(f *testing.F) {
	entries := longEntries("b")
	recent := recentOf(entries)
	for _, around := range [][2]string{
		{`{"id":1,"result":{"tools":`, `,"nextCursor":"x"}}`},
		{`{"id":1,"result":{"tools":`, `,"tools":[]}}`},
		{`{"id":1,"result":{"_meta":{"tools":`, `},"tools":[]}}`},
		{`{"id":1,"result":{"a":"\"tools"`, `,"tools":[]}}`},
		{`{"id":1,"error":{"code":1},"result":{"tools":`, `}}`},
		{`{"method":"m","params":{"tools":`, `}}`},
		{`{"id":1,"result":{"tools":`, `]}}`},
	} {
		f.Add(around[0], around[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		data := []byte(before + entries + after)
		got, gotErr := recent.parseReply(data)
		want, wantErr := wire.ParseReply(data)
		equal(t, "failure", gotErr != nil, wantErr != nil)
		equal(t, "message", string(got.Append(nil)), string(want.Append(nil)))
		if known := recent.recognize(data); known != nil {
			clear(data)
			equal(t, "bytes of the old body", bytes.Count(known.Append(nil), []byte{0}), 0)
		}
	})
}

func TestFoldAgreesWithEqualFold(t *testing.T) {
	names := rapid.StringOfN(rapid.RuneFrom([]rune("kKKsSſσςΣiIİı_")), 1, 2, -1)
	testkit.Check(t, func(t *rapid.T) {
		a, b := names.Draw(t, "a"), names.Draw(t, "b")
		if same := fold(a) == fold(b); same != strings.EqualFold(a, b) {
			t.Fatalf("%q and %q fold alike: %v", a, b, same)
		}
	})
}
