package policy

import (
	"context"
	"errors"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/ambit-gate/ambit/internal/memo"
	"github.com/ambit-gate/ambit/rawjson"
)

// rulesTimeout bounds one evaluation of the operator's rules.
const rulesTimeout = 2 * time.Second

// rules are the operator's deny rules, compiled.
type rules struct {
	vocabulary *Vocabulary
	program    *program
	denies     []*denyRule
	reads      *reads
	pure       bool // the same input always gets the same answer
	calls      memo.Memo[digest, []Denial]
	lists      memo.Memo[digest, map[int][]Denial] // by index of item
}

func (r *rules) judge(ctx context.Context, facts *Facts, item Item, args rawjson.Object) ([]Denial, error) {
	args = r.reads.pick(args)
	key := callerKey(facts, r.reads)
	if r.reads.field("tool") {
		key.items([]Item{item})
	}
	for _, arg := range args {
		key.text(arg.Name)
		key.raw(arg.Value)
	}
	sum := key.sum()
	if denials, ok := r.calls.Get(sum); ok {
		return denials, nil
	}
	caller, err := callerFields(facts, r.reads)
	if err != nil {
		return nil, err
	}
	denials, err := r.judgeAfresh(ctx, caller, item, args)
	if err == nil && r.pure {
		r.calls.Put(sum, denials)
	}
	return denials, err
}

func (r *rules) judgeAfresh(ctx context.Context, caller [][2]*ast.Term, item Item, args rawjson.Object) ([]Denial, error) {
	arguments, err := r.reads.convert(args, readOtherwise)
	if err != nil {
		// The doubtful argument may matter only to the rules about some other tool.
		read := r.readsOf(ctx, callInput(r.vocabulary, r.reads, caller, item, ast.NewObject()))
		if arguments, err = read.convert(read.pick(args), notRead); err != nil {
			return unreadable(err), nil
		}
	}
	input := callInput(r.vocabulary, r.reads, caller, item, arguments)
	var all []Denial
	for _, deny := range r.denies {
		denials, err := deny.denials(ctx, r.program, input)
		if err != nil {
			return nil, err
		}
		all = append(all, denials...)
	}
	return all, nil
}

// preview adds to the verdicts the denials that no arguments could avoid.
func (r *rules) preview(ctx context.Context, facts *Facts, items []Item, verdicts []Verdict) error {
	key := callerKey(facts, r.reads)
	key.items(items)
	for i := range verdicts {
		key.flag(verdicts[i].Ceiling)
	}
	sum := key.sum()
	denied, ok := r.lists.Get(sum)
	if !ok {
		caller, err := callerFields(facts, r.reads)
		if err != nil {
			return err
		}
		denied = map[int][]Denial{}
		for i, item := range items {
			if !verdicts[i].Ceiling {
				continue
			}
			denials, err := r.certainDenials(ctx, callInput(r.vocabulary, r.reads, caller, item, ast.NewObject()))
			if err != nil {
				return err
			}
			if denials != nil {
				denied[i] = denials
			}
		}
		if r.pure {
			r.lists.Put(sum, denied)
		}
	}
	for i, denials := range denied {
		verdicts[i].Denials = denials
	}
	return nil
}

// certainDenials is given a call with no arguments. If that passes then some
// arguments do, which spares most items the cost of partial evaluation.
func (r *rules) certainDenials(ctx context.Context, input ast.Object) ([]Denial, error) {
	var all []Denial
	for _, deny := range r.denies {
		denials, err := deny.denials(ctx, r.program, input)
		failed := err != nil
		if interrupted(ctx, err) {
			return nil, err
		} else if failed {
			// A rule that fails for one item takes only that item off the list.
			denials = []Denial{{Message: err.Error()}}
		}
		certain := true
		if len(denials) > 0 && r.reads.field("arguments") {
			left, err := r.residue(ctx, deny, input)
			if interrupted(ctx, err) {
				return nil, err
			}
			certain = failed && err != nil || left.alwaysDenies()
		}
		if certain {
			all = append(all, denials...)
		}
	}
	return all, nil
}

func interrupted(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, errTimeout))
}

func deniedSize(denied map[int][]Denial) int {
	size := memoSlot
	for _, denials := range denied {
		size += denialsSize(denials)
	}
	return size
}

func denialsSize(denials []Denial) int {
	size := memoSlot
	for _, denial := range denials {
		size += 64 + len(denial.Message) + len(denial.Position)
	}
	return size
}
