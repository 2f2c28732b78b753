package rawjson_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestValuesSurviveUntouched(t *testing.T) {
	o, err := rawjson.Parse([]byte(` {"a" : {"n":1234567890123456789.10,"o":{"p":{"q":"\u00e9"}}}, "{":[1, 2]} `))
	testkit.NoError(t, err)
	if got, want := string(o.JSON()), `{"a":{"n":1234567890123456789.10,"o":{"p":{"q":"\u00e9"}}},"{":[1, 2]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, _ := o.Object("a").Object("o").Object("p").Text("q"); got != "é" {
		t.Errorf("nested text is %q", got)
	}
	edited := o.Without("{").WithObject("a", o.Object("a").Without("o")).With("b", rawjson.Quote(`"`))
	if got, want := string(edited.JSON()), `{"a":{"n":1234567890123456789.10},"b":"\""}`; got != want || len(o) != 2 {
		t.Errorf("got %s, want %s and the original unchanged", got, want)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		``, `[]`, `null`, `{"a":1}{}`, `{"a":1} x`, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`,
		`{"a":[{"b":1,"b":2}]}`, `{"a":"\ud800"}`, "{\"a\":\"\xff\"}", `{"a":{"b":1}`, `{"a":1,}`,
	} {
		if _, err := rawjson.Parse([]byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
	if _, err := rawjson.ParseLoose([]byte(`{"a":"\ud800"}`)); err != nil {
		t.Errorf("ParseLoose refused half a character: %v", err)
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(depth int) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}")
	}
	if _, err := rawjson.Parse(nested(rawjson.MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := rawjson.Parse([]byte(`{"a":["\\","` + strings.Repeat(`[\"`, 2*rawjson.MaxDepth) + `"]}`)); err != nil {
		t.Errorf("brackets in a string: %v", err)
	}
	if _, err := rawjson.ParseLoose(nested(10_000)); err != nil {
		t.Errorf("a server's reply: %v", err)
	}
	if _, err := rawjson.ParseLoose(nested(10_001)); err == nil {
		t.Error("a server's reply has no limit")
	}
	for _, text := range []string{`""`, `"\\"`, `"\"]"`, `"\\\"]\\\\"`} {
		if _, err := rawjson.Parse([]byte(`{"a":[` + text + `,` + string(nested(rawjson.MaxDepth-1)) + `]}`)); !errors.Is(err, rawjson.ErrTooDeep) {
			t.Errorf("past the limit, after %s: %v", text, err)
		}
	}
}

func TestCheckCase(t *testing.T) {
	for text, refused := range map[string]bool{
		`{"task":1}`: false, `{"other":1,"Other":2}`: false, `{"Task":1}`: true, `{"task":1,"taſK":2}`: true,
	} {
		o, _ := rawjson.Parse([]byte(text))
		if err := o.CheckCase("task"); (err != nil) != refused {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":{"b":{"c":{"d":[1,"x",{}]}}},"e":"\n"}`))
	f.Add([]byte(`[{"a":1}, 2]`))
	f.Add([]byte(`{"a\\\\n":1,"a\\n":2,"a\n":3,"":4,"\u0061":5}`))
	f.Add([]byte(`{"a":{"b":1,"b":2}}`))
	f.Add([]byte(`{"a":1} 2`))
	f.Add([]byte(`{"aaac\\nz":1,"aaac\nz":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again jsontext.Value
		o, err := rawjson.Parse(data)
		if flat, flatErr := rawjson.ParseFlat(nil, data); (err == nil) != (flatErr == nil) || err == nil && !bytes.Equal(flat.JSON(), o.JSON()) {
			t.Fatalf("%q is %s (%v), but read flat %s (%v)", data, o.JSON(), err, flat.JSON(), flatErr)
		}
		if err == nil {
			again = o.JSON()
		} else if elements, err := rawjson.Elements(data); err == nil {
			again = rawjson.Array(elements...)
		} else {
			return
		}
		loose := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
		want, err := jsontext.AppendFormat(nil, data, loose...)
		got, _ := jsontext.AppendFormat(nil, again, loose...)
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%q came back as %q (%v)", data, again, err)
		}
	})
}
