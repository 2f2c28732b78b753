package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestListKeepsWhatItCan(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		fmt.Fprint(w, response(m, map[string]string{
			``:        `{"tools":[],"nextCursor":"","x-page":1,"Tools":[{"name":"smuggled"}]}`,
			`""`:      `{"tools":[{"name":"a","x-extra":1.50},{"name":"b","name":"c"},{"name":"d","Name":"e"},{"title":"f"},7],"nextCursor":"again"}`,
			`"again"`: `{"tools":[{"name":"a","description":"another"},{"name":"g","_meta":{"dev.ambit/denial":1}}],"nextCursor":"again"}`,
		}[string(m.Params.Get("cursor"))]))
	})
	p := newPool(t, s.config)
	listing := p.caller(t, "a", legacy, `{}`).tools(0)
	var kept []string
	for _, item := range listing.Items {
		kept = append(kept, string(item.Raw))
	}
	equal(t, "items", strings.Join(kept, " "), `{"name":"a","x-extra":1.50} {"name":"g","_meta":{}}`)
	equal(t, "extra", string(listing.Extra.JSON()), `{"x-page":1}`)
	p.logs.await(t, "repeated a cursor")
	has(t, p.logs.await(t, "dropped entries"), "count=5")
}

func TestRefusedListIsNoOutage(t *testing.T) {
	s := newMock(t, legacy, func(w http.ResponseWriter, _ *http.Request, m *wire.Message) {
		_, _ = w.Write(wire.Error(m.ID, wire.CodeInternal, "not today", nil).Append(nil))
	})
	p := newPool(t, s.config)
	_, err := p.caller(t, "a", legacy, `{}`).List(t.Context(), "tools/list", Auth{}, 0)
	has(t, fmt.Sprint(err), "not today")
	equal(t, "state", p.Health().State, StateUp)
}

func pinOf(t rapid.TB, entry []byte) string {
	item, err := newItem(entry, "name")
	testkit.NoError(t, err)
	return item.Pin()
}

func TestPinFollowsMeaningNotSpelling(t *testing.T) {
	tool := object(`{"name":"a","title":"A","description":"é","inputSchema":{"type":"object","maximum":1234567890123456789},"outputSchema":{},"annotations":{}}`)
	pin := pinOf(t, tool.JSON())
	testkit.Check(t, func(t *rapid.T) {
		same := rapid.Permutation(tool).Draw(t, "order").With("icons", []byte("[]")).
			With("description", []byte(`"\u00e9"`)).With("inputSchema", []byte(`{ "maximum": 1234567890123456789, "type": "object" }`))
		if pinOf(t, same.JSON()) != pin {
			t.Fatalf("%s has another pin", same.JSON())
		}
		changed := same.With(rapid.SampledFrom(tool).Draw(t, "member").Name, rawjson.Quote("other"+rapid.String().Draw(t, "text")))
		if pinOf(t, changed.JSON()) == pin {
			t.Fatalf("%s has the same pin", changed.JSON())
		}
	})
	if pinOf(t, tool.With("inputSchema", []byte(`{"type":"object","maximum":1234567890123456788}`)).JSON()) == pin {
		t.Error("a last digit does not change the pin")
	}
}
