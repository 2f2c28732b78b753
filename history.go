package ambit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

// MaxContinuation is how long after one round of a call the next may still come as [Call.Continues].
const MaxContinuation = time.Hour

// A taskFact is a digest of a task and a fact. Half of SHA-256 is enough: to keep a
// call from being noted, a caller would have to hit a given digest, not just any pair.
type taskFact [sha256.Size / 2]byte

func factOf(t *task.Task, fact string) taskFact {
	// The task's end counts, as an id can come again once the store has cleared the last task's facts.
	text := binary.AppendVarint(make([]byte, 0, 256), t.Ends().UnixNano())
	text = append(binary.AppendVarint(text, int64(len(t.ID))), t.ID...)
	sum := sha256.Sum256(append(text, fact...))
	return taskFact(sum[:])
}

func (g *Gate) hasNoted(t *task.Task, fact string) bool {
	_, ok := g.noted.Get(factOf(t, fact))
	return ok
}

func taskOwner(id string) string { return "task/" + id }

// A history is one transaction's view of what a caller has done.
type history struct {
	tx     state.Tx
	caller *Caller
	now    time.Time
	// paid is set for a later round of a call that has been charged.
	paid bool
}

func (h *history) of(b binding) scope.History {
	if h == nil {
		return nil
	}
	return scopeHistory{h, b}
}

// charge spends what the rulings asked for, and notes the call.
func (h *history) charge(rulings []ruling, called string) error {
	if called != "" {
		if _, err := h.tx.Mark(taskOwner(h.caller.Task.ID), called, h.caller.Task.Ends()); err != nil {
			return err
		}
	}
	if h.paid {
		return nil
	}
	// Two blocks with the same window share its counter, and must not both spend it.
	var charged []string
	for _, r := range rulings {
		for _, s := range r.Spends {
			spend := state.Spend{Counter: r.counter(h.caller, s.Counter, s.Per), Amount: s.Amount}
			if slices.Contains(charged, spend.Counter) {
				continue
			}
			charged = append(charged, spend.Counter)
			if s.Per > 0 {
				spend.At, spend.Expires = h.now, h.now.Add(s.Per)
			} else {
				spend.Expires = h.caller.Task.Ends()
			}
			if err := h.tx.Spend(spend); err != nil {
				return err
			}
		}
	}
	return nil
}

type scopeHistory struct {
	*history
	binding binding
}

func (h scopeHistory) Spent(counter string, per time.Duration) (*big.Rat, error) {
	if h.paid {
		return new(big.Rat), nil
	}
	var since time.Time
	if per > 0 {
		since = h.now.Add(-per)
	}
	return h.tx.Spent(h.binding.counter(h.caller, counter, per), since)
}

func (h scopeHistory) Called(tools string) (bool, error) {
	if called, err := h.anyTool(state.Called, tools); called || err != nil {
		return called, err
	}
	return h.Succeeded(tools)
}

func (h scopeHistory) Succeeded(tools string) (bool, error) { return h.anyTool(state.Succeeded, tools) }

func (h scopeHistory) Saw(fact string) (bool, error) {
	return h.tx.Marked(taskOwner(h.caller.TaskID()), state.Saw+fact)
}

func (h scopeHistory) anyTool(prefix, tools string) (bool, error) {
	owner := taskOwner(h.caller.TaskID())
	if !strings.Contains(tools, "*") {
		return h.tx.Marked(owner, prefix+tools)
	}
	facts, err := h.tx.Marks(owner, prefix)
	return slices.ContainsFunc(facts, func(fact string) bool { return pattern.Match(tools, strings.TrimPrefix(fact, prefix)) }), err
}

// unnoted is the fact that the task called this tool, or empty if the store need not hear of it.
// Every task's calls are noted, whatever its scope says, because a block added later may ask what came before it.
func (d *Decision) unnoted() string {
	if d.caller.Task == nil || !d.call.isTool() || d.dry() || d.gate.hasNoted(d.caller.Task, state.Called+d.call.Name) {
		return ""
	}
	return state.Called + d.call.Name
}

// note stores facts about the caller's task.
func (g *Gate) note(ctx context.Context, c *Caller, facts []string) error {
	if facts = slices.DeleteFunc(facts, func(fact string) bool { return g.hasNoted(c.Task, fact) }); len(facts) == 0 {
		return nil
	}
	if err := g.cfg.State.Note(ctx, taskOwner(c.Task.ID), facts, c.Task.Ends()); err != nil {
		return err
	}
	for _, fact := range facts {
		g.noted.Put(factOf(c.Task, fact), struct{}{})
	}
	return nil
}
