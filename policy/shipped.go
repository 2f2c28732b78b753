package policy

import (
	"cmp"
	_ "embed"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/internal/pattern"
)

//go:embed ambit.rego
var shipped string

// Shipped returns the Rego source of the tool gate: the one file that an OPA
// server must hold for [NewRemote].
func Shipped() string { return shipped }

// shippedInput builds the input that ambit.rego describes. It leaves out the
// principal, so that people with the same roles share memoized verdicts.
func shippedInput(v *Vocabulary, facts *Facts, items []Item) (ast.Object, error) {
	categories, ranks := ast.NewObject(), ast.NewObject()
	for action, category := range v.categoryOf {
		categories.Insert(ast.StringTerm(action), ast.StringTerm(category))
	}
	for rank, risk := range risks {
		ranks.Insert(ast.StringTerm(risk), ast.InternedTerm(rank))
	}
	if slices.ContainsFunc(items, func(item Item) bool { return !utf8.ValidString(item.Name) }) {
		// JSON and regular expressions would both read it as some other name.
		return nil, errors.New("a name is not valid UTF-8")
	}
	return ast.NewObject(
		field("categories", ast.NewTerm(categories)),
		field("risks", ast.NewTerm(ranks)),
		field("roles", arrayOf(slices.DeleteFunc(slices.Clone(facts.Roles), NamedRole.grantsNothing), roleTerm)),
		field("chain", arrayOf(facts.Chain, hopTerm)),
		field("items", arrayOf(items, itemTerm)),
	), nil
}

// grantsNothing spots the many roles in a token that mean nothing to Ambit.
func (role NamedRole) grantsNothing() bool { return len(role.Allow) == 0 }

func roleTerm(role NamedRole) *ast.Term {
	return ast.ObjectTerm(textField("name", role.Name), field("allow", grantsTerm(role.Allow)), field("except", grantsTerm(role.Except)))
}

func grantsTerm(grants map[string][]string) *ast.Term {
	table := ast.NewObject()
	for target, words := range grants {
		table.Insert(ast.StringTerm(target), arrayOf(words, ast.StringTerm))
	}
	return ast.NewTerm(table)
}

func hopTerm(hop Hop) *ast.Term {
	c := hop.Capability
	if c == nil {
		return ast.ObjectTerm(textField("agent", hop.Agent))
	}
	capability := ast.NewObject(textField("max_risk", c.MaxRisk))
	for key, list := range map[string][]string{
		"tools": c.Tools, "resources": c.Resources, "prompts": c.Prompts, "categories": c.Categories, "actions": c.Actions,
	} {
		if list != nil {
			capability.Insert(ast.StringTerm(key), arrayOf(list, ast.StringTerm))
		}
	}
	return ast.ObjectTerm(textField("agent", hop.Agent), field("capability", ast.NewTerm(capability)))
}

func itemTerm(item Item) *ast.Term {
	return ast.ObjectTerm(
		textField("kind", item.kind()),
		textField("name", item.Name),
		textField("action", item.Action),
		textField("target", item.Target),
		textField("risk", item.Risk),
		field("dot_segment", ast.InternedTerm(item.hasDotSegment())),
	)
}

func (item *Item) kind() string { return string(cmp.Or(item.Kind, Tool)) }

func (item *Item) hasDotSegment() bool {
	return item.Kind == Resource && pattern.HasDotSegment(item.Name)
}

var errMalformed = errors.New("the policy's answer is undefined or malformed")

// readVerdicts reads the shipped policy's answer about n items. Equal verdicts
// share one value, which keeps a long list small in the memo.
func readVerdicts(answer *ast.Term, n int) ([]*Verdict, error) {
	seen := map[string]*Verdict{}
	verdicts, ok := listOf(answer, func(term *ast.Term) (*Verdict, bool) {
		text := term.String()
		if verdict := seen[text]; verdict != nil {
			return verdict, true
		}
		roles, rolesOK := listOf(member(term, "granted_by"), textOf)
		lacking, lackingOK := listOf(member(term, "lacking"), readLack)
		seen[text] = &Verdict{Ceiling: len(roles) > 0, GrantedBy: roles, Lacking: lacking}
		return seen[text], rolesOK && lackingOK
	})
	if !ok || len(verdicts) != n {
		return nil, errMalformed
	}
	return verdicts, nil
}

func readLack(term *ast.Term) (Lack, bool) {
	agent, agentOK := textOf(member(term, "agent"))
	rule, ruleOK := textOf(member(term, "rule"))
	return Lack{Agent: agent, Rule: rule}, agentOK && ruleOK
}

func copyVerdicts(shared []*Verdict) []Verdict {
	verdicts := make([]Verdict, len(shared))
	for i, verdict := range shared {
		verdicts[i] = *verdict
	}
	return verdicts
}
