package policy

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// supportPackage is where partial evaluation puts the rules that it could not inline.
const supportPackage = "ambit residue"

var (
	supportRoot  = ast.DefaultRootRef.Append(ast.StringTerm(supportPackage))
	argumentsRef = ast.InputRootRef.Append(ast.StringTerm("arguments"))
)

// A residue is what is left of a deny rule once all but the arguments is known.
type residue struct {
	conditions []ast.Body // the rule denies when one of them holds
	support    []*ast.Module
}

func (r *rules) residue(ctx context.Context, deny *denyRule, input ast.Object) (left residue, err error) {
	query := r.program.query(ctx, deny.holds, input).
		WithUnknowns([]*ast.Term{ast.NewTerm(argumentsRef)}).
		WithPartialNamespace(supportPackage).
		WithNondeterministicBuiltins(true)
	err = guard(ctx, func() (err error) {
		left.conditions, left.support, err = query.PartialRun(ctx)
		return err
	})
	if err != nil {
		return residue{}, err
	}
	return left, nil
}

func (r residue) alwaysDenies() bool { return slices.ContainsFunc(r.conditions, r.alwaysHolds) }

func (r residue) alwaysHolds(body ast.Body) bool {
	return !slices.ContainsFunc(body, func(expr *ast.Expr) bool { return !r.alwaysTrue(expr) })
}

// alwaysTrue knows the forms that partial evaluation leaves of what is certain:
// true, the naming of a constant message, and a rule with a default that is overridden.
func (r residue) alwaysTrue(expr *ast.Expr) bool {
	if expr.Negated || len(expr.With) > 0 {
		return false
	}
	if expr.IsEquality() {
		return expr.Operand(0).Equal(anyMember) && ast.IsConstant(expr.Operand(1).Value)
	}
	term, ok := expr.Terms.(*ast.Term)
	if !ok {
		return false
	}
	for _, module := range r.support {
		for _, rule := range module.Rules {
			if !rule.Default && rule.Head.Value.Equal(ast.InternedTerm(true)) &&
				term.Value.Compare(module.Package.Path.Extend(rule.Head.Ref())) == 0 && r.alwaysHolds(rule.Body) {
				return true
			}
		}
	}
	return term.Equal(ast.InternedTerm(true))
}

// readsOf narrows r.reads to the arguments that matter for one caller and item, where it can.
func (r *rules) readsOf(ctx context.Context, input ast.Object) *reads {
	read := newReads()
	for _, deny := range r.denies {
		left, err := r.residue(ctx, deny, input)
		if err != nil {
			return r.reads
		}
		for _, condition := range left.conditions {
			read.scan(condition)
		}
		for _, module := range left.support {
			read.scanModule(module)
		}
	}
	if read.callsRules {
		return r.reads
	}
	return read
}
