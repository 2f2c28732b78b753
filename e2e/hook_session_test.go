package e2e

import (
	"regexp"
	"strings"
	"sync"
	"testing"
)

func TestHookSessionIsOneTask(t *testing.T) {
	t.Parallel()
	scope := `{allow: [WebFetch, Read], tools: {Bash: {max_calls: 2, args: {command: {command: [ls]}}}, Write: {open: true, never_after: [WebFetch]}}}`
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig + "hook: {subagent: coder}", "scope.yaml": scope}, "--agent", "coder", "--task", "scope.yaml")
	const other, subagent = `"session_id":"s2"`, `"agent_id":"1","agent_type":"Explore"`
	h.want("silent", "Bash", hookList)
	h.want("silent", "Bash", hookList, subagent)
	h.want("deny budget-spent", "Bash", hookList)
	h.want("silent", "WebFetch", `{"url":"https://other.test/"}`, subagent)
	h.want("deny out-of-order", "Write", hookWrite)
	id := regexp.MustCompile(`hook-[0-9a-f]+`).FindString(h.ambit("task", "list", "--json"))
	if shown := h.ambit("task", "show", id); !strings.Contains(shown, "max_calls") {
		t.Errorf("the task shows no budget:\n%s", shown)
	}
	h.want("silent", "Bash", hookList, other)
	h.want("silent", "Write", hookWrite, other)

	// An edit applies at once, and resets nothing.
	h.write("scope.yaml", strings.Replace(scope, "max_calls: 2", "max_calls: 3", 1))
	h.want("silent", "Bash", hookList)
	h.want("deny budget-spent", "Bash", hookList)
	h.write("scope.yaml", strings.Replace(scope, "{allow", "{ttl: 1ms, allow", 1))
	h.want("deny task-expired", "Read", "{}")
	h.write("scope.yaml", scope)
	h.want("deny budget-spent", "Bash", hookList)

	h.ambit("revoke", "--task", id)
	h.want("deny revoked", "Read", "{}")
	h.want("silent", "Read", "{}", other)
}

func TestHookRunsShareABudgetExactly(t *testing.T) {
	t.Parallel()
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig, "scope.yaml": `tools: {Bash: {open: true, max_calls: 3}}`}, "--task", "scope.yaml")
	answers := make([]string, 8)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = h.answer("claude", h.event("Bash", hookList)) })
	}
	wg.Wait()
	if all := strings.Join(answers, "\n"); strings.Count(all, "silent") != 3 || strings.Count(all, "budget-spent") != 5 {
		t.Errorf("want three calls to pass:\n%s", all)
	}
}

func TestHookApprovalIsUsedOnce(t *testing.T) {
	t.Parallel()
	h := newHooked(t, map[string]string{"ambit.yaml": hookConfig, "scope.yaml": `tools: {Bash: {open: true, always_ask: true}}`}, "--task", "scope.yaml")
	const bypass = `"permission_mode":"bypassPermissions"`
	h.want("ask needs approval", "Bash", hookList, `"permission_mode":"acceptEdits"`)
	told := regexp.MustCompile("`ambit (approvals allow .*)`").FindStringSubmatch(h.want("deny approval-required", "Bash", hookList, bypass))
	h.ambit(strings.Fields(told[1])...)
	h.want("silent", "Bash", hookList, bypass)
	h.want("deny approval-required", "Bash", hookList, bypass)
}
