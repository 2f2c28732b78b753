package demo

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/examples/catalog"
	"github.com/ambit-gate/ambit/internal/buildinfo"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/task"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

const signInLife = 24 * time.Hour

// A caller is a person and the agents acting for them, oldest first.
type caller struct {
	person string
	agents []string
	// scope, if set, is that of a task which the person starts for the first agent.
	scope string
}

func as(person string, agents ...string) caller { return caller{person: person, agents: agents} }

func (c caller) on(scope string) caller {
	c.scope = scope
	return c
}

func (c caller) String() string {
	return strings.Join(append([]string{c.person}, c.agents...), " > ")
}

// token returns the caller's bearer: the issuer's, or else that of a new task.
func (s *Stage) token(ctx context.Context, c caller) (string, error) {
	if c.scope == "" {
		return s.signIn(c), nil
	}
	rules, err := scope.Load("task.yaml", []byte(c.scope))
	if err != nil {
		return "", err
	}
	request := ambit.TaskRequest{Agents: c.agents[:1], Scope: rules}
	token, _, err := s.app.Current().StartTask(ctx, ambit.Caller{Principal: c.person}, request, "")
	for _, agent := range c.agents[1:] {
		if err == nil {
			token, err = task.Narrow(token, task.Narrowing{Agent: agent})
		}
	}
	return token, err
}

func (s *Stage) signIn(c caller) string {
	claims := map[string]any{"sub": c.person, "aud": catalog.Audience, "azp": "web-app", "exp": time.Now().Add(signInLife).Unix()}
	if len(c.agents) > 0 {
		nearestFirst := slices.Clone(c.agents)
		slices.Reverse(nearestFirst)
		claims["act"] = nearestFirst
	}
	return s.issuer.Token(claims)
}

func (s *Stage) connect(ctx context.Context, c caller) (*mcp.ClientSession, error) {
	token, err := s.token(ctx, c)
	if err != nil {
		return nil, err
	}
	return mcp.NewClient(&mcp.Implementation{Name: "ambit-demo", Version: buildinfo.Version()}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:   s.endpoint(),
		HTTPClient: oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})),
	}, nil)
}
