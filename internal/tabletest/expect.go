package tabletest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

// The decisions. A call that waits for a person is an ask, which deny does not cover.
const (
	allow = "allow"
	deny  = "deny"
	ask   = "ask"
)

// Decisions lists the words for a decision.
func Decisions() []string { return []string{allow, deny, ask} }

// Layers lists those that decide before a call runs.
func Layers() []string { return []string{string(ambit.ToolGate), string(ambit.TaskGate)} }

// Codes lists those that a table can meet, with no upstream and no stored state.
func Codes() (codes []string) {
	for _, code := range []ambit.Code{
		ambit.CodeCeiling, ambit.CodeCapability, ambit.CodePolicy, ambit.CodeIdentityUnreadable, ambit.CodeCeilingUnavailable,
		ambit.CodePolicyUnavailable, ambit.CodeToolUndeclared, ambit.CodeRevoked, ambit.CodeTaskRequired, ambit.CodeTaskInvalid,
		ambit.CodeTaskExpired, ambit.CodeToolOutOfScope, ambit.CodeArgumentOutOfScope, ambit.CodeBudgetSpent, ambit.CodeOutOfOrder,
		ambit.CodeApprovalRequired,
	} {
		codes = append(codes, string(code))
	}
	return codes
}

// An Expectation is what a call should meet, or what it did. What is empty is not compared.
type Expectation struct {
	Decision string `json:"decision,omitempty"`
	Layer    string `json:"layer,omitempty"`
	Code     string `json:"code,omitempty"`
	Argument string `json:"argument,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Listed   *bool  `json:"listed,omitzero"`
}

func (r *reader) expectation(at jsontext.Pointer, written jsontext.Value) (e Expectation) {
	choose := func(at jsontext.Pointer, word string, words []string) string {
		if word = strings.ToLower(word); word != "" && !slices.Contains(words, word) {
			r.fail(at, "%q is not one of %s%s", word, strings.Join(words, ", "), source.Suggest(word, words))
		}
		return word
	}
	if word, ok := rawjson.Text(written); ok {
		if word = choose(at, word, append(Decisions(), Codes()...)); slices.Contains(Decisions(), word) {
			e.Decision = word
		} else {
			e.Code = word
		}
	} else if written != nil {
		if err := r.file.Sub(at).Decode(&e); err != nil {
			r.errs = append(r.errs, err)
			return e
		}
		e.Decision, e.Layer, e.Code = choose(at+"/decision", e.Decision, Decisions()), choose(at+"/layer", e.Layer, Layers()), choose(at+"/code", e.Code, Codes())
	}
	refused := e.Layer+e.Code+e.Argument+e.Agent != ""
	switch {
	case e == Expectation{}:
		r.fail(at.Parent(), "the call has no expectation; add `expect:` with allow, deny, ask or a code")
	case refused && e.Decision == allow:
		r.fail(at, "an allowed call has no layer, code, argument or agent")
	case e.Decision == "" && e.Code == string(ambit.CodeApprovalRequired):
		e.Decision = ask
	case e.Decision == "" && refused:
		e.Decision = deny
	}
	return e
}

func outcomeOf(d *ambit.Decision) Expectation {
	if d.Allowed() {
		return Expectation{Decision: allow}
	}
	got := Expectation{Decision: deny, Layer: string(d.Denial.Layer), Code: string(d.Denial.Code), Argument: d.Denial.Argument, Agent: d.Denial.Agent}
	if d.Denial.Code == ambit.CodeApprovalRequired {
		got.Decision = ask
	}
	return got
}

func (e Expectation) metBy(got Expectation) bool {
	same := func(want, got string) bool { return want == "" || want == got }
	return same(e.Decision, got.Decision) && same(e.Layer, got.Layer) && same(e.Code, got.Code) &&
		same(e.Argument, got.Argument) && same(e.Agent, got.Agent) && (e.Listed == nil || *e.Listed == *got.Listed)
}

// String words it as in "deny, task-gate, argument-out-of-scope, argument amount".
func (e Expectation) String() string {
	parts := []string{e.Decision, e.Layer, e.Code}
	if e.Argument != "" {
		parts = append(parts, fmt.Sprintf("argument %q", e.Argument))
	}
	if e.Agent != "" {
		parts = append(parts, fmt.Sprintf("agent %q", e.Agent))
	}
	if e.Listed != nil {
		parts = append(parts, map[bool]string{true: "listed", false: "not listed"}[*e.Listed])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
