package ambit.gate_test

import data.ambit.gate

view := {"kind": "tool", "name": "read_file", "action": "view", "target": "file", "risk": "low", "dot_segment": false}

delete := object.union(view, {"name": "remove_file", "action": "delete", "risk": "high"})

admin := role({"*": ["READ", "WRITE"]}, {})

role(allow, except) := {"name": "r", "allow": allow, "except": except}

agent(name, limits) := {"agent": name, "capability": object.union({"tools": ["*"], "max_risk": "high"}, limits)}

judge(roles, chain, item) := verdict if {
	[verdict] := gate.verdicts with input as {
		"categories": {"view": "READ", "create": "WRITE", "delete": "WRITE"},
		"risks": {"low": 0, "medium": 1, "high": 2},
		"roles": roles,
		"chain": chain,
		"items": [item],
	}
}

granted(roles, item) := count(judge(roles, [], item).granted_by)

cuts(limits, item) := [lack.rule | some lack in judge([admin], [agent("a", limits)], item).lacking]

test_a_person_alone_has_their_ceiling if judge([admin], [], view) == {"granted_by": ["r"], "lacking": []}

test_no_role_grants_nothing if granted([], view) == 0

test_roles_give_their_union if granted([role({"*": ["WRITE"]}, {"*": ["delete"]}), role({"file": ["delete"]}, {})], delete) == 1

test_a_types_own_allow_stands_alone if granted([role({"*": ["READ"], "file": ["WRITE"]}, {})], view) == 0

test_a_general_exception_reaches_a_type_with_its_own_allow if {
	granted([role({"*": ["READ", "WRITE"], "file": ["WRITE"]}, {"*": ["delete"]})], delete) == 0
}

test_a_types_own_exception_stands_alone if granted([role({"*": ["WRITE"]}, {"*": ["delete"], "file": ["create"]})], delete) == 1

test_an_exception_may_be_a_category if granted([role({"*": ["delete"]}, {"file": ["WRITE"]})], delete) == 0

test_a_misspelled_exception_grants_nothing if granted([role({"*": ["WRITE"]}, {"*": ["delet"]})], delete) == 0

test_unknown_words_deny if {
	every change in [{"action": "peek"}, {"action": "READ"}, {"risk": "none"}, {"kind": "skill"}, {"target": ""}] {
		granted([role({"*": ["READ", "peek"]}, {})], object.union(view, change)) == 0
	}
}

test_each_key_cuts_by_itself if {
	cuts({}, delete) == []
	cuts({"tools": ["read_*"]}, delete) == ["tools"]
	cuts({"categories": ["READ"]}, delete) == ["categories"]
	cuts({"actions": ["create"]}, delete) == ["actions"]
	cuts({"max_risk": "medium"}, delete) == ["max_risk"]
	cuts({"max_risk": "any"}, view) == ["max_risk"]
}

test_an_empty_list_grants_nothing if {
	every key in ["tools", "categories", "actions"] {
		cuts({key: []}, view) == [key]
	}
}

test_every_hop_must_pass if {
	chain := [agent("verifier", {"tools": []}), agent("billing", {}), {"agent": "stranger"}]
	judge([admin], chain, view).lacking == [{"agent": "verifier", "rule": "tools"}, {"agent": "stranger", "rule": "profile"}]
}

test_resources_and_prompts_have_their_own_lists_and_the_same_cuts if {
	every kind, key in {"resource": "resources", "prompt": "prompts"} {
		item := object.union(delete, {"kind": kind})
		cuts({}, item) == [key]
		cuts({key: ["*"]}, item) == []
		cuts({key: ["*"], "max_risk": "low"}, item) == ["max_risk"]
	}
}

test_no_wildcard_covers_a_dot_segment if {
	item := object.union(view, {"kind": "resource", "name": "crm://a/../b", "dot_segment": true})
	cuts({"resources": ["crm://a/*"]}, item) == ["resources"]
	cuts({"resources": ["crm://a/../b"]}, item) == []
}
