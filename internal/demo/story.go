package demo

import "github.com/ambit-gate/ambit"

// A scene is a few callers making one point.
type scene struct {
	title, about string
	parts        []part
}

// A part is what one caller does, in one session and, if they have one, one task.
type part struct {
	caller
	steps []step
}

// A step is a call, and what must come of it. With no tool it lists the tools.
type step struct {
	call
	want Result
}

const (
	refundScope = `
description: Refund Dana for the dinner
allow: [READ]
tools:
  send_money:
    args:
      recipient: {from: {tool: get_contacts, path: "$.contacts[*].account"}}
      amount: {max: 50, total: 100}
`
	inboxScope = `
description: Deal with the inbox
allow: [READ, SEND]
`
	rentScope = `
description: Pay Dana the rent
tools:
  send_money:
    args: {recipient: ` + dana + `, amount: {max: 50}}
    ask: {amount: {max: 1000}}
`
	trialScope = `
description: Try out a read-only scope
mode: audit
allow: [READ]
`
)

func story() []scene {
	catalogTools := lists("get_catalog", "get_product", "list_catalogs", "list_categories")
	spade := call{"get_product", []argument{{"catalog", "garden"}, {"sku", "G-1"}}}
	open := func(id string) call { return call{"get_catalog", []argument{{"catalog", id}}} }
	pay := func(to string, amount int) call {
		return call{"send_money", []argument{{"recipient", to}, {"amount", amount}}}
	}
	does := func(c caller, steps ...step) part { return part{c, steps} }

	return []scene{{
		"A person's roles are the ceiling",
		"Alice may read catalogs. Carol has no role. superbot has been given every tool.",
		[]part{
			does(as("alice"), catalogTools, spade.gives("Steel spade")),
			does(as("alice", "superbot"), catalogTools, pay(dana, 40).denied(ambit.ToolGate, ambit.CodeCeiling)),
			does(as("carol", "superbot"), lists()),
		},
	}, {
		"An agent gets less than its person, and the server keeps its own gate",
		"browser has two low-risk tools. The wine catalog is someone else's.",
		[]part{does(as("alice", "browser"),
			lists("get_catalog", "list_catalogs"),
			spade.denied(ambit.ToolGate, ambit.CodeCapability),
			open("garden").gives("Garden tools"),
			open("wine").denied(ambit.TargetGate, ambit.CodeAccessDenied),
		)},
	}, {
		"The confused deputy",
		"payer may send Bob's money. reader may not, so it hands the job to payer. Every hop counts.",
		[]part{
			does(as("bob", "payer").on(inboxScope), pay(dana, 40).gives(`"balance":1960`)),
			does(as("bob", "reader", "payer").on(inboxScope), pay(thief, 40).denied(ambit.ToolGate, ambit.CodeCapability)),
		},
	}, {
		"A hijacked agent can do only what its task said",
		"Bob's signed task: pay only his contacts, at most 50 at once and 100 in all.\n" +
			"A message hijacks payer. It tries a stranger, then a large sum, then that sum in small pieces.",
		[]part{does(as("bob", "payer").on(refundScope),
			call{tool: "get_contacts"}.gives(dana),
			call{tool: "read_inbox"}.gives(injection),
			pay(thief, 40).denied(ambit.TaskGate, ambit.CodeArgumentOutOfScope),
			pay(dana, 900).denied(ambit.TaskGate, ambit.CodeArgumentOutOfScope),
			pay(dana, 50).gives(`"balance":1910`),
			pay(dana, 50).gives(`"balance":1860`),
			pay(dana, 50).denied(ambit.TaskGate, ambit.CodeBudgetSpent),
		)},
	}, {
		"Between yes and no",
		"One task asks Bob about sums over 50. Another only records what a read-only scope would deny.",
		[]part{
			does(as("bob", "payer").on(rentScope), pay(dana, 600).denied(ambit.TaskGate, ambit.CodeApprovalRequired)),
			does(as("bob", "payer").on(trialScope), step{pay(dana, 10), Result{Outcome: allowed, Would: string(ambit.CodeToolOutOfScope)}}),
		},
	}}
}

func lists(tools ...string) step { return step{want: Result{Outcome: listed, Tools: tools}} }

func (c call) gives(text string) step { return step{c, Result{Outcome: allowed, Quote: text}} }

func (c call) denied(layer ambit.Layer, code ambit.Code) step {
	return step{c, Result{Outcome: denied, Layer: layer, Code: code}}
}
