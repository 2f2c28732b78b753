//go:build outside

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestReplicasShareBudgetsRoundsAndRevocations(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{Modern: true, Tools: []string{"echo", "ask"}}, "")
	a, b := s.withState("a").serve(), s.withState("b").serve()
	twice := a.client(clientOptions{modern: true, bearer: s.token("alice", "twice.yaml")})
	twice.wantSettled("echo", "{}", "ok")
	twice.sentTo(b).wantSettled("echo", "{}", "ok")
	twice.wantSettled("echo", "{}", "task-gate/budget-spent")

	c := a.client(clientOptions{modern: true, bearer: s.token("alice", "any.yaml"), capabilities: `{"elicitation":{}}`})
	call := jsonText(`{"name":"ask","arguments":{"method":"elicitation/create","params":{"message":"?","requestedSchema":{"type":"object","properties":{}}}}}`)
	first := settled(t, func() jsonText { return c.request("tools/call", call) })
	call = call.with("requestState", first.at("result", "requestState")).with("inputResponses", `{"q":{"action":"decline"}}`)
	if next := settled(t, func() jsonText { return c.sentTo(b).request("tools/call", call) }); !strings.Contains(next.text(), "decline") {
		t.Errorf("after %s, the other replica answered %s", first, next)
	}

	s.ambit("revoke", "--user", "alice")
	time.Sleep(time.Second)
	c.wantSettled("echo", "{}", "tool-gate/revoked")
	c.sentTo(b).wantSettled("echo", "{}", "tool-gate/revoked")
}

func TestReplicasAdoptASessionUntilItEnds(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "")
	a, b := s.withState("a").serve(), s.withState("b").serve()
	alice := a.connect(clientOptions{bearer: s.token("alice", "any.yaml")})
	thief := alice.sentTo(b)
	if thief.bearer = s.token("bob", "any.yaml"); thief.pingStatus() != http.StatusNotFound {
		t.Error("another identity had the session adopted")
	}
	alice.sentTo(b).wantSettled("echo", "{}", "ok")
	if thief.pingStatus() != http.StatusNotFound {
		t.Error("another identity used the adopted session")
	}
	a.kill()
	a = s.withState("a").serve()
	alice.sentTo(a).wantSettled("echo", "{}", "ok")

	if status := alice.sentTo(b).fetch(http.MethodDelete, "", nil).status; status != http.StatusNoContent {
		t.Fatalf("DELETE got %d", status)
	}
	testkit.Eventually(t, "the other replica ends the session", func() bool { return alice.sentTo(a).pingStatus() == http.StatusNotFound })
	if alice.sentTo(b).pingStatus() != http.StatusNotFound || alice.sentTo(a).pingStatus() != http.StatusNotFound {
		t.Error("the ended session came back")
	}
}

func TestReplicasExpireOnlyASessionThatNoneHasSeen(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "limits: {session_idle: 4s}\n")
	a, b := s.withState("a").serve(), s.withState("b").serve()
	options := clientOptions{bearer: s.token("alice", "any.yaml")}
	idle, listening := a.connect(options), a.connect(options)
	listening.listen()
	time.Sleep(6 * time.Second)
	if got, kept := idle.sentTo(b).pingStatus(), listening.sentTo(b).pingStatus(); got != http.StatusNotFound || kept != http.StatusOK {
		t.Errorf("the idle session got %d, and the one in use %d", got, kept)
	}
}

func TestReplicaWithOtherKeysIsRefused(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "")
	s.ambit("task", "list")
	if out := s.run("", "keys", "new", "keys.json"); out.status != 1 {
		t.Errorf("the key file was replaced: %+v", out)
	}
	s.ambit("keys", "new", "other.json")
	for _, edit := range [][2]string{{"keys.json", "other.json"}, {"keys: other.json\n", ""}} {
		s.edit("ambit.yaml", edit[0], edit[1])
		if out := s.withState("b").run("", "serve", "--listen", "127.0.0.1:0"); out.status != 2 || !strings.Contains(out.stderr, "another key file") {
			t.Errorf("after %q: %+v", edit, out)
		}
	}
}

func TestReplicaWithAnOldCopyOfALogIsRefused(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "")
	s.token("alice", "any.yaml")
	testkit.NoError(t, os.CopyFS(s.path("copy"), os.DirFS(s.path("operator"))))
	s.token("alice", "any.yaml")
	if out := s.withState("copy").run("", "serve", "--listen", "127.0.0.1:0"); out.status != 2 || !strings.Contains(out.stderr, "Move it aside") {
		t.Errorf("%+v", out)
	}
}

func TestReplicasSeeAHooksRecordEvenFromAnOutage(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "")
	hook := func(database, file string) string {
		event := jsonf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Read","tool_input":{"file_path":%q}}`, s.dir, s.path(file))
		laptop := s.withState("laptop")
		laptop.env = append(laptop.env, "DATABASE="+database)
		out := laptop.run(string(event), "hook", "claude", "--agent", "helper")
		return out.stdout + out.stderr
	}
	// Its socket would be in this empty folder.
	if answer := hook("postgres:///ambit?host="+t.TempDir(), "first.txt"); !strings.Contains(answer, "deny") {
		t.Errorf("with no database, the hook answered %q", answer)
	}
	// A hook gives the copy only a second, which may be too little on a loaded machine.
	testkit.Eventually(t, "the trail has both calls", func() bool {
		hook(s.database, "second.txt")
		exported := s.ambit("audit", "export")
		return strings.Contains(exported, "first.txt") && strings.Contains(exported, "second.txt")
	})
}

func TestReplicasHaveOneTrail(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{}, "")
	auditor := s.withState("auditor")
	replicas := []*served{s.withState("a").serve(), s.withState("b").serve()}
	c := replicas[0].client(clientOptions{modern: true, bearer: s.token("alice", "any.yaml")})
	if local := s.ambit("audit", "export", "--local"); local == "" || auditor.ambit("audit", "export") != local {
		t.Errorf("a command did not share its record before it ended: %s", local)
	}
	followed := background(t, auditor.command("audit", "tail", "-f", "--json"))
	testkit.Eventually(t, "tail has begun", func() bool { return strings.Contains(followed.String(), "task/new") })

	var want []string
	for i := range 12 {
		want = append(want, fmt.Sprintf(`{"n":%d}`, i))
		c.sentTo(replicas[i%2]).wantSettled("echo", want[i], "ok")
	}
	// Whatever the kill leaves behind, any command there picks up.
	replicas[0].kill()
	replicas[0].ambit("audit", "tail")
	replicas[1].stop()
	var got []string
	for _, r := range auditor.records() {
		if r.Tool == "echo" && r.Decision == "allow" {
			got = append(got, string(r.Arguments))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("exported %v", got)
	}
	testkit.Eventually(t, "tail shows both replicas", func() bool {
		return strings.Contains(followed.String(), want[10]) && strings.Contains(followed.String(), want[11])
	})
	for command, part := range map[string]string{"audit tail -n 1 --json": want[11], "learn --offline": "from 12 calls", "replay": "12", "audit verify": "(3 logs)"} {
		if out := auditor.ambit(strings.Fields(command)...); !strings.Contains(out, part) {
			t.Errorf("%s lacks %s:\n%s", command, part, out)
		}
	}

	s.write("checkpoints", auditor.ambit("audit", "checkpoint"))
	s.sql(`CREATE TABLE good_lines AS TABLE trail_lines; CREATE TABLE good_logs AS TABLE trail_logs`)
	const longest = ` log = (SELECT log FROM good_logs ORDER BY seq DESC, log LIMIT 1)`
	for finding, damage := range map[string]string{
		":3: edited":    `UPDATE trail_lines SET line = overlay(line placing 'X' from 90) WHERE seq = 3 AND` + longest,
		":4: removed":   `DELETE FROM trail_lines WHERE seq = 3 AND` + longest,
		":4: reordered": `UPDATE trail_lines t SET line = (SELECT line FROM good_lines g WHERE g.log = t.log AND g.seq = 7 - t.seq) WHERE seq IN (3, 4) AND` + longest,
		"cut-off":       `DELETE FROM trail_lines WHERE seq > 3 AND` + longest + `; UPDATE trail_logs SET seq = 3 WHERE` + longest,
		"missing":       `DELETE FROM trail_logs WHERE` + longest,
		"retention":     `DELETE FROM trail_lines WHERE` + longest + `; UPDATE trail_logs SET expiry = head WHERE` + longest,
		"checkpoint":    `DELETE FROM trail_lines WHERE` + longest + `; DELETE FROM trail_logs WHERE` + longest,
	} {
		s.sql(damage)
		args := []string{"audit", "verify"}
		if finding == "checkpoint" {
			args = append(args, "--checkpoint", "checkpoints")
		}
		if out := auditor.run("", args...); out.status != 1 || !strings.Contains(out.stdout, finding) {
			t.Errorf("want %s, got %+v", finding, out)
		}
		s.sql(`TRUNCATE trail_lines, trail_logs; INSERT INTO trail_lines TABLE good_lines; INSERT INTO trail_logs TABLE good_logs`)
	}
	auditor.ambit("audit", "verify", "--checkpoint", "checkpoints")
}

func TestReplicaMoveKeepsEverything(t *testing.T) {
	t.Parallel()
	s := newReplicaSet(t, mockScript{Tools: []string{"echo", "read", "send", "pay"}}, "")
	s.write("old.yaml", "state: operator\n"+fmt.Sprintf(replicaPolicy, s.mock.address()))
	s.write("scope.yaml", `tools: {echo: {max_calls: 2}, read: {}, send: {never_after: [read]}, pay: {always_ask: true}}`)
	s.edit("ambit.yaml", "keys.json", "operator/keys.json")
	token := s.ambit("-c", "old.yaml", "task", "new", "--agent", "helper", "scope.yaml")
	bob := s.ambit("-c", "old.yaml", "task", "new", "--user", "bob", "--agent", "helper", "any.yaml")
	s.ambit("-c", "old.yaml", "revoke", "--user", "bob")
	old := s.serve("-c", "old.yaml")
	c := old.client(clientOptions{modern: true, bearer: token})
	c.wantSettled("echo", "{}", "ok")
	c.wantSettled("read", "{}", "ok")
	s.ambit("-c", "old.yaml", "approvals", "allow", c.call("pay", "{}").denial().str("approval"))

	refused := func(why string, args ...string) {
		t.Helper()
		if out := s.run("", args...); out.status == 0 || !strings.Contains(out.stderr, why) {
			t.Fatalf("%v should say %q: %+v", args, why, out)
		}
	}
	refused("stop it first", "move")
	old.stop()
	refused("run `ambit move`", "task", "list")
	s.withState("other").ambit("task", "list")
	s.sql(`INSERT INTO tickets VALUES ('x', 9e18, '{}')`)
	refused("not empty", "move")
	// A failure at the last step leaves nothing behind.
	s.sql(`TRUNCATE tickets; ALTER TABLE trail_logs ADD CONSTRAINT fails CHECK (seq < 0)`)
	refused("fails", "move")
	s.sql(`ALTER TABLE trail_logs DROP CONSTRAINT fails`)

	views := func(p *project, config string) (all string) {
		for _, command := range []string{"task list", "approvals list", "revoke list", "keys list", "audit export"} {
			all += p.ambit(append(strings.Fields(command), "--json", "-c", config)...)
		}
		return all
	}
	before := views(s.project, "old.yaml")
	s.write("checkpoint", s.ambit("-c", "old.yaml", "audit", "checkpoint"))
	s.ambit("move")
	// As if it had been killed just after its commit.
	testkit.NoError(t, os.Rename(s.path("operator/state.db.moved"), s.path("operator/state.db.moving")))
	refused("run it again", "-c", "old.yaml", "task", "list")
	s.ambit("move")
	refused("moved already", "move")
	refused("was moved", "-c", "old.yaml", "task", "list")

	elsewhere := s.withState("elsewhere")
	if after := views(elsewhere, "ambit.yaml"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	c = c.sentTo(elsewhere.serve())
	for _, step := range [][2]string{{"echo"}, {"echo", "task-gate/budget-spent"}, {"send", "task-gate/out-of-order"}, {"pay"}, {"pay", "task-gate/approval-required"}} {
		c.wantSettled(step[0], "{}", cmp.Or(step[1], "ok"))
	}
	c.bearer = bob
	c.wantSettled("echo", "{}", "tool-gate/revoked")
	elsewhere.ambit("audit", "verify", "--checkpoint", "checkpoint")
}
