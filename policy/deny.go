package policy

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// defaultMessage stands in for a rule that denies without saying why.
const defaultMessage = "a policy rule refuses this call"

// A denyRule is the rule named deny in one of the operator's packages.
type denyRule struct {
	path        ast.Ref
	definitions []*ast.Rule
	value       ast.Body // asks for its value
	holds       ast.Body // succeeds if it is true, or has a member
}

var anyMember = ast.VarTerm("member")

func newDenyRule(path ast.Ref, first *ast.Rule) *denyRule {
	holds := path
	if first.Head.Key != nil || len(first.Head.Ref()) > 1 {
		holds = path.Append(anyMember)
	}
	return &denyRule{path: path, value: valueQuery(path), holds: ast.NewBody(ast.NewExpr(ast.NewTerm(holds)))}
}

// denials evaluates the rule.
func (d *denyRule) denials(ctx context.Context, p *program, input ast.Object) ([]Denial, error) {
	value, err := evaluate(ctx, p.query(ctx, d.value, input))
	if err != nil {
		return nil, err
	}
	denials := readDenials(value)
	if len(denials) == 0 {
		return nil, nil
	}
	// Tracing is slow, so only a denial pays to learn which definition gave it.
	finder := &positionFinder{rule: d, positions: map[string]string{}}
	if _, err := evaluate(ctx, p.query(ctx, d.value, input).WithQueryTracer(finder)); err != nil {
		return nil, err
	}
	for i := range denials {
		denial := &denials[i]
		if denial.Position = finder.positions[denial.Message]; denial.Position == "" {
			denial.Position = position(d.definitions[0].Location)
		}
	}
	return denials, nil
}

// readDenials reads the value of a deny rule. All but undefined, false and an
// empty collection deny.
func readDenials(value *ast.Term) (denials []Denial) {
	add := func(term *ast.Term) { denials = append(denials, Denial{Message: messageOf(term)}) }
	switch value := valueOf(value).(type) {
	case nil:
	case ast.Boolean:
		if value {
			add(ast.NewTerm(value))
		}
	case ast.Set:
		value.Foreach(add)
	case *ast.Array:
		value.Foreach(add)
	case ast.Object: // from `deny[message] if ...`
		value.Foreach(func(key, holds *ast.Term) {
			if holds.Value.Compare(ast.Boolean(false)) != 0 {
				add(key)
			}
		})
	default:
		add(ast.NewTerm(value))
	}
	return denials
}

func messageOf(term *ast.Term) string {
	if _, isBoolean := term.Value.(ast.Boolean); isBoolean {
		return defaultMessage
	}
	switch text, ok := textOf(term); {
	case !ok:
		return term.String()
	case text == "":
		return defaultMessage
	default:
		return text
	}
}

// A positionFinder notes where each message of a rule came from.
type positionFinder struct {
	rule      *denyRule
	positions map[string]string
}

func (*positionFinder) Enabled() bool               { return true }
func (*positionFinder) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (f *positionFinder) TraceEvent(event topdown.Event) {
	rule, ok := event.Node.(*ast.Rule)
	if !ok || event.Op != topdown.ExitOp || !rule.Ref().HasPrefix(f.rule.path) {
		return
	}
	result := rule.Head.Value
	if ref := rule.Head.Ref(); len(ref) > 1 {
		result = ast.SetTerm(ref[1])
	} else if rule.Head.Key != nil {
		result = ast.SetTerm(rule.Head.Key)
	}
	for _, denial := range readDenials(event.Plug(result)) {
		if f.positions[denial.Message] == "" {
			f.positions[denial.Message] = position(rule.Location)
		}
	}
}
