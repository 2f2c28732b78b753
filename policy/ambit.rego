# Ambit's tool gate: the person's ceiling, intersected with the capability of
# every agent in the chain.
#
#   input.categories  {action: category}
#   input.risks       {risk: rank}, where a higher rank is riskier
#   input.roles       [{name, allow, except}]
#   input.chain       [{agent, capability}]; an agent with no profile has no capability
#   input.items       [{kind, name, action, target, risk, dot_segment}]
package ambit.gate

# One verdict an item. It allows when some role grants and no hop is lacking.
verdicts := [verdict(item.kind, item.action, item.target, item.risk, naming) |
	some item in input.items

	# The hops whose capability names the item, outright or by a pattern. No
	# wildcard may stand for part of a URI such as crm://customers/../admin.
	outright := {i | names[item.kind][i].exact[item.name]}
	by_pattern := {i | not item.dot_segment; regex.match(names[item.kind][i].wild, item.name)}
	naming := outright | by_pattern
]

# The name is not an argument, so OPA works this out once for items that are alike.
verdict(kind, action, target, risk, naming) := {
	"granted_by": granted_by(kind, action, target, risk),
	"lacking": [{"agent": hop.agent, "rule": rule} |
		some i, hop in input.chain
		rule := first_cut(hop, i in naming, kind, action, risk)
	],
}

# Each kind of item, and the key of a capability that names it.
name_keys := {"tool": "tools", "resource": "resources", "prompt": "prompts"}

# The ceiling.

granted_by(kind, action, target, risk) := [role.name |
	name_keys[kind]
	input.risks[risk]
	target != ""
	words := {action, input.categories[action]}
	some role in input.roles
	grants(role, target, words)
]

grants(role, target, words) if {
	words & listed(role.allow, target) != set()
	excepted := listed(role.except, target)
	words & excepted == set()

	# A misspelled exception must not leave granted what it was meant to take away.
	excepted - known_words == set()
}

# "*" stands in only where the type has no key of its own.
listed(table, target) := {word | some word in object.get(table, target, object.get(table, "*", []))}

known_words := {word | some action, category in input.categories; some word in [action, category]}

# Capabilities.

# The first key of a hop's capability that refuses; undefined if none does.
first_cut(hop, named, kind, action, risk) := "profile" if {
	not hop.capability
} else := object.get(name_keys, kind, "tools") if {
	not named
} else := "categories" if {
	not admits(hop.capability, "categories", object.get(input.categories, action, null))
} else := "actions" if {
	not admits(hop.capability, "actions", action)
} else := "max_risk" if {
	not within(risk, hop.capability)
}

# A list that is left out cuts nothing. An empty one admits nothing.
admits(capability, key, word) if word in object.get(capability, key, [word])

within(risk, capability) if input.risks[risk] <= input.risks[capability.max_risk]

# For each kind, what each hop names.
names := {kind: {i: matcher(hop.capability[key]) | some i, hop in input.chain} | some kind, key in name_keys}

matcher(patterns) := {
	"exact": {pattern | some pattern in patterns},
	"wild": expression([quote(pattern) | some pattern in patterns; contains(pattern, "*")]),
}

# In a pattern, * is any run of characters and nothing else is special.
quote(pattern) := replace(regex.replace(pattern, `[][\\.+?(){}|^$]`, `\$0`), "*", ".*")

expression(choices) := concat("", ["(?s)^(?:", concat("|", choices), ")$"]) if {
	choices != []
} else := `[^\s\S]`

# What Ambit asks of an OPA server. There the operator's deny rules live in
# package ambit, and see input.call as their input.

decision := {"version": 1, "verdicts": verdicts, "deny": denied, "argument_keys": argument_keys}

default denied := false

denied := messages if {
	call := input.call
	verdicts[0].granted_by != []
	messages := data.ambit.deny with input as call
}

default argument_keys := []

argument_keys := data.ambit.argument_keys
