package wire

import (
	"errors"
	"net/http"
	"testing"

	"golang.org/x/net/http/httpguts"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

const markedSchema = `{"properties":{"region":{"x-mcp-header":"region"},"bad":{"x-mcp-header":"a b"},"any":true,
	"page":{"properties":{"size":{"x-mcp-header":"Size"},"all":{"x-mcp-header":"All"}}}}}`

func callWith(t rapid.TB, name, arguments string) *Message {
	m, err := Parse([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":` + string(rawjson.Quote(name)) +
		`,"arguments":` + arguments + `,"_meta":{"` + MetaProtocolVersion + `":"` + Latest + `"}}}`))
	testkit.NoError(t, err)
	return m
}

func checkAll(h http.Header, m *Message) error {
	return errors.Join(CheckHeaders(h, m), CheckParamHeaders(h, m, ParamHeadersOf([]byte(markedSchema))))
}

func TestHeadersMirrorAnyText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{" a", "a\t", "=?base64?YQ==?=", "=?base64?=", "a\r\nb: c"}))
	testkit.Check(t, func(t *rapid.T) {
		name, region := text.Draw(t, "name"), text.Draw(t, "region")
		arguments := `{"region":` + string(rawjson.Quote(region)) + `}`
		h := http.Header{}
		SetHeaders(h, callWith(t, name, arguments), Latest, ParamHeadersOf([]byte(markedSchema)))
		for _, values := range h {
			if !httpguts.ValidHeaderFieldValue(values[0]) {
				t.Fatalf("%q cannot be sent", values[0])
			}
		}
		testkit.NoError(t, checkAll(h, callWith(t, name, arguments)))
		if checkAll(h, callWith(t, name+"x", arguments)) == nil || checkAll(h, callWith(t, name, `{}`)) == nil {
			t.Fatal("the headers fit another call")
		}
	})
}

func TestHeadersThatDifferAreRefused(t *testing.T) {
	m := callWith(t, "a", `{"region":null,"bad":"x","page":{"size":4.2e1,"all":true}}`)
	for _, c := range []struct {
		name   string
		values []string
		passes bool
	}{
		{"Mcp-Param-Size", []string{"42.0"}, true},
		{"Mcp-Param-Unknown", []string{"x"}, true},
		{HeaderName, []string{"=?base64?YQ==?="}, true},
		{HeaderName, []string{"=?base64?YQ?="}, false},
		{HeaderName, []string{"a", "a"}, false},
		{HeaderName, nil, false},
		{HeaderMethod, []string{"Tools/Call"}, false},
		{HeaderVersion, []string{LatestLegacy}, false},
		{"Mcp-Param-Size", []string{"0x15p1"}, false},
		{"Mcp-Param-All", []string{"TRUE"}, false},
		{"Mcp-Param-All", nil, false},
		{"Mcp-Param-Region", []string{""}, false},
	} {
		h := http.Header{}
		SetHeaders(h, m, Latest, ParamHeadersOf([]byte(markedSchema)))
		h[c.name] = c.values
		if err := checkAll(h, m); (err == nil) != c.passes {
			t.Errorf("%s: %q gives %v", c.name, c.values, err)
		}
	}
}
