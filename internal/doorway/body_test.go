package doorway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestOnlyArgumentsLieInMemoryThatIsGivenBack(t *testing.T) {
	const start, end = `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"b","_meta":{"c":{"d":1}},"arguments":`, `,"e":2}}`
	body := Body{Request: httptest.NewRequest(http.MethodPost, "/", strings.NewReader(start+`{"text":"`+strings.Repeat("x", 20_000)+`"}`+end)), Limit: 1 << 20, Lends: true}
	testkit.NoError(t, body.Read())
	clear(body.lent)
	m := body.Messages[0]
	if m.Params.Get("arguments")[0] != 0 {
		t.Error("the arguments were copied")
	}
	m.Params = m.Params.With("arguments", []byte("{}"))
	if got := string(m.Append(nil)); got != start+"{}"+end || string(m.Meta().Object("c").Get("d")) != "1" {
		t.Errorf("the rest became %q", got)
	}
	if testing.AllocsPerRun(1, func() { m.Meta() }) > 0 {
		t.Error("the copy of _meta is parsed on each use")
	}
}

func TestNothingIsLentThatHoldsMoreThanArguments(t *testing.T) {
	long := `{"text":"` + strings.Repeat("x", 20_000) + `"}`
	for _, rest := range []string{`"params":{"arguments":` + long + `},"extra":1`, `"params":{"other":` + long + `}`, `"params":{"arguments":{},"_meta":` + long + `}`} {
		body := Body{Request: httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"a",`+rest+`}`)), Limit: 1 << 20, Lends: true}
		if testkit.NoError(t, body.Read()); body.Messages[0].Err != nil || body.lent != nil {
			t.Errorf("%.40s: lent %d bytes (%v)", rest, len(body.lent), body.Messages[0].Err)
		}
	}
}
