package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

// memory is a sink of a user's own.
type memory struct {
	record  *Record
	outcome Outcome
}

func (m *memory) Record(r *Record) error           { m.record = r; return nil }
func (m *memory) Finish(_ string, o Outcome) error { m.outcome = o; return nil }

func redacted(t testkit.T, r *Record) *Record {
	var m memory
	testkit.NoError(t, Redacting(&m).Record(r))
	return m.record
}

func TestNoSecretSurvives(t *testing.T) {
	var texts []string
	for text := range testkit.SecretTexts {
		texts = append(texts, text)
	}
	slices.Sort(texts)
	testkit.Check(t, func(t *rapid.T) {
		secret := "Zq8" + rapid.StringMatching(`[A-Za-z0-9]{17,40}`).Draw(t, "secret")
		words := rapid.StringMatching(`([a-z]{1,8}[ \n]){0,3}`)
		text := words.Draw(t, "before") + strings.ReplaceAll(rapid.SampledFrom(texts).Draw(t, "text"), "§", secret) + " " + words.Draw(t, "after")
		value := rapid.SampledFrom([]string{
			string(rawjson.Quote(text)),
			strings.ReplaceAll(string(rawjson.Quote(text)), "Z", `\u005a`),
			`{` + string(rawjson.Quote(text)) + `:1}`,
			`{"pass\u0077ord":["` + secret + `"]}`,
			`{"value":"` + secret + `","name":"API_KEY"}`,
			`["tool","--token","` + secret + `"]`,
		}).Draw(t, "value")
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom([]string{`[1, %s]`, "{\"a\":\n%s}"}), 0, 40).Draw(t, "nesting") {
			value = fmt.Sprintf(wrapper, value)
		}
		r := call(t, text, `{"kept":1.50,"input":`+value+`}`)
		r.Principal, r.Chain, r.Claims, r.Task = text, []string{"a", text}, jsontext.Value(value), "ambit_"+secret
		r.Reason, r.Steps, r.Would = text, []Step{{Subject: text, Detail: text}}, []Would{{Reason: text}}
		before := string(appendRecord(nil, r))

		var m memory
		sink := Redacting(&m)
		testkit.NoError(t, sink.Record(r))
		testkit.NoError(t, sink.Finish(r.ID, Outcome{Detail: text, Result: jsontext.Value(value)}))
		if all := string(appendOutcome(appendRecord(nil, m.record), "", r.Time, &m.outcome)); strings.Contains(all, secret[1:]) {
			t.Fatalf("the secret is in %s", all)
		}
		if !slices.Equal(m.record.Redacted, []string{"input"}) || string(m.record.Arguments.Get("kept")) != "1.50" ||
			!slices.Equal(m.record.Altered, []string{"claims", "chain", "principal", "tool"}) {
			t.Fatalf("%+v", m.record)
		}
		if string(appendRecord(nil, r)) != before {
			t.Fatal("the caller's record was changed")
		}
	})
}

func TestReasonDoesNotQuoteASecretArgument(t *testing.T) {
	r := call(t, "login", `{"password":"hunter two","remember":true}`)
	r.Reason, r.Principal = `"hunter two" is too short`, "auth:alice"
	if got := redacted(t, r); got.Reason != `"[redacted]" is too short` || got.Principal != r.Principal {
		t.Errorf("%+v", got)
	}
}

func TestReasonDoesNotQuoteASecretFromInsideAnArgument(t *testing.T) {
	r := call(t, "Bash", `{"command":"deploy --password hunter22"}`)
	r.Reason = `The word "hunter22" is not allowed.`
	if got, want := redacted(t, r).Reason, `The word "[redacted]" is not allowed.`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRedactionCannotBeForged(t *testing.T) {
	r := call(t, "echo", `{"a":"[redacted]","b":"[cut: 9 bytes, hmac-sha256:00]","redacted":["a"],"token":null}`)
	r.Redacted, r.Altered = []string{"a"}, []string{"tool"}
	if got := redacted(t, r); !got.Exact() {
		t.Errorf("%+v", got)
	}
}

func TestLongValuesAreCut(t *testing.T) {
	long := strings.Repeat("x", maxText+1)
	arguments := fmt.Sprintf(`{"a":%q,"edits":[{"path":"p","text":%q}],"b":%q,"fits":%q}`, long, long, long+"y", long[1:])
	got := redacted(t, call(t, "write", arguments))
	a, _ := got.Arguments.Text("a")
	b, _ := got.Arguments.Text("b")
	if !strings.HasPrefix(a, "[cut: 4097 bytes, ") || a[18:] == b[18:] || !slices.Equal(got.Redacted, []string{"a", "edits", "b"}) ||
		string(got.Arguments.Get("edits")) != fmt.Sprintf(`[{"path":"p","text":%q}]`, a) {
		t.Errorf("%s, of which %v", got.Arguments.JSON(), got.Redacted)
	}
	if again, _ := redacted(t, call(t, "write", arguments)).Arguments.Text("a"); again == a {
		t.Error("the digest does not depend on the key")
	}
}

func TestLongStringKeepsItsFirstWords(t *testing.T) {
	padding, key := strings.Repeat("x", maxText), "ghp_"+strings.Repeat("a1B2", 9)
	for sent, want := range map[string]string{
		"rm -r \"é\"\n# " + padding:                        "rm -r \"é\"\n# [cut: ",
		"deploy --token abc1 " + padding:                   "deploy --token [redacted] [cut: ",
		`login --password "two words ` + padding + `"`:     `login --password "[redacted][cut: `,
		padding[:maxOpening-9] + " " + key + " " + padding: padding[:maxOpening-9] + " [cut: ",
	} {
		got, _ := redacted(t, call(t, "run", fmt.Sprintf(`{"command":%q}`, sent))).Arguments.Text("command")
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want it to start with %q", got, want)
		}
	}
}

func TestFirstWordsDoNotCrowdOutPaths(t *testing.T) {
	file := fmt.Sprintf(`{"path":"p","content":%q}`, strings.Repeat("a word ", 600))
	got := redacted(t, call(t, "push", `{"files":[`+strings.Repeat(file+",", 99)+file+`],"message":`+file+`}`))
	if n := strings.Count(string(got.Arguments.Get("files")), `"path":"p"`); n != 100 {
		t.Errorf("%d of 100 paths are recorded", n)
	}
	if message := string(got.Arguments.Get("message")); !strings.Contains(message, "a word a") {
		t.Errorf("the next argument lost its first words: %s", message)
	}
}

func TestLargestRecordFitsALine(t *testing.T) {
	name, text := strings.Repeat("\x01", maxName), strings.Repeat("\x01", maxText)
	names := slices.Repeat([]string{name}, 1000)
	r := &Record{
		Principal: name, Chain: names, Asserted: names, Roles: names, Tool: text, Reason: text, Session: strings.Repeat(text, 1000),
		Steps: slices.Repeat([]Step{{name, name, true, name, text}}, 1000),
		Would: slices.Repeat([]Would{{name, name, name, text, name, name}}, 1000),
	}
	for i := range 1000 {
		r.Arguments = append(r.Arguments, rawjson.Member{Name: fmt.Sprint(i, name[:maxKey-3]), Value: rawjson.Quote(text[:600])})
	}
	r.Arguments[200] = rawjson.Member{Name: "to", Value: rawjson.Quote("eve@other.test")}
	got := redacted(t, r)
	if size := len(appendRecord(nil, got)); size > maxLine*9/10 {
		t.Errorf("the body has %d bytes", size)
	}
	if to, _ := got.Arguments.Text("to"); to != "eve@other.test" || got.ArgumentsDigest == "" || got.Altered[0] != "arguments" {
		t.Errorf("to = %q, altered %v", to, got.Altered)
	}
}

func FuzzRedact(f *testing.F) {
	for text := range testkit.SecretTexts {
		f.Add("input", text)
	}
	f.Add("a", "{\"b\" :\n[1e3, \"\\u0041\", {\"token\":7}]}")
	f.Add("a", "0\v")
	f.Add("\xff", strings.Repeat("[", 300)+strings.Repeat("]", 300))
	f.Fuzz(func(t *testing.T, name, value string) {
		r := &Record{Tool: name, Reason: value, Claims: jsontext.Value(value), Arguments: rawjson.Object{
			{Name: name, Value: jsontext.Value(value)}, {Name: "text", Value: rawjson.Quote(value)},
		}}
		got := redacted(t, r)
		line := "{" + string(appendRecord(nil, got)) + "}"
		var read Record
		if err := decodeRecord(appendRecord(nil, got), &read); err != nil || !jsontext.Value(line).IsValid() || strings.ContainsAny(line, "\r\n") {
			t.Fatalf("%v in %s", err, line)
		}
		for i, m := range read.Arguments {
			if slices.Contains(read.Redacted, m.Name) {
				continue
			}
			was, is := r.Arguments[i].Value.Clone(), m.Value.Clone()
			testkit.NoError(t, was.Format(jsontext.PreserveRawStrings(false)))
			testkit.NoError(t, is.Format(jsontext.PreserveRawStrings(false)))
			if m.Name != r.Arguments[i].Name || string(was) != string(is) {
				t.Fatalf("%s became %s without a word", was, is)
			}
		}
	})
}

func TestDocumentedRedaction(t *testing.T) {
	examples := 0
	for line := range strings.Lines(readFile(t, "../docs/audit.md")) {
		if cells := strings.Split(line, "`"); strings.HasPrefix(line, "| `{") {
			examples++
			if got := redacted(t, call(t, "echo", cells[1])).Arguments.JSON(); string(got) != cells[3] {
				t.Errorf("%s is recorded as %s", cells[1], got)
			}
		}
	}
	if examples == 0 {
		t.Error("found no example")
	}
}
