//go:build outside

package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ambit-gate/ambit/internal/pgtest"
	"github.com/ambit-gate/ambit/internal/testkit"
)

const replicaPolicy = `
user: alice
roles:
  staff: {allow: {"*": [READ]}}
principals: {alice: [staff], bob: [staff]}
agents:
  helper: {tools: ["*"], max_risk: low}
upstreams:
  mock:
    %s
    tools: {"*": {action: view, target: thing, risk: low}}
`

const replicaSharing = "state: ${STATE}\nkeys: keys.json\ndatabase: ${DATABASE}\n"

// A replicaSet is one config and key file, on one database.
type replicaSet struct {
	*project
	mock     *mock
	database string
}

func newReplicaSet(t *testing.T, script mockScript, extra string) *replicaSet {
	t.Helper()
	s := &replicaSet{mock: newMock(t, script), database: pgtest.URL(t)}
	s.project = newProject(t, map[string]string{
		"ambit.yaml": replicaSharing + fmt.Sprintf(replicaPolicy, s.mock.address()) + extra,
		"any.yaml":   "allow: [READ]\n",
		"twice.yaml": "tools: {echo: {open: true, max_calls: 2}}\n",
	})
	s.env = append(s.env, "DATABASE="+s.database, "STATE=operator")
	s.ambit("keys", "new", "keys.json")
	return s
}

// withState is the same project on another machine.
func (p *project) withState(state string) *project {
	return &project{t: p.t, dir: p.dir, env: append(slices.Clip(p.env), "STATE="+state)}
}

func (s *replicaSet) token(user, scope string) string {
	return s.ambit("task", "new", "--user", user, "--agent", "helper", scope)
}

func (s *replicaSet) sql(statement string) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.database)
	testkit.NoError(s.t, err)
	defer conn.Close(context.Background())
	if _, err := conn.Exec(s.t.Context(), statement); err != nil {
		s.t.Fatal(err)
	}
}

// sentTo is the same client, once its requests go to another replica.
func (c *client) sentTo(s *served) *client {
	moved := s.client(c.clientOptions)
	moved.session = c.session
	return moved
}

// settled asks again while a loaded machine leaves a replica out of touch with the database.
func settled(t testing.TB, ask func() jsonText) (reply jsonText) {
	t.Helper()
	testkit.Eventually(t, "the replica is in touch", func() bool {
		reply = ask()
		return reply.verdict() != "task-gate/state-unavailable"
	})
	return reply
}

func (c *client) wantSettled(tool, arguments, want string) {
	c.t.Helper()
	if reply := settled(c.t, func() jsonText { return c.call(tool, arguments) }); reply.verdict() != want {
		c.t.Errorf("%s %s: want %s, got %s", tool, arguments, want, reply)
	}
}

func (c *client) pingStatus() int { return c.post(c.message("ping", "{}"), nil).status }
