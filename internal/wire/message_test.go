package wire

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestParseRefusesWhatCouldBeReadTwoWays(t *testing.T) {
	for _, c := range []struct {
		text, id string
		syntax   bool
	}{
		{`{"jsonrpc":"2.0","id":1,"method":"a","Method":"b"}`, "1", false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","paramſ":{}}`, "1", false},
		{`{"jsonrpc":"2.0","id":"x","method":"a","params":{"a":1,"a":2}}`, `"x"`, false},
		{`{"jsonrpc":"2.0","method":"a","params":{"a":"` + "\xff" + `"},"id":2}`, "2", false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":[]}`, "1", false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","result":{}}`, "1", false},
		{`{"jsonrpc":"2.0","id":1,"result":{},"error":{}}`, "1", false},
		{`{"jsonrpc":"2.0","id":1,"method":7}`, "1", false},
		{`{"jsonrpc":"2.0","id":1}`, "1", false},
		{`{"id":1,"method":"a"}`, "1", false},
		{`{"jsonrpc":"2.0","id":1.5,"method":"a"}`, "", false},
		{`{"jsonrpc":"2.0","id":null,"method":"a"}`, "", false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}}`, "1", false},
		{`"text"`, "", false},
		{`{"jsonrpc":"2.0","id":1,"method":"a"} junk`, "1", true},
		{`{"jsonrpc":"2.0","id":12`, "", true},
		{``, "", true},
	} {
		m, err := Parse([]byte(c.text))
		if err == nil || string(m.ID) != c.id || errors.Is(err, ErrSyntax) != c.syntax {
			t.Errorf("Parse(%.80s) = id %s, %v", c.text, m.ID, err)
		}
	}
}

func TestMessagesAreRelayedAsTheyCame(t *testing.T) {
	for _, text := range []string{
		`{"jsonrpc":"2.0","id":12345678901234567890,"method":"a","params":{"n":1.10,"s":"\u00e9"},"x-extra":[1]}`,
		`{"jsonrpc":"2.0","method":"a"}`,
		`{"jsonrpc":"2.0","id":"a","result":{}}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`,
	} {
		for _, parse := range []func([]byte) (*Message, error){Parse, ParseReply} {
			if m, err := parse([]byte(text)); err != nil || string(m.Append(nil)) != text {
				t.Errorf("%s became %s, %v", text, m.Append(nil), err)
			}
		}
	}
}

func TestPiecesMakeTheSameMessage(t *testing.T) {
	long := strings.Repeat("x", spareStep)
	for _, text := range []string{
		`{"jsonrpc":"2.0","id":"\u0000","result":{"a\u0000":1,"content":[{"text":"` + long + `"}],"z":2},"extra":3}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":"` + long + `"},"z":1}}`,
		`{"jsonrpc":"2.0","id":1,"result":{},"extra":"` + long + `"}`,
		`{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","id":1,"error":{"code":1}}`,
	} {
		m, err := ParseReply([]byte(text))
		if got := slices.Concat(m.Pieces([]byte("\x00"))); err != nil || string(got) != "\x00"+text {
			t.Errorf("%.99s came back as %.99s (%v)", text, got, err)
		}
	}
}

func TestPiecesAreOnOneLine(t *testing.T) {
	for _, part := range []string{`"method":"tools/call","params"`, `"result"`} {
		for _, lineEnd := range []string{"\n", "\r"} {
			m, err := ParseReply([]byte(`{"id":1,` + part + `:{"a":["` + strings.Repeat("x", spareStep) + `",` + lineEnd + `{"id":2}]}}`))
			if text := string(slices.Concat(m.Pieces(nil))); err != nil || strings.Contains(text, lineEnd) {
				t.Errorf("%s kept a %q (%v)", part, lineEnd, err)
			}
		}
	}
}

func TestParseReplyTakesWhatClientsTake(t *testing.T) {
	for text, want := range map[string]string{
		byteOrderMark + `{"id":1,"result":null}`:               `"result":{}`,
		`{"id":1,"result":{"a":1},"error":null}`:               `"result":{"a":1}`,
		`{"id":1,"result":{"a":1,"b":{"c":1,"c":2},"a":2}}`:    `"result":{"a":2,"b":{"c":1,"c":2}}`,
		`{"id":1,"result":{"a":"` + "\xc3" + `"},"METHOD":""}`: `"result":{"a":"` + "\xc3" + `"}`,
	} {
		if m, err := ParseReply([]byte(text)); err != nil || string(m.Append(nil)) != `{"jsonrpc":"2.0","id":1,`+want+`}` {
			t.Errorf("%s became %s, %v", text, m.Append(nil), err)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\",\"params\":{\"a\":[\r\n1\n]},\"x\":{\n}}"))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","result":{"a":1,"a":2}}`))
	f.Add([]byte(`{"error":{"code":1},"jsonrpc":"2.0","id":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func([]byte) (*Message, error){Parse, ParseReply} {
			m, err := parse(data)
			if err != nil {
				if refusal := Error(m.ID, CodeParse, err.Error(), nil).Append(nil); !wellFormed(refusal) {
					t.Fatalf("the refusal is no JSON: %s", refusal)
				}
				continue
			}
			line := m.Append(nil)
			again, err := parse(line)
			if bytes.ContainsAny(line, "\r\n") || err != nil || again.Method != m.Method || !bytes.Equal(again.ID, m.ID) {
				t.Fatalf("%q became %q: %v", data, line, err)
			}
		}
	})
}
