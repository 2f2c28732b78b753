package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestApplyChangesNothingElse(t *testing.T) {
	add, set := source.Edit{At: "/u", Member: "b:\n  x: 1 # new\n"}, source.Edit{At: "/u/a", Member: `pin: "new one"`}
	for name, c := range map[string]struct {
		edit      source.Edit
		text, out string
	}{
		"before the next key's comment": {add, "u:\n    a: 1\n      # a's\n\n# z's\nz: 2\n", "u:\n    a: 1\n      # a's\n    b:\n      x: 1 # new\n\n# z's\nz: 2\n"},
		"after a list at its key":       {add, "u:\n  a:\n  - 1\nz: 2", "u:\n  a:\n  - 1\n  b:\n    x: 1 # new\nz: 2"},
		"a mark, CRLF, no last newline": {add, "\ufeffu:\r\n  a: 1", "\ufeffu:\r\n  a: 1\r\n  b:\r\n    x: 1 # new\r\n"},
		"an empty key":                  {add, "u: # none\nz: 2\n", "u: # none\n  b:\n    x: 1 # new\nz: 2\n"},
		"a missing key":                 {add, "---\nz: |\n  text\n...\n", "---\nz: |\n  text\nu:\n  b:\n    x: 1 # new\n...\n"},
		"braces":                        {add, "u: {}\n", "u: {\"b\": {\"x\":1}}\n"},
		"JSON":                          {add, `{"z": 2}`, `{"u": {"b":{"x":1}}, "z": 2}`},
		"quotes stay":                   {set, "u: {é: old, a: {n: 'old', pin: 'old'}} # old\n", "u: {é: old, a: {n: 'old', pin: 'new one'}} # old\n"},
		"a plain value":                 {set, "u:\n  a:\n    pin:   old  # kept\n", "u:\n  a:\n    pin:   new one  # kept\n"},
		"UTF-16":                        {source.Edit{Member: "a: c"}, "\xff\xfea\x00:\x00 \x00b\x00", "\xff\xfea\x00:\x00 \x00c\x00"},
		"an alias would change too":     {set, "u:\n  a: &d {pin: old}\n  b: *d\n", ""},
		"through an alias":              {set, "u:\n  b: &d {pin: old}\n  a: *d\n", ""},
	} {
		if out, err := source.Apply("f.yaml", []byte(c.text), c.edit); string(out) != c.out || (err == nil) != (c.out != "") {
			t.Errorf("%s: got %q, %v; want %q", name, out, err, c.out)
		}
	}
}

func TestAnyTextSurvivesAsKeyAndValue(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(0, 60, -1), rapid.StringMatching(`[a-z0-9*&!:#<~ .@/\\\-\n"']{0,5}`), rapid.SampledFrom([]string{"<<", "null", "a\u3164", "True", "1e3"})).Draw(t, "text")
		file, err := source.Read("f", []byte(source.Scalar(text)+": ["+source.Scalar(text)+"]"))
		testkit.NoError(t, err)
		if want := (rawjson.Object{{Name: text, Value: rawjson.Array(rawjson.Quote(text))}}).JSON(); string(file.JSON) != string(want) {
			t.Fatalf("got %s, want %s", file.JSON, want)
		}
	})
}

func TestSaveLosesNothing(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "new", "f"), filepath.Join(t.TempDir(), "link")
	testkit.NoError(t, source.Save(path, nil, []byte("one")))
	if source.Save(path, nil, []byte("x")) == nil || source.Save(path, []byte("other"), []byte("x")) == nil {
		t.Error("a file that had changed was overwritten")
	}
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}
	err := source.Save(link, []byte("one"), []byte("two"))
	if text, _ := os.ReadFile(path); err != nil || string(text) != "two" {
		t.Errorf("through a link: %q, %v", text, err)
	}
}

func FuzzApply(f *testing.F) {
	for _, seed := range []string{"u:\n  a: {pin: x}\n", `{"u": {}}`, "u:\r  a:\r", "? u\n: a: 1\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, err := source.Apply("f", []byte(text), source.Edit{At: "/u/a", Member: "pin: new"})
		if err != nil {
			return
		}
		if file, err := source.Read("f", out); err != nil || !strings.Contains(string(file.Sub("/u/a/pin").JSON), "new") {
			t.Fatalf("%q became %q: %v", text, out, err)
		}
	})
}
