package policy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A program is compiled Rego. It drives OPA's evaluator directly, because the
// rego package's set-up costs more than a small rule does.
type program struct {
	compiler *ast.Compiler
	timeout  time.Duration // for one evaluation
	store    storage.Store // empty and never written, so one transaction serves for ever
	txn      storage.Transaction
}

func newProgram(compiler *ast.Compiler, timeout time.Duration) *program {
	store := inmem.New()
	return &program{compiler, timeout, store, storage.NewTransactionOrDie(context.Background(), store)}
}

var errTimeout = errors.New("the policy took too long to evaluate")

const resultVar = ast.Var("result")

// valueQuery asks for the value of a rule.
func valueQuery(rule ast.Ref) ast.Body {
	return ast.NewBody(ast.Equality.Expr(ast.NewTerm(rule), ast.NewTerm(resultVar)))
}

func (p *program) query(ctx context.Context, body ast.Body, input ast.Object) *topdown.Query {
	return topdown.NewQuery(body).
		WithCompiler(p.compiler).
		WithStore(p.store).
		WithTransaction(p.txn).
		WithInput(ast.NewTerm(input)).
		WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(true).
		WithCancel(&deadline{ctx: ctx, at: time.Now().Add(p.timeout)})
}

// evaluate runs a [valueQuery]. The result is nil if the rule is undefined.
func evaluate(ctx context.Context, query *topdown.Query) (result *ast.Term, err error) {
	err = guard(ctx, func() error {
		return query.Iter(ctx, func(bindings topdown.QueryResult) error {
			result = bindings[resultVar]
			return nil
		})
	})
	return result, err
}

// guard runs the evaluator. Its errors and panics can quote arguments, which
// can be secret, so only the place and the kind of failure are kept.
func guard(ctx context.Context, run func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the policy's evaluator panicked")
		}
	}()
	if err = run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if topdown.IsCancel(err) {
		return errTimeout
	}
	failure, ok := errors.AsType[*topdown.Error](err)
	if !ok {
		return errors.New("the policy could not be evaluated")
	}
	what := "rule"
	if name, _, _ := strings.Cut(failure.Message, ":"); ast.BuiltinMap[name] != nil {
		what = name
	}
	return fmt.Errorf("%s: %s failed (%s)", position(failure.Location), what, failure.Code)
}

func position(at *ast.Location) string {
	if at == nil {
		return "policy"
	}
	return fmt.Sprintf("%s:%d", at.File, at.Row)
}

// A deadline stops an evaluation without a timer or a goroutine.
type deadline struct {
	ctx   context.Context
	at    time.Time
	polls int
	over  bool
}

func (d *deadline) Cancel() { d.over = true }

// Cancelled is asked before every expression, so it looks at the clock only now and then.
func (d *deadline) Cancelled() bool {
	if d.polls++; d.polls%8 == 1 && !d.over {
		d.over = d.ctx.Err() != nil || time.Until(d.at) < 0
	}
	return d.over
}
