package ambit_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/scope"
)

type payment struct {
	To     string `json:"to"`
	Amount int    `json:"amount"`
}

func pay(_ context.Context, p payment) (string, error) {
	return fmt.Sprintf("paid %d to %s", p.Amount, p.To), nil
}

// bank lets Alice read and pay. Her agent billing may do both, and the verifier only read.
func bank(checks ...ambit.Check) *ambit.Gate {
	gate, err := ambit.New(ambit.Config{
		Tools: map[string]ambit.Declaration{
			"contacts": {Action: "list", Target: "account", Risk: "low"},
			"pay":      {Action: "send", Target: "account", Risk: "high"},
		},
		Roles:      map[string]ambit.Role{"owner": {Allow: map[string][]string{"account": {"READ", "SEND"}}}},
		Principals: map[string][]string{"alice": {"owner"}},
		Agents: map[string]ambit.Agent{
			"billing":  {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "high"}},
			"verifier": {Capability: &ambit.Capability{Tools: []string{"*"}, MaxRisk: "low"}},
		},
		Checks: checks,
	})
	if err != nil {
		log.Fatal(err)
	}
	return gate
}

// show prints what a model would be told, less the denial's wording.
func show(result string, err error) {
	if denial, ok := errors.AsType[*ambit.Denial](err); ok {
		result = "denied: " + string(denial.Code)
	} else if err != nil {
		result = "error: " + err.Error()
	}
	fmt.Println(result)
}

func Example() {
	gate := bank()
	guardedPay := ambit.Guard(gate, "pay", pay)
	verifier := ambit.SubAgent("verifier", func(ctx context.Context, p payment) (string, error) {
		fmt.Println("the verifier is offered", gate.Offer(ctx, "contacts", "pay"))
		return guardedPay(ctx, p)
	})

	ctx := ambit.WithCaller(context.Background(), ambit.Caller{Principal: "alice"}.Through("billing"))
	show(guardedPay(ctx, payment{"dana", 20}))
	show(verifier(ctx, payment{"dana", 20}))
	// Output:
	// paid 20 to dana
	// the verifier is offered [contacts]
	// denied: capability
}

func ExampleGate_WithScope() {
	gate := bank()
	contacts := ambit.Guard(gate, "contacts", func(context.Context, struct{}) ([]string, error) { return []string{"dana"}, nil })
	guardedPay := ambit.Guard(gate, "pay", pay)

	refund, err := scope.FromMap(scope.Map{"tools": scope.Map{
		"contacts": scope.Map{},
		"pay": scope.Map{"args": scope.Map{
			"to":     scope.Map{"from": scope.Map{"tool": "contacts", "path": "$[*]"}},
			"amount": scope.Map{"total": 30},
		}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, err := gate.WithScope(ambit.WithCaller(context.Background(), ambit.Caller{Principal: "alice"}), refund)
	if err != nil {
		log.Fatal(err)
	}
	ctx = ambit.WithAgent(ctx, "billing")

	fmt.Println(contacts(ctx, struct{}{}))
	show(guardedPay(ctx, payment{"mallory", 20}))
	show(guardedPay(ctx, payment{"dana", 20}))
	show(guardedPay(ctx, payment{"dana", 20}))
	// Output:
	// [dana] <nil>
	// denied: argument-out-of-scope
	// paid 20 to dana
	// denied: budget-spent
}

func ExampleCheck() {
	gate := bank(func(_ context.Context, caller ambit.Caller, call ambit.Call) error {
		switch p, _ := call.Input.(payment); {
		case p.To == "mallory":
			return fmt.Errorf("%s tried to pay a known fraudster: %w", caller.Agent(), ambit.ErrAbort)
		case p.Amount > 100:
			return errors.New("payments over 100 are closed today")
		}
		return nil
	})
	guardedPay := ambit.Guard(gate, "pay", pay)

	ctx := ambit.WithCaller(context.Background(), ambit.Caller{Principal: "alice"}.Through("billing"))
	show(guardedPay(ctx, payment{"dana", 500}))
	show(guardedPay(ctx, payment{"mallory", 5}))
	// Output:
	// denied: policy
	// error: billing tried to pay a known fraudster: the run was aborted
}

func ExampleGate_Approve() {
	gate := bank()
	guardedPay := ambit.Guard(gate, "pay", pay)
	rules, err := scope.Load("scope.yaml", []byte("tools: {pay: {open: true, always_ask: true}}"))
	if err != nil {
		log.Fatal(err)
	}
	person := ambit.Caller{Principal: "alice"}
	ctx, err := gate.WithScope(ambit.WithCaller(context.Background(), person), rules)
	if err != nil {
		log.Fatal(err)
	}

	_, err = guardedPay(ctx, payment{"dana", 20})
	if denial, ok := errors.AsType[*ambit.Denial](err); ok && denial.Pending != nil {
		fmt.Println("Alice is asked about", denial.Pending.Tool, denial.Pending.Arguments)
		if err := gate.Approve(ctx, person, denial.Pending, true); err != nil {
			log.Fatal(err)
		}
	}
	show(guardedPay(ctx, payment{"dana", 20}))
	show(guardedPay(ctx, payment{"dana", 20}))
	// Output:
	// Alice is asked about pay {"to":"dana","amount":20}
	// paid 20 to dana
	// denied: approval-required
}

// Roles, capabilities and the audit log can all be plain functions.
func ExampleConfig() {
	gate, err := ambit.New(ambit.Config{
		Tools:   map[string]ambit.Declaration{"pay": {Action: "send", Target: "account", Risk: "high"}},
		Roles:   map[string]ambit.Role{"owner": {Allow: map[string][]string{"*": {"SEND"}}}},
		RolesOf: func(context.Context, string) ([]string, error) { return []string{"owner"}, nil },
		CapabilityOf: func(context.Context, string) (*ambit.Capability, error) {
			return &ambit.Capability{Tools: []string{"pay"}, MaxRisk: "high"}, nil
		},
		Audit: audit.Func(func(r *audit.Record) error {
			_, err := fmt.Println("recorded:", r.Decision, r.Principal, r.Chain, r.Tool)
			return err
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := ambit.WithCaller(context.Background(), ambit.Caller{Principal: "alice"}.Through("billing"))
	show(ambit.Guard(gate, "pay", pay)(ctx, payment{"dana", 20}))
	// Output:
	// recorded: allow alice [billing] pay
	// paid 20 to dana
}
