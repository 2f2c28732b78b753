package e2e

import (
	"net/http"
	"testing"
)

func TestConsoleKeepsPeopleApart(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	wantVerdict(t, s.consoleAgent("alice", "audit.yaml").call("pay", `{"memo":"private-memo"}`), "ok")
	agent := s.consoleAgent("alice", "pay.yaml")
	waiting := wantVerdict(t, agent.call("pay", `{"amount":500,"memo":"private-memo"}`), "task-gate/approval-required").denial()
	task, decision, approval := s.lastTask(), waiting.str("id"), waiting.str("approval")
	wantVerdict(t, s.consoleAgent("bob", "pay.yaml").call("balance", `{"memo":"bobs-own"}`), "ok")

	byID := []string{"/console/decisions/" + decision, "/console/tasks/" + task, "/console/approvals/" + approval}
	for _, person := range []string{"alice", "sam", "owner"} {
		v := s.signedIn(person)
		v.await("/console/rollout", "would have stopped")
		v.await("/console/decisions", "private-memo")
		for _, path := range byID {
			v.get(path).is(http.StatusOK)
		}
	}

	bob := s.signedIn("bob")
	for _, path := range byID {
		bob.get(path).is(http.StatusNotFound).lacks("alice")
	}
	for _, page := range []string{"decisions", "tasks", "approvals", "rollout"} {
		for _, query := range []string{"", "?person=alice", "?tool=pay", "?task=" + task, "?verdict=asked", "?person=&person=alice"} {
			bob.get("/console/"+page+query).is(http.StatusOK).lacks("private-memo", ">alice<", `"alice"></`, `<option value="alice"`, decision, approval, "/tasks/"+task, `class="count"`)
		}
	}
	bob.await("/console/decisions?person=alice", "Allowed</span><b>1</b>").has("bobs-own", "Asked</span><b>0</b>", "Would deny</span><b>0</b>").lacks(`<option value="pay"`)
	bob.get("/console/rollout?person=alice").has("Nothing would have been denied")
	bob.get("/console/access").is(http.StatusForbidden)
	bob.get("/console/upstreams").is(http.StatusForbidden)
	bob.post("/console/upstreams", "name=bank").is(http.StatusForbidden)

	bob.post("/console/approvals/"+approval, "answer=allow").is(http.StatusNotFound)
	bob.post("/console/revoke", "subject=task&id="+task).is(http.StatusNotFound)
	bob.post("/console/revoke", "subject=agent&id=bot").is(http.StatusForbidden)
	bob.post("/console/revoke", "subject=user&id=alice").is(http.StatusForbidden)
	wantVerdict(t, agent.call("pay", `{"amount":500,"memo":"private-memo"}`), "task-gate/approval-required")
}

func TestConsoleHoldsToApprovers(t *testing.T) {
	t.Parallel()
	s, bank := consoleGateway(t, "")
	agent := s.consoleAgent("alice", "pay.yaml")
	page := "/console/approvals/" + agent.call("wire", `{"to":"x"}`).denial().str("approval")
	for _, person := range []string{"alice", "sam"} {
		v := s.signedIn(person)
		v.get(page).has("You cannot decide").lacks("Approve once")
		v.post(page, "answer=allow").is(http.StatusForbidden)
	}
	mona := s.signedIn("mona")
	mona.get("/console/approvals").has(page, `class="count">1`)
	mona.post(page, "answer=perhaps").is(http.StatusBadRequest)
	mona.post(page, "answer=deny").has("Refused", "by mona")
	mona.post(page, "answer=allow").is(http.StatusConflict)
	wantVerdict(t, agent.call("wire", `{"to":"x"}`), "task-gate/approval-required")
	if calls := bank.calls(); len(calls) != 0 {
		t.Errorf("the bank got %v", calls)
	}
}

func TestConsoleRestoresOnlyWhatOneRevoked(t *testing.T) {
	t.Parallel()
	s, _ := consoleGateway(t, "")
	agent := s.consoleAgent("alice", "pay.yaml")
	form := "subject=task&id=" + s.lastTask()
	alice, sam := s.signedIn("alice"), s.signedIn("sam")

	alice.post("/console/revoke", form).is(http.StatusOK)
	wantVerdict(t, agent.call("balance", `{}`), "tool-gate/revoked")
	alice.post("/console/restore", form).is(http.StatusOK)
	wantVerdict(t, agent.call("balance", `{}`), "ok")

	sam.post("/console/revoke", form).has("Revoked by sam")
	alice.post("/console/revoke", form)
	alice.post("/console/restore", form).is(http.StatusForbidden)
	wantVerdict(t, agent.call("balance", `{}`), "tool-gate/revoked")
	sam.post("/console/revoke", "subject=user&id=sam").is(http.StatusBadRequest)
}

func TestConsoleRefusesCrossSitePosts(t *testing.T) {
	t.Parallel()
	// An origin that may call the gateway still may not post to the console.
	s, _ := consoleGateway(t, "origins: [https://app.example]\n")
	agent := s.consoleAgent("owner", "pay.yaml")
	approval := "/console/approvals/" + agent.call("pay", `{"amount":500}`).denial().str("approval")
	owner := s.signedIn("owner")
	for _, header := range [][]string{
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		{"Origin", "https://other.example"}, {"Origin", "https://app.example"}, {"Origin", "null"},
	} {
		for path, form := range map[string]string{approval: "answer=allow", "/console/revoke": "subject=agent&id=bot", "/console/signout": ""} {
			owner.post(path, form, header...).is(http.StatusForbidden)
		}
	}
	owner.get(approval + "?answer=allow").has("Approve once")
	wantVerdict(t, agent.call("pay", `{"amount":500}`), "task-gate/approval-required")
	owner.post(approval, "answer=allow", "Sec-Fetch-Site", "same-origin", "Origin", s.base).has("Approved")

	header := owner.get("/console/decisions", "Origin", "https://app.example").Header
	for name, want := range map[string]string{"Access-Control-Allow-Origin": "", "Cache-Control": "no-store", "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin"} {
		if got := header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
