package ambit

import (
	"context"
	"math/big"

	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
)

// A Budget is one max_calls or total, and how much of it is spent.
type Budget struct {
	scope.Limit
	// Of says whose rule it is: an agent's scope, or a block of the task.
	Of    string
	Spent *big.Rat
}

// Budgets lists the budgets of the caller's agents and task, as they stand now.
func (g *Gate) Budgets(ctx context.Context, caller Caller) (budgets []Budget, err error) {
	var owners []binding
	for _, b := range g.scopesOf(&caller) {
		for _, limit := range b.scope.Limits() {
			budgets, owners = append(budgets, Budget{Limit: limit, Of: b.subject()}), append(owners, b)
		}
	}
	if len(budgets) == 0 {
		return nil, nil
	}
	err = g.cfg.State.Update(ctx, caller.Principal, func(tx state.Tx) (err error) {
		past := &history{tx: tx, caller: &caller, now: g.cfg.Now()}
		for i := range budgets {
			if budgets[i].Spent, err = past.of(owners[i]).Spent(budgets[i].Counter, budgets[i].Per); err != nil {
				return err
			}
		}
		return nil
	})
	return budgets, err
}
