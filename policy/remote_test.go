package policy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/opatest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestRemoteAgreesWithTheOracle(t *testing.T) {
	engine := NewRemote(vocabulary, opatest.New(t, map[string]string{"ambit.rego": Shipped()}).URL+"/", nil)
	testkit.Check(t, func(t *rapid.T) {
		checkAgainstOracle(t, engine, anyFacts.Draw(t, "facts"), rapid.SliceOfN(anyItem, 0, 3).Draw(t, "items"))
	})
}

func TestBothEnginesRunTheManualsExample(t *testing.T) {
	server := opatest.New(t, map[string]string{"ambit.rego": Shipped(), "extra.rego": manualExample()})
	for _, engine := range []Engine{testkit.Must(NewEmbedded(vocabulary, map[string]string{"extra.rego": manualExample()})), NewRemote(vocabulary, server.URL, nil)} {
		for args, want := range map[string]string{
			`{"amount":500}`:                    "",
			`{"amount":500.000000000000000001}`: "at most 500",
			`{}`:                                "at most 500",
			`{"amount":5,"Amount":900}`:         "letter case",
			`{"amount":1e999999999}`:            "exponent",
		} {
			got := testkit.Must(engine.Judge(t.Context(), alice(), tool("pay"), arguments(args)))
			if got.Allowed() != (want == "") || want != "" && !strings.Contains(got.Denials[0].Message, want) {
				t.Errorf("%T on %s: %+v", engine, args, got)
			}
		}
		if !testkit.Must(engine.Preview(t.Context(), alice(), []Item{tool("pay")}))[0].Allowed() {
			t.Errorf("%T hides a tool that some arguments may call", engine)
		}
	}
}

func TestRemoteOutage(t *testing.T) {
	server := opatest.New(t, map[string]string{"ambit.rego": Shipped(), "extra.rego": "package ambit\ndeny if to_number(input.arguments.n) > 1"})
	engine := NewRemote(vocabulary, strings.Replace(server.URL, "//", "//hunter2:hunter2@", 1), nil)
	expect := func(args string, allowed bool) {
		t.Helper()
		got, err := engine.Judge(t.Context(), alice(), tool("pay"), arguments(args))
		if got.Allowed() != allowed || (err == nil) != allowed || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v, %v", got, err)
		}
	}
	expect(`{}`, true)
	expect(`{"n":"hunter2"}`, false)
	server.Stop()
	expect(`{}`, false)
	server.Start()
	expect(`{}`, true)
}

func TestRemoteRefusesAPartialAnswer(t *testing.T) {
	const verdict = `{"granted_by":["r"],"lacking":[]}`
	const whole = `{"result":{"version":1,"verdicts":[` + verdict + `],"deny":false,"argument_keys":[]}}`
	judge := func(answer string) (Verdict, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { testkit.Must(io.WriteString(w, answer)) }))
		defer server.Close()
		return NewRemote(vocabulary, server.URL, nil).Judge(t.Context(), alice(), tool("pay"), nil)
	}
	if !testkit.Must(judge(whole)).Allowed() {
		t.Fatal("a whole answer was refused")
	}
	for _, edit := range [][2]string{
		{whole, ""}, {whole, "{}"}, {whole, `{"result":true}`}, {whole, whole + whole}, {"}}", "}"}, {":1", ":2"},
		{verdict, ""}, {verdict, verdict + "," + verdict}, {`,"lacking":[]`, ""}, {`"lacking":[]`, `"lacking":null`},
		{`"lacking":[]`, `"lacking":[{}]`}, {`["r"]`, "true"}, {`"deny":false,`, ""}, {`,"argument_keys":[]`, ""},
	} {
		answer := strings.Replace(whole, edit[0], edit[1], 1)
		if got, err := judge(answer); err == nil || got.Allowed() {
			t.Errorf("%s: %+v, %v", answer, got, err)
		}
	}
}
