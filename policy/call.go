package policy

import (
	"errors"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/rawjson"
)

// callSchema describes the input of the operator's rules, so that OPA's type
// checker refuses a reference to a field that is not there.
func callSchema() map[string]any {
	type schema = map[string]any
	text, open := schema{"type": "string"}, schema{"type": "object"}
	texts := schema{"type": "array", "items": text}
	return schema{"type": "object", "properties": schema{
		"principal": text, "roles": texts, "claims": open,
		"chain": texts, "verified": texts, "asserted": texts,
		"tool": schema{"type": "object", "properties": schema{
			"name": text, "kind": text, "upstream": text, "action": text, "category": text, "target": text, "risk": text,
		}},
		"arguments": open,
	}}
}

// callerFields builds the fields of the rules' input that are read and that describe the caller.
func callerFields(facts *Facts, read *reads) ([][2]*ast.Term, error) {
	fields := make([][2]*ast.Term, 0, 8)
	if read.field("principal") {
		fields = append(fields, textField("principal", facts.Principal))
	}
	if read.field("roles") {
		fields = append(fields, field("roles", arrayOf(facts.Roles, func(r NamedRole) *ast.Term { return ast.StringTerm(r.Name) })))
	}
	if read.field("chain") || read.field("verified") || read.field("asserted") {
		var chain, verified, asserted []*ast.Term
		for i, hop := range facts.Chain {
			if i > 0 && hop.Agent == facts.Chain[i-1].Agent {
				continue
			}
			agent := ast.StringTerm(hop.Agent)
			if chain = append(chain, agent); hop.Verified {
				verified = append(verified, agent)
			} else {
				asserted = append(asserted, agent)
			}
		}
		fields = append(fields,
			field("chain", ast.ArrayTerm(chain...)),
			field("verified", ast.ArrayTerm(verified...)),
			field("asserted", ast.ArrayTerm(asserted...)))
	}
	if read.field("claims") {
		claims, err := claimsTerm(facts)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field("claims", claims))
	}
	return fields, nil
}

// callerKey starts a memo key that covers everything that [callerFields] reads.
func callerKey(facts *Facts, read *reads) *memoKey {
	key := newMemoKey()
	if read.field("principal") {
		key.text(facts.Principal)
	}
	if read.field("claims") {
		key.raw(facts.Claims)
	}
	if read.field("roles") {
		key.count(len(facts.Roles))
		for _, role := range facts.Roles {
			key.text(role.Name)
		}
	}
	key.count(len(facts.Chain))
	for _, hop := range facts.Chain {
		key.text(hop.Agent)
		key.flag(hop.Verified)
	}
	return key
}

func claimsTerm(facts *Facts) (*ast.Term, error) {
	if len(facts.Claims) == 0 || facts.Claims.Kind() == 'n' {
		return ast.ObjectTerm(), nil
	}
	claims, err := parseJSON(facts.Claims)
	if err != nil || facts.Claims.Kind() != '{' {
		return nil, errors.New("the caller's claims are not a JSON object that a rule can read")
	}
	return claims, nil
}

// callInput completes the rules' input.
func callInput(v *Vocabulary, read *reads, caller [][2]*ast.Term, item Item, arguments ast.Object) ast.Object {
	fields := append(slices.Clip(caller), field("arguments", ast.NewTerm(arguments)))
	if read.field("tool") {
		fields = append(fields, field("tool", toolTerm(v, item)))
	}
	return ast.NewObject(fields...)
}

func toolTerm(v *Vocabulary, item Item) *ast.Term {
	return ast.ObjectTerm(
		textField("name", item.Name),
		textField("kind", item.kind()),
		textField("upstream", item.Upstream),
		textField("action", item.Action),
		textField("category", v.Category(item.Action)),
		textField("target", item.Target),
		textField("risk", item.Risk),
	)
}

func argumentsObject(args rawjson.Object) (ast.Object, error) {
	members := make([][2]*ast.Term, len(args))
	for i, arg := range args {
		value, err := parseJSON(arg.Value)
		if err != nil {
			return nil, err
		}
		members[i] = ast.Item(ast.StringTerm(arg.Name), value)
	}
	return ast.NewObject(members...), nil
}

// unreadable is the denial of arguments that rules cannot safely be run on.
func unreadable(cause error) []Denial {
	return []Denial{{Message: "the policy cannot judge these arguments: " + cause.Error()}}
}
