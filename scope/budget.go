package scope

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/exact"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/rawjson"
)

// oneCall is what a call spends of max_calls.
var oneCall = big.NewRat(1, 1)

// A charge is an amount that counts towards a rule's total.
type charge struct {
	rule   *rule
	amount *big.Rat
	// waived says that the rule was set aside: the amount counts, but the total is no limit.
	waived bool
}

func (j *judge) charge(r *rule, amount *big.Rat) {
	j.charges = append(j.charges, charge{rule: r, amount: amount})
}

// tallyOthers charges the totals in the rules that others have taken the place of.
func (j *judge) tallyOthers(inForce, others members) {
	for i, m := range others {
		if m.rule.totals && inForce.find(m.name) != m.rule {
			j.tally(others[i:i+1], j.call.Args)
		}
	}
}

func (j *judge) tally(rules members, object rawjson.Object) {
	for _, m := range rules {
		if v := object.Get(m.name); v != nil && m.rule.totals {
			j.tallyValue(m.rule, v)
		}
	}
}

func (j *judge) tallyValue(r *rule, v jsontext.Value) {
	switch v.Kind() {
	case '[':
		list, _ := rawjson.Elements(v)
		for _, e := range list {
			j.tallyValue(r, e)
		}
		return
	case '{':
		j.tally(r.fields, rawjson.Member{Value: v}.Object())
	case '0':
		if n, err := exact.Number(v); err == nil && r.total != nil && n.Sign() > 0 {
			j.charges = append(j.charges, charge{rule: r, amount: n, waived: true})
		}
	}
	for _, alternative := range r.anyOf {
		j.tallyValue(alternative, v)
	}
}

// afford turns the charges into spends, and refuses them if they go past a limit. e may be nil.
func (j *judge) afford(e *entry) ([]Spend, *fault) {
	var spends []Spend
	if e != nil && e.maxCalls != nil {
		spend := Spend{Counter: counter(e.at + "/max_calls"), Amount: oneCall, Per: e.per}
		if j.exceeds(spend, e.maxCalls) {
			why := fmt.Sprintf("%q has used up its calls (at most %s %s)", clip(j.call.Name), phrase.Decimal(e.maxCalls), period(e.per))
			return nil, &fault{code: BudgetSpent, why: why, at: e.at + "/max_calls"}
		}
		spends = append(spends, spend)
	}
	for _, c := range j.summed() {
		spend, argument := c.spend(e)
		// The charges that were judged come first, and stand for their counter.
		if slices.ContainsFunc(spends, func(s Spend) bool { return s.Counter == spend.Counter }) {
			continue
		}
		if !c.waived && j.exceeds(spend, c.rule.total) {
			f := c.rule.fault("would take the total past %s %s", phrase.Decimal(c.rule.total), period(spend.Per)).under(argument)
			f.code = BudgetSpent
			return nil, f
		}
		spends = append(spends, spend)
	}
	return spends, nil
}

// summed adds up the charges of each rule, which a list gives several.
func (j *judge) summed() []charge {
	var sums []charge
	for _, c := range j.charges {
		i := slices.IndexFunc(sums, func(sum charge) bool { return sum.rule == c.rule && sum.waived == c.waived })
		if i < 0 {
			sums = append(sums, c)
		} else {
			sums[i].amount = new(big.Rat).Add(sums[i].amount, c.amount)
		}
	}
	return sums
}

// spend also returns the argument that is counted. A total under ask shares its
// counter with the one in the same place under args.
func (c charge) spend(e *entry) (s Spend, argument string) {
	owner := jsontext.Pointer("")
	if e != nil && e.at.Contains(c.rule.at) {
		owner, s.Per = e.at, e.per
	}
	_, within, _ := strings.Cut(string(c.rule.at[len(owner)+1:]), "/")
	s.Counter, s.Amount = counter(owner+"/args/"+jsontext.Pointer(within)+"/total"), c.amount
	argument, _, _ = strings.Cut(within, "/")
	return s, jsontext.Pointer("/" + argument).LastToken()
}

func (j *judge) exceeds(s Spend, limit *big.Rat) bool {
	spent, err := j.history.Spent(s.Counter, s.Per)
	return j.failed(err) || new(big.Rat).Add(spent, s.Amount).Cmp(limit) > 0
}

// counter joins keys with dots, and escapes the dots within them so that no two counters share a name.
func counter(at jsontext.Pointer) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(at[1:]), ".", "~2"), "/", ".")
}

func period(per time.Duration) string {
	if per == 0 {
		return "in this task"
	}
	return "per " + phrase.Duration(per)
}
