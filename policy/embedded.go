package policy

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/singleflight"

	"github.com/ambit-gate/ambit/internal/memo"
	"github.com/ambit-gate/ambit/rawjson"
)

// shippedTimeout is only a backstop: the shipped policy's time is linear in its input.
const shippedTimeout = time.Minute

type embedded struct {
	vocabulary  *Vocabulary
	shelf       Shelf // may be nil
	verdicts    memo.Memo[digest, []*Verdict]
	evaluations singleflight.Group
	rules       *rules // nil if the operator has none
}

// NewEmbedded returns an engine that runs the shipped policy in this process.
// Modules are the operator's Rego files, by name. They are compiled apart from
// the shipped policy, so that all they can do is deny.
func NewEmbedded(v *Vocabulary, modules map[string]string) (Engine, error) {
	if _, err := shippedProgram(); err != nil {
		return nil, fmt.Errorf("the shipped policy: %w", err)
	}
	return NewShelved(v, modules, nil)
}

var shippedProgram = sync.OnceValues(compileShipped)

func compileShipped() (*program, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	module, err := ast.ParseModuleWithOpts("ambit.rego", shipped, ast.ParserOptions{Capabilities: capabilities})
	if err != nil {
		return nil, err
	}
	// A short run may have to compile. These stages only find faults, which the
	// tests would have found, or serve features that the file does not use.
	compiler := ast.NewCompiler().WithCapabilities(capabilities).WithSkipStages(
		ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports,
		ast.StageCheckVoidCalls, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs,
		ast.StageCheckSafetyRuleHeads, ast.StageCheckRecursion, ast.StageCheckTypes,
		ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageSetGraph,
		ast.StageRewriteTemplateStrings, ast.StageRewritePrintCalls, ast.StageParseMetadataBlocks,
		ast.StageRewriteRegoMetadataCalls, ast.StageBuildComprehensionIndices, ast.StageBuildRequiredCapabilities,
	)
	if compiler.Compile(map[string]*ast.Module{"ambit.rego": module}); compiler.Failed() {
		return nil, compiler.Errors
	}
	return newProgram(compiler, shippedTimeout), nil
}

func (e *embedded) Judge(ctx context.Context, facts *Facts, item Item, args rawjson.Object) (Verdict, error) {
	shared, err := e.shippedVerdicts(ctx, callKey(facts, &item), facts, []Item{item})
	if err != nil {
		return Verdict{}, err
	}
	verdict := *shared[0]
	if e.rules != nil && verdict.Ceiling {
		if verdict.Denials, err = e.rules.judge(ctx, facts, item, args); err != nil {
			return Verdict{}, err
		}
	}
	return verdict, nil
}

func (e *embedded) Preview(ctx context.Context, facts *Facts, items []Item) ([]Verdict, error) {
	shared, err := e.shippedVerdicts(ctx, listKey(facts, items), facts, items)
	if err != nil {
		return nil, err
	}
	verdicts := copyVerdicts(shared)
	if e.rules != nil {
		if err := e.rules.preview(ctx, facts, items, verdicts); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func (e *embedded) shippedVerdicts(ctx context.Context, key digest, facts *Facts, items []Item) ([]*Verdict, error) {
	if verdicts, ok := e.verdicts.Get(key); ok {
		return verdicts, nil
	}
	return e.workOut(ctx, key, facts, items)
}

// workOut evaluates the policy once for all who ask the same at the same time, as clients that reconnect do.
func (e *embedded) workOut(ctx context.Context, key digest, facts *Facts, items []Item) ([]*Verdict, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	shared, err, _ := e.evaluations.Do(string(key[:]), func() (any, error) {
		// One caller's hanging up must not fail the others.
		verdicts, err := e.shelved(key, func() ([]*Verdict, error) { return e.evaluateShipped(context.WithoutCancel(ctx), facts, items) })
		if err == nil {
			e.verdicts.Put(key, verdicts)
		}
		return verdicts, err
	})
	return shared.([]*Verdict), err
}

func (e *embedded) evaluateShipped(ctx context.Context, facts *Facts, items []Item) ([]*Verdict, error) {
	program, err := shippedProgram()
	if err != nil {
		return nil, err
	}
	input, err := shippedInput(e.vocabulary, facts, items)
	if err != nil {
		return nil, err
	}
	rule := ast.Ref{ast.DefaultRootDocument, ast.StringTerm("ambit"), ast.StringTerm("gate"), ast.StringTerm("verdicts")}
	answer, err := evaluate(ctx, program.query(ctx, valueQuery(rule), input))
	if err != nil {
		return nil, err
	}
	return readVerdicts(answer, len(items))
}

// verdictsSize estimates the bytes that a memoized list keeps alive.
func verdictsSize(verdicts []*Verdict) int {
	size := memoSlot + 8*cap(verdicts)
	counted := map[*Verdict]bool{}
	for _, verdict := range verdicts {
		if counted[verdict] {
			continue
		}
		counted[verdict] = true
		size += 80
		for _, role := range verdict.GrantedBy {
			size += 16 + len(role)
		}
		for _, lack := range verdict.Lacking {
			size += 32 + len(lack.Agent)
		}
	}
	return size
}
