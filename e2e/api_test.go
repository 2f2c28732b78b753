package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/task"
)

// api posts to the API, and holds the exchange to the description that the gateway serves.
func (d *desk) api(path, bearer string, body jsonText, headers ...string) httpReply {
	d.t.Helper()
	return d.apiBy(http.MethodPost, path, bearer, body, headers...)
}

func (d *desk) apiBy(method, path, bearer string, body jsonText, headers ...string) httpReply {
	d.t.Helper()
	c := d.as(bearer, headers...)
	c.modern, c.url = false, d.base+path
	reply := c.fetch(method, body, nil)
	if reply.header.Get("Cache-Control") != "no-store" {
		d.t.Errorf("%s may be cached", path)
	}
	description := fetch(d.t, d.base+"/v1/openapi.json", "", "", nil).body
	operation := description.at("paths", path, strings.ToLower(method))
	response := operation.at("responses", strconv.Itoa(reply.status))
	if name, ok := strings.CutPrefix(response.str("$ref"), "#/components/responses/"); ok {
		response = description.at("components", "responses", name)
	}
	if response == "" || (response.at("content") == "") != (reply.body == "") {
		d.t.Fatalf("%s: the description has no such answer: %d %s", path, reply.status, reply.body)
	}
	if reply.body != "" {
		validate(d.t, description, response.at("content", reply.header.Get("Content-Type"), "schema"), reply.body)
	}
	if reply.status == http.StatusOK && body != "" && !strings.Contains(string(reply.body), `"decision":false`) {
		validate(d.t, description, operation.at("requestBody", "content", "application/json", "schema"), body)
	}
	return reply
}

func validate(t testing.TB, description, schema, value jsonText) {
	t.Helper()
	whole := strings.ReplaceAll(string(jsonf(`{"allOf":[%s],"$defs":%s}`, schema, description.at("components", "schemas"))), "#/components/schemas/", "#/$defs/")
	var parsed jsonschema.Schema
	var instance any
	testkit.NoError(t, parsed.UnmarshalJSON([]byte(whole)))
	resolved, err := parsed.Resolve(nil)
	if err == nil {
		err = json.Unmarshal(jsontext.Value(value), &instance)
	}
	if err == nil {
		err = resolved.Validate(instance)
	}
	if err != nil {
		t.Errorf("%s does not fit its description: %v", value, err)
	}
}

// expectStatus also looks for text in the body.
func (d *desk) expectStatus(reply httpReply, status int, text string) jsonText {
	d.t.Helper()
	if reply.status != status || !strings.Contains(string(reply.body), text) {
		d.t.Errorf("got %d %.400s, want %d and %q", reply.status, reply.body, status, text)
	}
	return reply.body
}

const oneRead = `{"agent":"payer","scope":{"tools":{"read_mail":{"max_calls":1}}}}`

func TestAPIStartsTasksOnlyForThoseWhoMay(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	person := d.issuer.Token(map[string]any{"sub": "carol", "azp": "web", "aud": "ambit", "roles": []string{"reader"}})
	token := d.expectStatus(d.api("/v1/tasks", person, oneRead), 200, "").str("token")
	d.expect(d.as(token), "read_mail", "ok")
	d.expect(d.as(token), "read_mail", overBudget)

	started := d.api("/v1/tasks", d.login("alice", "web"), oneRead, "Ambit-Chain", "planner").body
	if shown := d.shown(started.str("token")); shown.str("chain", 0) != "planner" || shown.str("chain", 1) != "payer" || shown.str("id") != started.str("id") {
		t.Errorf("%s started %s", started, shown)
	}
	d.expectStatus(d.api("/v1/tasks", d.login("alice", "planner"), oneRead), 200, "")
	d.expectStatus(d.api("/v1/tasks", d.login("alice", "payer"), oneRead), 403, "start_tasks")
	d.expectStatus(d.api("/v1/tasks", d.login("alice", "planner"), oneRead, "Ambit-Chain", "payer"), 403, "start_tasks")
	d.expectStatus(d.api("/v1/tasks", d.login("alice", "unmapped"), oneRead), 403, "identity-unreadable")
	d.expectStatus(d.api("/v1/tasks", token, oneRead), 403, "cannot start another")
	d.expectStatus(d.api("/v1/tasks", person, oneRead, "Ambit-Task", token), 403, "cannot start another")
	d.expectStatus(d.api("/v1/tasks", person, oneRead, "Ambit-Task", "junk"), 403, "task-invalid")
	d.expectStatus(d.api("/v1/tasks", deskSecret, oneRead), 401, "")
	if reply := d.api("/v1/tasks", "", oneRead); reply.status != 401 || reply.header.Get("WWW-Authenticate") == "" {
		t.Errorf("with no bearer: %+v", reply)
	}
	d.ambit("revoke", "--user", "carol")
	d.expectStatus(d.api("/v1/tasks", person, oneRead), 403, "revoked")
}

func TestAPITreatsTheLocalCallersHopsLikeAnyOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"ambit.yaml": deskPolicy, "scope.yaml": deskEverything})
	serving := func(who ...string) *desk { return &desk{served: p.serve(append(who, "--user", "alice")...)} }
	d := serving("--agent", "planner")
	if shown := d.shown(d.api("/v1/tasks", "", oneRead).body.str("token")); shown.str("chain", 0) != "planner" {
		t.Errorf("the task lost a hop: %s", shown)
	}
	d.expectStatus(serving("--agent", "payer").api("/v1/tasks", "", oneRead), 403, "start_tasks")
	d.expectStatus(serving("--agent", "planner", "--task", "scope.yaml").api("/v1/tasks", "", oneRead), 403, "cannot start another")
}

func TestAPINamesWhatIsWrongWithARequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	person := d.login("alice", "web")
	for body, cause := range map[jsonText]string{
		``:                                     "cannot be read",
		`[]`:                                   "object",
		`{"agent":"payer"}`:                    "scope is required",
		`{"scope":{},"scope":{}}`:              "duplicate",
		`{"scope":{},"agnet":"payer"}`:         `did you mean \"agent\"`,
		`{"scope":{},"agent":null}`:            "agent must be",
		`{"scope":{},"proof":"no"}`:            "proof must be",
		`{"scope":null}`:                       "scope",
		`{"scope":{"denny":["x"]}}`:            "denny",
		`{"scope":{"ttl":"2h"}}`:               "max_ttl",
		`{"scope":{"args":{"a":{"max":"x"}}}}`: "max",
	} {
		d.expectStatus(d.api("/v1/tasks", person, body), 400, cause)
	}
	d.expectStatus(d.api("/v1/tasks", person, oneRead, "Content-Type", "text/plain"), 400, "Content-Type")
	d.expectStatus(d.api("/v1/tasks", person, jsonf(`{"scope":{"description":%q}}`, strings.Repeat("x", task.MaxSize))), 413, "limit")

	flood := d.as(person)
	flood.url = d.base + "/v1/tasks"
	testkit.Eventually(t, "the rate limit bites", func() bool {
		for range 200 {
			if flood.post("{}", nil).status == http.StatusTooManyRequests {
				return true
			}
		}
		return false
	})
	d.expectStatus(d.api("/v1/tasks", d.login("bob", "web"), oneRead), 200, "")
}

func TestAPIRetryGetsTheSameTask(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	processes, person := []*desk{d, d.second()}, d.login("alice", "web")
	tokens := make([]string, 16)
	var wg sync.WaitGroup
	for i := range tokens {
		wg.Go(func() {
			tokens[i] = processes[i%2].api("/v1/tasks", person, oneRead, "Idempotency-Key", "k").body.str("token")
		})
	}
	wg.Wait()
	for _, token := range tokens {
		if token == "" || token != tokens[0] {
			t.Fatalf("the retries got %q", tokens)
		}
	}
	d.expect(d.as(tokens[0]), "read_mail", "ok")
	d.expectStatus(d.api("/v1/tasks", person, `{"scope":{"allow":["*"]}}`, "Idempotency-Key", "k"), 422, "Idempotency-Key")
	d.ambit("keys", "rotate")
	d.expect(d.as(d.api("/v1/tasks", d.login("alice", "web"), oneRead, "Idempotency-Key", "k").body.str("token")), "read_mail", overBudget)
	for _, other := range [][2]string{{person, "k2"}, {d.login("bob", "web"), "k"}, {d.login("alice", "planner"), "k"}} {
		d.expect(d.as(d.api("/v1/tasks", other[0], oneRead, "Idempotency-Key", other[1]).body.str("token")), "read_mail", "ok")
	}
}

func TestAPINarrowsAndShedsNoHop(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const path = "/v1/tasks/narrow"
	token := d.newTask("{allow: [SEND], tools: {read_mail: {max_calls: 1}}}", "--agent", "planner")
	child := d.as(d.api(path, token, `{"agent":"payer","scope":{"allow":["read_mail","delete_mail"]}}`).body.str("token"))
	d.expect(child, "send_money", outOfTask)
	d.expect(child, "delete_mail", outOfTask)
	d.expect(child, "read_mail", "ok")
	d.expect(d.as(token), "read_mail", overBudget)
	for _, reply := range []httpReply{
		d.api(path, token, `{"agent":"payer"}`, "Ambit-Chain", "checker"),
		d.api(path, d.login("alice", "checker-app"), `{"agent":"payer"}`, "Ambit-Task", token),
	} {
		d.expect(d.as(reply.body.str("token")), "send_money", "tool-gate/capability")
	}
	d.expectStatus(d.api(path, d.login("alice", "web"), oneRead), 400, "no task to narrow")
	d.expectStatus(d.api(path, token, `{}`), 400, "say how")
	d.expectStatus(d.api(path, token, `{"scope":{"mode":"audit"}}`), 400, "audit mode")
	d.expectStatus(d.api(path, token, `{"agent":"alice"}`), 403, "identity-unreadable")

	proved := d.api(path, token, `{"proof":"required"}`).body.str("token")
	d.expectStatus(d.api(path, proved, oneRead), 401, "")
	covered := task.Request{Method: "POST", Name: path, Arguments: []byte(oneRead)}
	d.expectStatus(d.api(path, d.sign(proved, covered), `{"agent":"payer"}`), 401, "")
	d.expectUnauthorized(d.as(d.expectStatus(d.api(path, d.sign(proved, covered), oneRead), 200, "").str("token")), "a child of a token that needs proof")
	d.ambit("revoke", "--task", token)
	d.expectStatus(d.api(path, token, oneRead), 403, "revoked")
}
