package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
)

// DefaultDeadline is how long a run may take before it denies. A host that times out lets the call run.
const DefaultDeadline = 4 * time.Second

const door = "hook"

// A Run is one run of the hook.
type Run struct {
	Host     *Host
	Config   string
	Who      app.Who
	Deadline time.Duration
}

// Answer judges the event on stdin, and returns the exit status: 0 or blocked.
// It returns by the deadline, or when ctx ends, whatever is still under way.
func (r *Run) Answer(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) int {
	type result struct {
		answer
		host *Host
	}
	done := make(chan result, 1)
	go func() {
		out := result{host: r.Host}
		defer func() {
			if value := recover(); value != nil {
				out.answer = failure(fmt.Errorf("internal error: %v", value))
			}
			done <- out
		}()
		// The gate gives up a little sooner, so that a stalled supplier is recorded as such.
		ctx, cancel := context.WithTimeout(ctx, r.Deadline*3/4)
		defer cancel()
		e, unreadable := readEvent(r.Host, stdin)
		if e != nil {
			out.host = e.host
		}
		var err error
		if out.answer, err = r.judge(ctx, e, unreadable); err != nil {
			out.answer = failure(err)
		}
	}()
	select {
	case out := <-done:
		return out.write(out.host, stdout, stderr)
	case <-ctx.Done():
		return Refuse(r.Host, errors.New("it was told to stop"), stdout, stderr)
	case <-time.After(r.Deadline):
		return Refuse(r.Host, fmt.Errorf("the event did not end, or no decision came, within %v", r.Deadline), stdout, stderr)
	}
}

// judge decides the event or, if there is none, records that it was unreadable.
func (r *Run) judge(ctx context.Context, e *event, unreadable error) (_ answer, err error) {
	cfg, err := config.Load(r.Config)
	if err != nil {
		return answer{}, errors.Join(err, unreadable)
	}
	e = cmp.Or(e, &event{host: r.Host})
	here, err := locate(cfg, e)
	if err != nil {
		return answer{}, err
	}
	who, err := r.who(cfg)
	if err != nil {
		return answer{}, err
	}
	options := app.Options{Guarded: []string{who.ScopeFile}, Projects: []string{here.Root}, OneCall: true}
	// A host reads what comes on stderr as part of the answer, so nothing is logged.
	a, err := app.OpenWith(ctx, cfg, slog.New(slog.DiscardHandler), options)
	if err != nil {
		return answer{}, err
	}
	defer func() { err = errors.Join(err, a.Close()) }()

	s := a.Latest()
	caller, err := s.Caller(&who)
	if err != nil {
		return answer{}, err
	}
	caller.Session = e.session
	var calls []ambit.Call
	if err = unreadable; err == nil {
		caller, err = join(ctx, s, caller, who.ScopeFile, e)
	}
	if err == nil {
		calls, err = callsOf(s, e, here)
	}
	if err != nil {
		s.Gate.Refuse(caller, ambit.Call{Door: door, Method: e.name, Name: e.tool, Arguments: e.input}, err)
		return answer{}, err
	}
	// Even then, the session may have been revoked or have run out.
	if e.judgedElsewhere(cfg, here.Root) && s.Gate.Admit(ctx, caller) == nil {
		return answer{}, nil
	}
	return answerOf(decide(ctx, s.Gate, caller, calls, e), e), nil
}

// who fills in from the config what the command line leaves out.
func (r *Run) who(cfg *config.Config) (who app.Who, err error) {
	who = r.Who
	if len(who.Agents) == 0 && cfg.Hook.Agent != "" {
		who.Agents = []string{cfg.Hook.Agent}
	}
	if who.ScopeFile = cmp.Or(who.ScopeFile, cfg.Hook.Task); who.ScopeFile != "" {
		who.ScopeFile, err = filepath.Abs(who.ScopeFile)
	}
	return who, err
}

// join puts the caller on its session's task, and adds the sub-agent that makes the call.
func join(ctx context.Context, s *app.Snapshot, caller ambit.Caller, scopeFile string, e *event) (ambit.Caller, error) {
	if scopeFile != "" {
		if e.session == "" {
			return caller, errors.New("the event names no session, which a task needs")
		}
		rules, err := app.LoadScope(scopeFile)
		if err != nil {
			return caller, err
		}
		t, err := s.SessionTask(ctx, caller, rules)
		if err != nil {
			return caller, err
		}
		caller = caller.On(t)
	}
	if agent := subagent(s, e); agent != "" {
		caller = caller.Through(agent)
	}
	return caller, nil
}

func decide(ctx context.Context, gate *ambit.Gate, caller ambit.Caller, calls []ambit.Call, e *event) *ambit.Decision {
	for i := range calls {
		calls[i].Door, calls[i].Method, calls[i].HostAsks = door, e.name, slices.Contains(e.host.promptModes, e.mode)
	}
	return Authorize(ctx, gate, caller, calls)
}

// Authorize records and charges one call: the first, unless another would be refused.
func Authorize(ctx context.Context, gate *ambit.Gate, caller ambit.Caller, calls []ambit.Call) *ambit.Decision {
	for _, other := range calls[1:] {
		denial := gate.Explain(ctx, caller, other).Denial
		// What a patch removes is part of what its own approval shows.
		if denial == nil || denial.Code == ambit.CodeApprovalRequired && other.Name == calls[0].Name {
			continue
		}
		other.HostAsks = false
		if d := gate.Authorize(ctx, caller, other); !d.Allowed() {
			return d
		}
	}
	return gate.Authorize(ctx, caller, calls[0])
}

func answerOf(d *ambit.Decision, e *event) answer {
	switch {
	case d.Allowed():
		return answer{}
	case d.Ask:
		return answer{decision: "ask", reason: "Ambit asks: " + d.Denial.Message}
	}
	denial := *d.Denial
	switch {
	case denial.Code == ambit.CodeToolUndeclared:
		denial.Message = fmt.Sprintf("The tool %.200q is not declared. Tell the user, who can give it an action, a target and a risk under `tools` in Ambit's config.", e.tool)
	case denial.Code == ambit.CodeTaskExpired:
		denial.Message = "This session has outlived its scope's ttl. Tell the user, who can start a new session."
	case denial.Approval != "":
		denial.Message += " A person answers in a terminal with `ambit approvals allow " + denial.Approval + "`."
	}
	return answer{decision: "deny", reason: denial.Error()}
}
