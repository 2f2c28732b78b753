package console

import (
	"slices"
	"strings"
	"time"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/taskview"
	"github.com/ambit-gate/ambit/internal/trail"
	"github.com/ambit-gate/ambit/scope"
	"github.com/ambit-gate/ambit/state"
	"github.com/ambit-gate/ambit/task"
)

const tasksShown = 200

// A taskRow is a task, and the revocation that stops it, if any.
type taskRow struct {
	store.Task
	Revoked *state.Revocation
}

// Ended reports whether its time is over.
func (t taskRow) Ended() bool { return !time.Now().Before(t.Expires) }

// Live reports whether calls can still be made on it.
func (t taskRow) Live() bool { return t.Revoked == nil && !t.Ended() }

func (v *visit) taskRow(t store.Task) (taskRow, error) {
	// The task's own revocation comes first, as that is the one to undo from its page.
	revoked, err := v.app.Store.Revoked(v.ctx, state.Caller{Tasks: []string{t.ID}})
	if revoked == nil && err == nil {
		revoked, err = v.app.Store.Revoked(v.ctx, state.Caller{Principal: t.Principal, Agents: t.Chain})
	}
	return taskRow{t, revoked}, err
}

type tasksPage struct {
	Tasks []taskRow
	// Cut is set if older tasks were left out.
	Cut         bool
	Revocations []state.Revocation
}

func showTasks(v *visit) error {
	tasks, err := v.app.Store.Tasks(v.ctx, store.TaskFilter{Principal: v.whose(), Live: v.Field("show") == "unexpired", Limit: tasksShown + 1})
	if err != nil {
		return err
	}
	p := tasksPage{Cut: len(tasks) > tasksShown}
	for _, t := range tasks[:min(len(tasks), tasksShown)] {
		row, err := v.taskRow(t)
		if err != nil {
			return err
		}
		p.Tasks = append(p.Tasks, row)
	}
	if v.Admin {
		if p.Revocations, err = v.app.Store.Revocations(v.ctx); err != nil {
			return err
		}
		// Every revoked agent and person stays in sight, however many tasks were stopped since.
		revokedTasks := 0
		p.Revocations = slices.DeleteFunc(p.Revocations, func(r state.Revocation) bool {
			if r.Subject == state.SubjectTask {
				revokedTasks++
			}
			return r.Subject == state.SubjectTask && revokedTasks > pageSize
		})
	}
	return v.show("tasks", "Tasks", p)
}

type taskPage struct {
	taskRow
	Tree    *holder
	Budgets []ambit.Budget
	// Narrowed is what was spent under the blocks that holders added, whose limits only their tokens have.
	Narrowed   []store.Counter
	MayRestore bool
}

// A holder is the person or an agent in a task's tree, with the calls that it made itself.
type holder struct {
	Subject   state.Subject
	Name      string
	Totals    []total
	Revoked   *state.Revocation
	Revocable bool
	Delegates []*holder
}

func showTask(v *visit) error {
	t, err := v.ownTask(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	var p taskPage
	if p.taskRow, err = v.taskRow(t); err != nil {
		return err
	}
	p.MayRestore = p.Revoked != nil && v.mayRestore(p.Revoked)
	if p.Tree, err = v.tree(t); err != nil {
		return err
	}
	if p.Budgets, p.Narrowed, err = v.budgets(t); err != nil {
		return err
	}
	return v.show("task", "Task "+t.ID, p)
}

func (v *visit) ownTask(id string) (store.Task, error) {
	t, err := v.app.Store.Task(v.ctx, id)
	if err == nil && !v.sees(t.Principal) {
		err = errNotFound
	}
	return t, err
}

// tree joins the chains that the task's calls came through. Holders narrow a
// token offline, so an agent shows only once it, or one below it, has called.
func (v *visit) tree(t store.Task) (*holder, error) {
	v.refresh()
	chains, err := v.index.Chains(v.ctx, t.Principal, t.ID, t.Issued, time.Now())
	if err != nil {
		return nil, err
	}
	root := &holder{Subject: state.SubjectUser, Name: t.Principal, Revocable: v.Admin && t.Principal != v.Person.Principal}
	if root.Revoked, err = v.app.Store.Revoked(v.ctx, state.Caller{Principal: t.Principal}); err != nil {
		return nil, err
	}
	if _, err := v.descend(root, t.Chain); err != nil {
		return nil, err
	}
	for _, group := range chains {
		h, err := v.descend(root, group.Chain())
		if err != nil {
			return nil, err
		}
		for verdict, n := range group.Tally {
			if n > 0 {
				h.Totals = append(h.Totals, total{trail.Verdict(verdict), n})
			}
		}
	}
	return root, nil
}

// descend returns the holder at the end of a chain, and adds those that are missing on the way.
func (v *visit) descend(h *holder, chain []string) (*holder, error) {
	for _, agent := range chain {
		i := slices.IndexFunc(h.Delegates, func(d *holder) bool { return d.Name == agent })
		if i < 0 {
			revoked, err := v.app.Store.Revoked(v.ctx, state.Caller{Agents: []string{agent}})
			if err != nil {
				return nil, err
			}
			i = len(h.Delegates)
			h.Delegates = append(h.Delegates, &holder{Subject: state.SubjectAgent, Name: agent, Revoked: revoked, Revocable: v.Admin})
		}
		h = h.Delegates[i]
	}
	return h, nil
}

func (v *visit) budgets(t store.Task) (budgets []ambit.Budget, narrowed []store.Counter, err error) {
	rules, err := scope.Parse(t.Scope)
	if err != nil {
		return nil, nil, err
	}
	if budgets, err = v.Gate.Budgets(v.ctx, ambit.Caller{}.On(taskview.AsIssued(t, rules))); err != nil {
		return nil, nil, err
	}
	prefix := "task/" + t.ID + "/"
	counters, err := v.app.Store.Counters(v.ctx, prefix)
	for _, c := range counters {
		if block, rule, _ := strings.Cut(strings.TrimPrefix(c.Name, prefix), "/"); block != task.FirstKey(t.ID) {
			narrowed = append(narrowed, store.Counter{Name: rule, Spent: c.Spent})
		}
	}
	return budgets, narrowed, err
}
