package learn

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/recordtest"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

var (
	someName = rapid.SampledFrom([]string{
		"to", "To", "body", "amount", "limit", "id", "url", "path", "location", "command", "password", "<<", "a: b\n#", "", "true", "é'\"",
	})
	someText = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "DE11", "DE22", "a@x.test", "*@x.test", "A@[1.2.3.4]", "https://example.com/", "https://example.com/a/../b", "http://example.com/a?b=*",
		"www.example.com", "x://y", "see example.com/a, other[.]com and javascript:x", "2020-01-02", "2020-01-02 10:00", "a/b.txt", "../a", "~/a", "/a/{b}",
		"Main Street (rear)", "one two three four five six seven eight", "null", "1e3", "# a\nallow: [\"*\"]", "\u202e\u0085\uFEFF", `a\b`, "[redacted]",
		"run --token hunter22", strings.Repeat("long ", 1000),
	}))
	someLiteral = rapid.SampledFrom([]string{"0", "-0", "7", "-1.50", "0.1", "1E3", "1e-7", "12345678901234567890123", "1e999", "true", "null"})
)

func someValue(depth int) *rapid.Generator[jsontext.Value] {
	return rapid.Custom(func(t *rapid.T) jsontext.Value {
		switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
		case kind == 3:
			return jsontext.Value(someLiteral.Draw(t, "literal"))
		case kind == 4 && depth > 0:
			return rawjson.Array(rapid.SliceOfN(someValue(depth-1), 0, 3).Draw(t, "list")...)
		case kind == 5 && depth > 0:
			return someObject(t, depth-1)
		}
		return rawjson.Quote(someText.Draw(t, "text"))
	})
}

func someObject(t *rapid.T, depth int) jsontext.Value {
	var object rawjson.Object
	for _, name := range rapid.SliceOfN(someName, 0, 3).Draw(t, "names") {
		object = object.With(name, someValue(depth).Draw(t, "value"))
	}
	return object.JSON()
}

func TestTheRecordedRunsPass(t *testing.T) {
	cfg := recordtest.Config(t, t.TempDir(), testConfig)
	someStep := rapid.Custom(func(t *rapid.T) step {
		tool := rapid.SampledFrom([]string{"find", "vault", "add", "edit", "remove", "pay", "pay", "web", "shell"}).Draw(t, "tool")
		return step{tool: tool, arguments: string(someObject(t, 3)), result: string(someValue(2).Draw(t, "result"))}
	})
	g := recordtest.New(t, cfg)
	testkit.Check(t, func(t *rapid.T) {
		g.Entries, g.Now = nil, g.Now.AddDate(0, 0, 1)
		runs, prompt := rapid.SliceOfN(rapid.SliceOfN(someStep, 1, 6), 1, 3).Draw(t, "runs"), someText.Draw(t, "prompt")
		yaml := learnFrom(t, g, func(l *Learner) { l.Prompt = prompt }, runs...)
		if strings.Contains(yaml, "hunter22") || strings.Contains(yaml, "[cut:") {
			t.Fatalf("it holds a secret or a digest:\n%s", yaml)
		}
		for _, run := range runs {
			caller := g.Task(yaml)
			for _, s := range run {
				got := g.Use(caller, s.tool, s.arguments, s.result)
				unknowable := !g.Entries[len(g.Entries)-1].Exact() || strings.Contains(s.arguments, "1e999")
				if got != "ok" && (got != "approval-required" || !unknowable) {
					t.Fatalf("%s %s got %s under:\n%s", s.tool, s.arguments, got, yaml)
				}
			}
		}
	})
}

func TestATargetLetsNoOtherThrough(t *testing.T) {
	g := recordtest.New(t, recordtest.Config(t, t.TempDir(), testConfig))
	testkit.Check(t, func(t *rapid.T) {
		g.Entries = nil
		name := rapid.SampledFrom([]string{"to", "url", "path", "id"}).Draw(t, "name")
		form := rapid.SampledFrom([]string{"%", "%@x.test", "a@%.test", "https://example.com/%", "https://%.example.com/a", "example.com/%", "dir/%"}).Draw(t, "form")
		special := rapid.SampledFrom([]string{"*", "**", "?", ".", ".*", "[a-z]", "{q,r}", "q|r", `\w`, "%71"}).Draw(t, "special")
		arguments := func(part string) string {
			return string(rule(name, rawjson.Quote(strings.Replace(form, "%", part, 1))).JSON())
		}
		tool := rapid.SampledFrom([]string{"pay", "web"}).Draw(t, "tool")
		yaml := learnFrom(t, g, func(*Learner) {}, []step{{tool: tool, arguments: arguments(special)}})
		if got := g.Use(g.Task(yaml), tool, arguments("q"), ""); got != refused {
			t.Fatalf("%s got %s under:\n%s", arguments("q"), got, yaml)
		}
	})
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"a", "No", "1:30", "a'\\", "\n- x", "<<", "\x7f\u2028", "a-", "e@x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text = strings.ToValidUTF8(text, "?"); len(text) > 100 {
			t.Skip()
		}
		var d document
		d.line(0, source.Scalar(text)+": "+flow(texts([]string{text})), text)
		file, err := source.Read("scope", slices.Concat([]byte("# a\n"), d.Bytes()))
		if err != nil || !exact.Equal(file.JSON, rule(text, texts([]string{text})).JSON()) {
			t.Fatalf("%s reads as something else: %v", d.Bytes(), err)
		}
	})
}
