package source

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func read(t *testing.T, text string) *File {
	t.Helper()
	f, err := Read("a.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return f
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v\nwant one with %q", err, part)
		}
	}
}

func TestRead(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: é\r\n")
	for text, want := range map[string]string{
		`[1042, "1042", '1', !!str 7]`:                   `[1042,"1042","1","7"]`,
		`[0123, 0x1F, 1_000, +49, 1:30, 2027-01-02, .5]`: `["0123","0x1F","1_000","+49","1:30","2027-01-02",".5"]`,
		`[a, 1e3, 1.10, -0, 12345678901234567890123]`:    `["a",1e3,1.10,-0,12345678901234567890123]`,
		`[no, on, off, y, True, FALSE, ~, .inf]`:         `["no","on","off","y",true,false,null,".inf"]`,
		"\ufeffa: 1\r\nb: |\r\n  x\r\n  y\r\nc: d # e":   `{"a":1,"b":"x\ny\n","c":"d"}`,
		utf16:                           `{"a":"é"}`,
		"---\na:\n1: x\nnull: y\n---\n": `{"a":null,"1":"x","null":"y"}`,
		"\t{\n\t\"a\":\t[1.0, \"\\ud83d\\ude00\\/\", null, true]\n}":      `{"a":[1.0,"😀/",null,true]}`,
		"a: &a {x: 1, y: 2}\nb: {<<: [*a, {x: 0, z: 4}], y: 3}\n'<<': *a": `{"a":{"x":1,"y":2},"b":{"y":3,"x":1,"z":4},"<<":{"x":1,"y":2}}`,
		"a: [read_*, x*y,]\nb: {u: https://h/p?q=1, c: crm://c/*}":        `{"a":["read_*","x*y"],"b":{"u":"https://h/p?q=1","c":"crm://c/*"}}`,
	} {
		if got := read(t, text).JSON; string(got) != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, want := range map[string]string{
		"":                             "a.yaml: the file is empty",
		"deny: [a,\u00a0b]":            "a.yaml:1: a name or value has the invisible character U+00A0",
		"a:\n\u00a0\u00a0b: 1":         "a.yaml:2: a name or value has the invisible",
		"a:\u00a01\nb: 2":              "line 1 has a no-break space",
		"deny: {a:\u00a01}":            "a no-break space follows",
		"deny: [“delete_*”]":           "curly quotes",
		"```yaml\na: 1\n```":           "Markdown fence",
		"// note\n{\"a\":1}":           "a comment starts with #",
		"# only this\n":                "a.yaml: the file is empty",
		"deny: [a]\nx: 1\ndeny: []":    `a.yaml:3: the key "deny" is repeated; it is also on line 1`,
		"1: a\n'1': b":                 "a.yaml:2: the key",
		"{\"a\": 1,\n \"a\": 2}":       "a.yaml:2: the key",
		"a: 1\n---\nb: 2":              "a.yaml:2: a second document",
		"a: 1\nb: !secret x":           "a.yaml:2: tags",
		"a: 1\nb: !!binary aGk=":       "a.yaml:2: tags",
		"a: 1\ntools: [*]":             "a.yaml:2: an unquoted *",
		"a: 1\ntools: [*_file]":        "a.yaml:2: an unquoted *",
		"a:\n  *: [READ]":              "a.yaml:2: an unquoted *",
		"a: 1\nb: **/.env":             "a.yaml:2: an unquoted *",
		"a: 1\nb: [x, ${HOME}/y]":      "quote a value that holds a variable",
		"a:\n  b: [1]\n   c: 2":        "a.yaml:3: did not find expected key (while parsing a block mapping that starts on line 2); check",
		"a: 1\n  b: 2":                 "check how this line is indented",
		"a: 1\nb:2\n\n# c\nd: 3":       "a.yaml:2: a key needs a colon and a space",
		"a:\n\tb: 1":                   "indent with spaces",
		`a: "C:\work"`:                 "single quotes",
		"a:\n  b: 1\n  c: 2\n d: 3":    "a.yaml:4:",
		"a: 1\nb: caf\xe9":             "a.yaml:2: this line is not UTF-8",
		"a: 1\nb: \x01":                "a.yaml:2:",
		"a: 1\n[b]: 2":                 "a.yaml:2: a key must be text",
		"a: {<<: 1}":                   "<< merges mappings",
		"a: {<<: {x: 1}, <<: {}}":      "<< is repeated",
		"a: &a [*a]":                   "a.yaml:1:",
		bomb:                           "aliases expand",
		strings.Repeat(" ", MaxSize+1): "larger than 32 MiB",
		strings.Repeat("[", 300) + strings.Repeat("]", 300):       "nested more than 256",
		strings.Repeat("[", 300) + "a" + strings.Repeat("]", 300): "nested more than 256",
	} {
		_, err := Read("a.yaml", []byte(text))
		wantError(t, err, want)
	}
}

func TestPosition(t *testing.T) {
	for _, text := range []string{
		"x: 1\na/b:\n  c:\n    - 1\n    - 2\n",
		"{\"x\": 1,\r\n\"a/b\":\n{\"c\": [\n1,\n2]}}",
	} {
		f := read(t, text)
		for p, want := range map[jsontext.Pointer]string{
			"": "a.yaml:1", "/a~1b": "a.yaml:2", "/a~1b/c/1": "a.yaml:5", "/a~1b/c/9": "a.yaml:3", "/a~1b/no/such": "a.yaml:2",
		} {
			if got := f.Position(p); got != want {
				t.Errorf("%q in %q: got %s, want %s", p, text, got, want)
			}
		}
		wantError(t, f.Sub("/a~1b").Locate(At("/c", Errorf("/0", "bad"))), "a.yaml:4: a/b.c.0: bad")
	}
}

func TestLocate(t *testing.T) {
	f := read(t, "a: 1\nb: 2\nc: 3")
	cause := errors.New("cause")
	err := f.Locate(errors.Join(fmt.Errorf("in c: %w", Errorf("/c", "z")), Error{"/b", cause}, Errorf("/a", "x")))
	err = f.Locate(err)
	if want := "a.yaml:3: in c: c: z\na.yaml:1: a: x\na.yaml:2: b: cause"; err.Error() != want || !errors.Is(err, cause) {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
	if f.Locate(nil) != nil || At("/a", nil) != nil {
		t.Error("no fault became an error")
	}
}

type picky struct{}

func (*picky) UnmarshalJSON([]byte) error { return Errorf("/inner", "not this") }

type embedded struct {
	Deny []string `json:"deny"`
}

type sample struct {
	embedded
	Env   map[string]string `json:"env"`
	Count int               `json:"count"`
	On    bool              `json:"on"`
	TTL   time.Duration     `json:"ttl"`
	Size  Size              `json:"size"`
	Raw   jsontext.Value    `json:"raw"`
	Picky *picky            `json:"picky"`
}

func TestDecode(t *testing.T) {
	var got sample
	err := read(t, "deny: []\nenv: {A: 1.10, B: True, C: 007}\ncount: '8'\non: Yes\nttl: 1d12h\nsize: 16MiB\nraw: null").Decode(&got)
	want := sample{
		embedded{[]string{}}, map[string]string{"A": "1.10", "B": "True", "C": "007"},
		8, true, 36 * time.Hour, 16 << 20, jsontext.Value("null"), nil,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestDecodeReportsEveryFault(t *testing.T) {
	err := read(t, "denny: [a]\ndeny:\ncount: s3cret\nttl: 30\nsize: 1XB\npicky:\nzzz: 1\nenv: [a]\nraw:").Decode(new(sample))
	wantError(t, err, `a.yaml:1: denny: unknown key "denny" (did you mean "deny"?)`, "a.yaml:2: deny: no value",
		"a.yaml:3: count: expected a whole number", "a.yaml:4: ttl: expected a duration", "a.yaml:5: size: expected a size",
		"a.yaml:6: picky: no value", "a.yaml:7: zzz: unknown key \"zzz\"; the keys here are count, deny,",
		"a.yaml:8: env: expected a mapping", "a.yaml:9: raw: no value")
	if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a value is quoted: %v", err)
	}
	wantError(t, read(t, "picky:\n  x: 1\n  inner: 2").Decode(new(sample)), "a.yaml:3: picky.inner: not this")
	wantError(t, read(t, "picky: null").Decode(new(sample)), "no value")
	wantError(t, read(t, "deny: a, b").Decode(new(sample)), "expected a list")
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{"30s": 30 * time.Second, "7d": 168 * time.Hour, "0.5D": 12 * time.Hour, "0": 0} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "d", "-1h", "1d-1h", "1h2d", "999999d", "106751d24h"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
	for text, want := range map[string]Size{"4096": 4096, "1.5 KiB": 1536, "2mb": 2e6} {
		if got, err := parseSize(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "MiB", "-1", "1M", "NaN", "1e99"} {
		if got, err := parseSize(text); err == nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"deny", "max_risk", "READ", "b", "send", "env"}
	for name, want := range map[string]string{"denny": "deny", "dney": "deny", "maxRisk": "max_risk", "read": "READ", "RAED": "READ", "a": "", "upstreams": "", "sand": "send", "held": "", "enum": ""} {
		if want != "" {
			want = fmt.Sprintf(" (did you mean %q?)", want)
		}
		if got := Suggest(name, known); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestJSONAndYAMLAgree(t *testing.T) {
	word := rapid.StringMatching(`[ -~é]{0,12}`)
	testkit.Check(t, func(t *rapid.T) {
		data, err := json.Marshal(rapid.MapOf(word, rapid.SliceOf(word)).Draw(t, "document"), json.Deterministic(true))
		testkit.NoError(t, err)
		for _, prefix := range []string{"", "# a comment makes it YAML\n"} {
			if f, err := Read("a", append([]byte(prefix), data...)); err != nil || string(f.JSON) != string(data) {
				t.Fatalf("%s%s: got %v, %v", prefix, data, f, err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1, '2']}\nc: {<<: *a}", `{"ttl": "1d", "size": 1}`, "deny:\n- |\n  x\ncount: 1e3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Read("a", data)
		if err != nil {
			return
		}
		again, err := Read("a", file.JSON)
		if err != nil || string(again.JSON) != string(file.JSON) {
			t.Fatalf("%s reads back as %v, %v", file.JSON, again, err)
		}
		if err := file.Decode(new(sample)); err != nil && !strings.HasPrefix(err.Error(), "a:") {
			t.Fatalf("no position: %v", err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, keys := range []int{10, 10_000, 100_000} {
		var data []byte
		for i := range keys {
			data = fmt.Appendf(data, "user%d: [reader, editor]\n", i)
		}
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			for b.Loop() {
				f, err := Read("a", data)
				if err != nil || f.Decode(new(map[string][]string)) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1d12h", "0.5D", "106751d23h", "1.5 KiB", "1e9gb", "-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil {
			if again, err := ParseDuration(d.String()); d < 0 || err != nil || again != d {
				t.Errorf("%q is %v, which reads as %v, %v", text, d, again, err)
			}
		}
		if size, err := parseSize(text); err == nil && size < 0 {
			t.Errorf("%q is %d", text, size)
		}
	})
}
