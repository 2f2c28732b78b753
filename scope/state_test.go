package scope_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// play runs lines of the form "TOOL ARGS OUTCOME" as one task.
func play(t *testing.T, k *task, s *scope.Scope, lines ...string) {
	t.Helper()
	for _, line := range lines {
		parts := strings.Fields(line)
		if got := k.try(t, s, call(t, parts[0], parts[1])); got != parts[2] {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestBudgets(t *testing.T) {
	play(t, &task{}, load(t, "tools: {pay: {args: {n: {total: 0.3}, to: {one_of: [a], optional: true}}}, 'get_*': {max_calls: 2}}"),
		`pay {"n":[0.2,0.2]} budget-spent`, `pay {"n":0.1} allow`, `pay {"n":-0.1} argument-out-of-scope`, `pay {"n":0.2} allow`,
		`pay {"n":1e-30} budget-spent`, `pay {"n":1,"to":"b"} argument-out-of-scope`,
		`get_a {} allow`, `get_b {} allow`, `get_c {} budget-spent`)
	play(t, &task{}, load(t, "{allow: '*', args: {items: {fields: {n: {any_of: [free, {total: 5}]}}}}}"),
		`a {"items":[{"n":2},{"n":"free"},{"n":2}]} allow`, `b {"items":{"n":2}} budget-spent`, `b {"items":{"n":1}} allow`)
}

func TestSpendsNameTheirCounterAndWindow(t *testing.T) {
	v, err := load(t, "tools: {a.b: {max_calls: 1, per: 1d, args: {n: {total: 9}}}}").Check(call(t, "a.b", `{"n":[1,2]}`), &task{})
	want := "[{tools.a~2b.max_calls 1/1 24h0m0s} {tools.a~2b.args.n.total 3/1 24h0m0s}]"
	if got := fmt.Sprint(v.Spends); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAsking(t *testing.T) {
	play(t, &task{}, load(t, "tools: {pay: {max_calls: 4, args: {n: {max: 100, total: 150}, to: a}, ask: {n: {max: 1000}}}}"),
		`pay {"n":10,"to":"a"} allow`, `pay {"n":1001,"to":"a"} argument-out-of-scope`, `pay {"n":500,"to":"b"} argument-out-of-scope`,
		`pay {"n":500,"to":"a"} ask`, `pay {"n":-900,"to":"a"} ask`, `pay {"n":1,"to":"a"} ask`, `pay {"n":1,"to":"a"} budget-spent`)
	play(t, &task{}, load(t, "tools: {pay: {args: {n: {max: 10}}, ask: {n: {total: 100}}}}"),
		`pay {"n":10} allow`, `pay {"n":91} budget-spent`, `pay {"n":90} ask`)
	play(t, &task{}, load(t, "{args: {n: {max: 5}}, tools: {a: {always_ask: true}, b: {ask: {n: {max: 9}}}}}"),
		`a {} ask`, `a {"x":1} argument-out-of-scope`, `b {"n":6} argument-out-of-scope`)
}

func TestOrder(t *testing.T) {
	s, k := load(t, "{allow: '*', tools: {pay: {after: [balance], never_after: ['fetch_*']}}}"), &task{}
	play(t, k, s, `pay {} out-of-order`, `balance {} allow`, `pay {} out-of-order`)
	k.succeeded = []string{"balance"}
	play(t, k, s, `pay {} allow`, `fetch_url {} allow`, `pay {} out-of-order`)
}

func TestFrom(t *testing.T) {
	s := load(t, `tools: {pay: {args: {to: {from: {tool: contacts, path: "$[?@.age > 17].id"}}}}, note: {args: {to: {from: {tool: contacts, path: "$[*].memo"}}}}}`)
	result := []byte(`[{"id":"A<","age":18,"memo":"B"},{"id":[1234567890123456789,2.0],"age":30},{"id":"C","age":9},{"id":null,"age":20}]`)
	if s.Watches("mail") || !s.Watches("contacts") || s.Facts("mail", result) != nil || s.Facts("contacts", []byte(`[{"memo":1,"memo":2}]`)) != nil {
		t.Error("facts come from another tool, or from ambiguous JSON")
	}
	play(t, &task{}, s, `pay {"to":"A<"} argument-out-of-scope`)
	play(t, &task{facts: s.Facts("contacts", result)}, s,
		`pay {"to":"A<"} allow`, `pay {"to":[2,1234567890123456789]} allow`, `note {"to":"B"} allow`, `pay {"to":"B"} argument-out-of-scope`,
		`pay {"to":"C"} argument-out-of-scope`, `pay {"to":"2"} argument-out-of-scope`, `pay {"to":null} argument-out-of-scope`,
		`pay {"to":1234567890123456788} argument-out-of-scope`)
}

// Each level of a result multiplies the work of comparing it.
func TestFromReadsNoDeeperThanAnArgument(t *testing.T) {
	s := load(t, `tools: {pay: {args: {to: {from: {tool: contacts, path: "$..id"}}}}}`)
	for depth, want := range map[int]int{rawjson.MaxDepth: rawjson.MaxDepth, rawjson.MaxDepth + 1: 0} {
		result := " " + strings.Repeat(`{"id":`, depth) + "1" + strings.Repeat("}", depth)
		if got := len(s.Facts("contacts", []byte(result))); got != want {
			t.Errorf("%d levels give %d facts, want %d", depth, got, want)
		}
	}
}

type outage struct{}

var errOutage = errors.New("the state is down")

func (outage) Spent(string, time.Duration) (*big.Rat, error) { return nil, errOutage }
func (outage) Called(string) (bool, error)                   { return false, errOutage }
func (outage) Succeeded(string) (bool, error)                { return true, errOutage }
func (outage) Saw(string) (bool, error)                      { return true, errOutage }

func TestUnreadableHistoryDenies(t *testing.T) {
	for _, entry := range []string{
		"max_calls: 1", "after: a", "never_after: a", "args: {x: {total: 5}}", "ask: {x: {total: 5}}, args: {x: 2}",
		"args: {x: {any_of: [{from: {tool: a, path: $}}, 1]}}",
	} {
		s, c := load(t, "tools: {t: {open: true, "+entry+"}}"), call(t, "t", `{"x":1}`)
		for _, h := range []scope.History{outage{}, nil} {
			if v, err := s.Check(c, h); err == nil || v.Refusal == nil || !s.Stateful(c) {
				t.Errorf("%s with %v: got %+v, %v", entry, h, v, err)
			}
		}
	}
}

func TestNoSequenceOfCallsPassesATotal(t *testing.T) {
	s := load(t, "tools: {pay: {args: {n: {total: 100}}}}")
	testkit.Check(t, func(r *rapid.T) {
		k, paid := &task{}, 0
		for _, cents := range rapid.SliceOf(rapid.IntRange(-2000, 6000)).Draw(r, "cents") {
			fits := cents >= 0 && paid+cents <= 100_00
			if allowed := k.try(t, s, call(t, "pay", fmt.Sprintf(`{"n":%de-2}`, cents))) == "allow"; allowed != fits {
				r.Fatalf("%d cents after %d: allowed is %v", cents, paid, allowed)
			}
			if fits {
				paid += cents
			}
		}
	})
}
