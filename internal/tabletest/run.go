package tabletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/hook"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// Run runs the tables in the files against a config. Its error is a fault in one of them.
func Run(ctx context.Context, configPath string, files []string) (*Report, error) {
	tables, errs := make([]*Table, len(files)), make([]error, len(files))
	for i, path := range files {
		tables[i], errs[i] = load(path)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, app.ConfigError(err)
	}
	report := new(Report)
	for _, t := range tables {
		b, err := newBench(configPath, t)
		if err != nil {
			return nil, app.ConfigError(err)
		}
		for _, c := range t.Cases {
			result, err := b.run(ctx, c)
			if err != nil {
				return nil, app.ConfigError(t.file.Locate(source.At(c.at, err)))
			}
			report.add(result)
		}
	}
	return report, context.Cause(ctx)
}

// A bench is one table's gate. It is also that gate's state and clock, which each case starts afresh.
type bench struct {
	state.Store
	waited time.Duration

	table    *Table
	snapshot *app.Snapshot
	here     *ambit.Local
}

func (b *bench) now() time.Time { return time.Now().Add(b.waited) }

func newBench(configPath string, t *Table) (*bench, error) {
	cfg, err := config.LoadWith(configPath, func(_ jsontext.Pointer, name string, _ bool) (string, bool) {
		if value, ok := t.Env[name]; ok {
			return value, true
		}
		return os.LookupEnv(name)
	})
	if err != nil {
		return nil, err
	}
	b := &bench{table: t}
	if b.here, err = hook.Here(cfg); err != nil {
		return nil, err
	}
	b.snapshot, err = app.DetachedWith(cfg, ambit.Config{State: b, Now: b.now}, app.Options{Projects: []string{b.here.Root}})
	return b, err
}

func (b *bench) run(ctx context.Context, c *Case) (*Result, error) {
	b.Store, b.waited = state.NewMemoryAt(b.now), 0
	caller, err := b.caller(ctx, c)
	if err != nil {
		return nil, err
	}
	result := &Result{Name: c.Name, File: b.table.file.Name, Line: b.table.file.Line(c.at), Passed: true, Warnings: b.unknown(c, caller)}
	for subject, ids := range map[state.Subject][]string{state.SubjectUser: c.Revoked.Users, state.SubjectAgent: c.Revoked.Agents} {
		for _, id := range ids {
			if err := b.Revoke(ctx, state.Revocation{Subject: subject, ID: id, At: b.now(), By: "the table"}); err != nil {
				return nil, source.At("/revoked", err)
			}
		}
	}
	for _, call := range c.Calls {
		step, err := b.call(ctx, caller, call)
		if err != nil {
			return nil, err
		}
		result.Calls, result.Passed = append(result.Calls, step), result.Passed && step.Passed
		// A misspelt name or an outage would make any denial come true.
		accidents := []ambit.Code{ambit.CodeToolUndeclared, ambit.CodeCeilingUnavailable, ambit.CodePolicyUnavailable, ambit.CodeIdentityUnreadable}
		if step.Passed && call.want.Code == "" && slices.Contains(accidents, ambit.Code(step.Got.Code)) {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s was denied only as %s; expect that code if you mean it", call.name, step.Got.Code))
		}
	}
	return result, nil
}

// unknown says which of the caller's names the config gives nothing.
func (b *bench) unknown(c *Case, caller ambit.Caller) (warnings []string) {
	roles := slices.Sorted(maps.Keys(b.snapshot.Config.Roles))
	for _, role := range c.Roles {
		if !slices.Contains(roles, role) {
			warnings = append(warnings, fmt.Sprintf("role %q is not in `roles`, so grants nothing%s", role, source.Suggest(role, roles)))
		}
	}
	if c.Roles != nil {
		// A table that speaks for the token, even to give it no role, needs no entry under principals.
		caller.Roles = roles
	}
	return append(warnings, b.snapshot.Unknown(caller)...)
}

func (b *bench) caller(ctx context.Context, c *Case) (ambit.Caller, error) {
	person := ambit.Caller{Principal: cmp.Or(c.User, b.snapshot.Config.User), Roles: c.Roles, Claims: c.Claims}
	if person.Principal == "" {
		return person, errors.New("say who is calling with `user`, here or in the config")
	}
	if c.task == nil {
		return person.Through(c.Agents...), nil
	}
	_, t, err := b.snapshot.Gate.StartTask(ctx, person, ambit.TaskRequest{Agents: c.Agents, Scope: c.task})
	if _, denied := errors.AsType[*ambit.Denial](err); denied {
		return person.Through(c.Agents...), nil // Whatever keeps this caller from starting a task denies each call too.
	} else if err != nil {
		return person, source.At("/task", err)
	}
	for i, n := range c.Narrow {
		if t, err = t.With(task.Narrowing{Agent: n.Agent, Scope: n.scope}); err != nil {
			return person, source.At(source.Element("/narrow", i), err)
		}
	}
	return person.On(t), nil
}

func (b *bench) call(ctx context.Context, caller ambit.Caller, c *Call) (Step, error) {
	b.waited += c.Wait
	gate, call := b.snapshot.Gate, b.snapshot.Call(c.kind, c.name)
	if call.Arguments = c.arguments; call.Declaration != nil && call.Upstream == "" {
		call.Local = b.here
	}
	step := Step{Line: b.table.file.Line(c.at), Name: c.name, Expected: c.want}
	var listed *bool
	if c.want.Listed != nil {
		// What empties a list shows as the tool not being listed.
		shown, _ := gate.Filter(ctx, caller, []ambit.Call{call})
		listed = &shown[0]
	}
	if c.want.Decision == "" {
		reach := gate.Survey(ctx, caller, []ambit.Call{call})[0]
		step.Got.Listed, step.Rule, step.Reason = listed, reach.Rule, reach.Reason
		step.Passed = c.want.metBy(step.Got)
		return step, nil
	}
	d := gate.Authorize(ctx, caller, call)
	step.Got, step.Rule, step.Reason = outcomeOf(d), d.Rule, secret.Scrub(d.Reason)
	step.Got.Listed = listed
	if step.Passed = c.want.metBy(step.Got); step.Passed && c.ApprovedBy != "" {
		err := errors.New("nothing waits for approval")
		if d.Denial.Pending != nil {
			err = gate.Approve(ctx, ambit.Caller{Principal: c.ApprovedBy}, d.Denial.Pending, true)
		}
		if err != nil {
			step.Passed, step.Reason = false, fmt.Sprintf("%s could not approve: %v", c.ApprovedBy, err)
		}
	}
	outcome := ambit.Outcome{Status: audit.StatusOK, Result: c.Result}
	if c.Fails {
		outcome.Status = audit.StatusError
	}
	return step, d.Finish(ctx, outcome)
}
