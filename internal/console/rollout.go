package console

import (
	"slices"
	"time"

	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/trail"
)

const (
	rulesShown    = 40
	samplesOfRule = 3
)

type rolloutPage struct {
	Rules []heldBack
	// More counts the rules, with fewer calls, that are not shown.
	More int
	// Waived of Calls would have been denied.
	Waived, Calls int
	AgentsAudited bool
}

// heldBack is what one rule would have denied.
type heldBack struct {
	Rule, Code string
	Calls      int
	Samples    []sample
}

type sample struct {
	*audit.Entry
	Why string
}

func showRollout(v *visit) error {
	v.refresh()
	whose, over, now := v.whose(), v.Span().Span, time.Now()
	rules, err := v.index.Rules(v.ctx, whose, over, now)
	if err != nil {
		return err
	}
	slots, _, err := v.index.Counts(v.ctx, trail.Filter{Principal: whose}, over, now)
	if err != nil {
		return err
	}
	p := rolloutPage{More: max(0, len(rules)-rulesShown), AgentsAudited: v.Config.AgentGate == config.AgentGateAudit}
	for _, tally := range slots {
		p.Waived, p.Calls = p.Waived+tally[trail.Waived], p.Calls+tally.Calls()
	}
	for _, rule := range rules[:len(rules)-p.More] {
		newest, _, err := v.index.Search(v.ctx, trail.Filter{Principal: whose, Rule: rule.Name}, store.Cursor{}, samplesOfRule)
		if err != nil {
			return err
		}
		held := heldBack{Rule: rule.Name, Calls: rule.Tally.Calls()}
		for _, e := range newest {
			if !v.Admin {
				withoutOperatorsDetail(e)
			}
			if i := slices.IndexFunc(e.Would, func(w audit.Would) bool { return trail.RuleOf(w) == rule.Name }); i >= 0 {
				held.Code, held.Samples = e.Would[i].Code, append(held.Samples, sample{e, e.Would[i].Reason})
			}
		}
		p.Rules = append(p.Rules, held)
	}
	return v.show("rollout", "Rollout", p)
}
