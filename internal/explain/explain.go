// Package explain shows how the gate would decide one call, and changes nothing.
package explain

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/hook"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/task"
)

// A Question is one call, and who makes it.
type Question struct {
	Who app.Who
	// Token is a task's token, or "".
	Token     string
	Kind      policy.Kind
	Name      string
	Arguments rawjson.Object
}

// An Answer is the decision, and how it came about.
type Answer struct {
	Allowed  bool        `json:"allowed"`
	Layer    ambit.Layer `json:"layer"`
	Code     ambit.Code  `json:"code"`
	Agent    string      `json:"agent"`
	Argument string      `json:"argument"`
	Rule     string      `json:"rule"`
	Reason   string      `json:"reason"`
	// Message is what the model would be told.
	Message string        `json:"message"`
	Steps   []audit.Step  `json:"steps"`
	Would   []audit.Would `json:"would"`

	Principal   string       `json:"principal"`
	Chain       []string     `json:"chain"`
	Kind        policy.Kind  `json:"kind"`
	Name        string       `json:"name"`
	Declaration *Declaration `json:"declaration"`
	// Hints say what to look at or change, and Unchecked what a real call would also meet.
	Hints     []string `json:"hints"`
	Unchecked []string `json:"unchecked"`
}

// A Declaration is the one that covers the call.
type Declaration struct {
	policy.Declaration
	Category string `json:"category"`
	Upstream string `json:"upstream"`
	Position string `json:"position"`
}

// Ask decides the question on the config's real state, so that revocations and
// budgets count. It starts no upstream, and has no audit log to write to.
func Ask(ctx context.Context, cfg *config.Config, q *Question) (_ *Answer, err error) {
	var on ambit.Config
	// Where nothing has run yet there is nothing to see, and no reason to create a database.
	if _, missing := os.Stat(cfg.State); cfg.Database != "" || !errors.Is(missing, fs.ErrNotExist) {
		state, err := store.Open(ctx, cfg.State, cfg.Database)
		if err != nil {
			return nil, err
		}
		defer state.Close()
		on.State = state
	}
	if q.Token != "" {
		if on.Keys, err = app.OpenKeys(cfg); err != nil {
			return nil, err
		}
	}
	here, err := hook.Here(cfg)
	if err != nil {
		return nil, err
	}
	options := app.Options{Projects: []string{here.Root}}
	if q.Who.ScopeFile != "" {
		path, _ := filepath.Abs(q.Who.ScopeFile)
		options.Guarded = []string{path}
	}
	s, err := app.DetachedWith(cfg, on, options)
	if err != nil {
		return nil, err
	}
	call := s.Call(q.Kind, q.Name)
	if call.Arguments = q.Arguments; call.Declaration != nil && call.Upstream == "" {
		call.Local = here
	}
	caller, err := q.caller(ctx, s)
	if err != nil {
		return nil, err
	}
	d := s.Gate.Explain(ctx, caller, call)
	a := &Answer{
		Allowed: d.Allowed(), Rule: d.Rule, Reason: secret.Scrub(d.Reason), Steps: d.Steps, Would: d.Would,
		Principal: caller.Principal, Chain: caller.Agents(), Kind: q.Kind, Name: q.Name,
	}
	if denial := d.Denial; denial != nil {
		a.Layer, a.Code, a.Agent, a.Argument, a.Message = denial.Layer, denial.Code, denial.Agent, denial.Argument, secret.Scrub(denial.Message)
	}
	for i := range a.Steps {
		a.Steps[i].Detail = secret.Scrub(a.Steps[i].Detail)
	}
	for i := range a.Would {
		a.Would[i].Reason = secret.Scrub(a.Would[i].Reason)
	}
	a.annotate(s, q, &caller, &call)
	return a, nil
}

func (q *Question) caller(ctx context.Context, s *app.Snapshot) (ambit.Caller, error) {
	if q.Token != "" {
		if !task.IsToken(q.Token) || task.IsSigned(q.Token) {
			return ambit.Caller{}, app.ConfigError(errors.New("standard input holds no task token, as `ambit task new` prints one"))
		}
		// A token that is not accepted makes a caller who is denied, with the reason.
		caller, _ := s.Gate.Present(ctx, ambit.Caller{Principal: q.Who.User}, q.Token, task.Request{})
		return caller.Through(q.Who.Agents...), nil
	}
	caller, err := s.Caller(&q.Who)
	if err != nil || q.Who.ScopeFile == "" {
		return caller, err
	}
	onTask, err := s.OnNewTask(ctx, caller, q.Who.ScopeFile)
	if _, denied := errors.AsType[*ambit.Denial](err); denied {
		return caller, nil // Whatever keeps this caller from starting a task denies the call too.
	}
	return onTask, app.ConfigError(err)
}
