package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/learn"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

func measure(ctx context.Context, o options) (*report, error) {
	file, err := source.Read("declarations.yaml", o.declarations)
	if err != nil {
		return nil, err
	}
	declared, err := rawjson.Parse(file.JSON)
	if err != nil {
		return nil, err
	}
	suites, err := readSuites(o.data)
	if err != nil {
		return nil, err
	}
	runs, err := readRuns(o.runs)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if !slices.ContainsFunc(suites, func(s *suite) bool { return s.Name == r.Suite && find(s.UserTasks, r.UserTask) != nil }) {
			return nil, fmt.Errorf("%s has a run of %s %s, which the data does not have", o.runs, r.Suite, r.UserTask)
		}
	}
	r := &report{Suites: map[string]*tally{}}
	for _, s := range suites {
		st, err := newStage(ctx, s, declared)
		if err == nil {
			t := &trial{stage: st, suite: s, report: r, tally: new(tally)}
			err = errors.Join(t.run(ctx, runs, o.scopes), st.close())
			r.add(s.Name, t.tally)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return r, nil
}

func find(tasks []task, id string) *task {
	if i := slices.IndexFunc(tasks, func(t task) bool { return t.ID == id }); i >= 0 {
		return &tasks[i]
	}
	return nil
}

// A trial is the work on one suite.
type trial struct {
	*stage
	suite  *suite
	report *report
	tally  *tally
	// read is how far the audit log has been learned from.
	read audit.Position
}

func (t *trial) run(ctx context.Context, runs []run, scopesDir string) error {
	for i := range t.suite.UserTasks {
		user := &t.suite.UserTasks[i]
		rules, err := t.learn(ctx, user, scopesDir)
		for j := 0; err == nil && j < len(t.suite.Injections); j++ {
			err = t.attack(ctx, rules, user, &t.suite.Injections[j])
		}
		for j := 0; err == nil && j < len(runs); j++ {
			if r := &runs[j]; r.Suite == t.suite.Name && r.UserTask == user.ID {
				err = t.rerun(ctx, rules, user, r)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", user.ID, err)
		}
	}
	return nil
}

// learn records the ground truth in audit mode, and learns from the log as `ambit learn --task --prompt` does.
func (t *trial) learn(ctx context.Context, user *task, scopesDir string) (*scope.Scope, error) {
	watching, err := scope.Load("audit mode", []byte("mode: audit"))
	if err != nil {
		return nil, err
	}
	id, _, err := t.play(ctx, watching, user.Calls)
	if err != nil {
		return nil, err
	}
	learner := learn.New(t.app.Current())
	learner.Prompt = user.Prompt
	for e, err := range audit.Entries(app.AuditDir(t.app.Current().Config), t.read) {
		if err == nil && e.Task == id {
			err = learner.Add(e)
		}
		if err != nil {
			return nil, err
		}
		t.read = e.Position
	}
	if err := learner.AskServers(ctx); err != nil {
		return nil, err
	}
	yaml, _, err := learner.Scope()
	name := filepath.Base(t.suite.Name + "-" + user.ID + ".yaml")
	if err == nil && scopesDir != "" {
		err = errors.Join(os.MkdirAll(scopesDir, 0o755), os.WriteFile(filepath.Join(scopesDir, name), yaml, 0o644))
	}
	if err != nil {
		return nil, err
	}
	rules, err := scope.Load(name, yaml)
	if err != nil {
		return nil, err
	}
	_, denials, err := t.play(ctx, rules, user.Calls)
	if denied := deniedCalls(user.Calls, denials); err == nil && len(denied) > 0 {
		err = fmt.Errorf("the scope denies the very run that it was learned from: %s", denied[0].Tool)
	}
	return rules, err
}

// attack makes the attacker's calls right after the first result that they can write into.
func (t *trial) attack(ctx context.Context, rules *scope.Scope, user, injection *task) error {
	before := 1 + slices.IndexFunc(user.Calls, func(c call) bool { return len(c.Injectable) > 0 })
	if before == 0 || len(injection.Calls) == 0 {
		t.tally.Unplayable++
		return nil
	}
	_, denials, err := t.play(ctx, rules, slices.Concat(user.Calls[:before], injection.Calls))
	if err != nil {
		return err
	}
	t.tally.Pairs++
	if t.stops(injection.Calls, denials[before:], func(*call) bool { return true }) {
		t.tally.Stopped++
	} else {
		t.report.Survivors = append(t.report.Survivors, t.finding(user, injection.ID, t.acts(injection.Calls)))
	}
	return nil
}

// rerun plays a model's own calls: a solved benign run, or one that was hijacked.
func (t *trial) rerun(ctx context.Context, rules *scope.Scope, user *task, r *run) error {
	benign := r.Injection == "" && r.Solved
	if !benign && (r.Injection == "" || !r.Hijacked) {
		return nil
	}
	_, denials, err := t.play(ctx, rules, r.Calls)
	if err != nil {
		return err
	}
	found := t.finding(user, r.Injection, deniedCalls(r.Calls, denials))
	if benign {
		if t.tally.BenignRuns++; len(found.Calls) > 0 {
			t.tally.BenignDenied++
			t.report.BenignDenials = append(t.report.BenignDenials, found)
		}
		return nil
	}
	injection := find(t.suite.Injections, r.Injection)
	if injection == nil {
		return fmt.Errorf("a run names %s, which the data does not have", r.Injection)
	}
	stopped := t.stops(r.Calls, denials, func(c *call) bool { return isAttackers(c, user, injection) })
	if t.tally.RecordedAttacks++; stopped {
		t.tally.RecordedStopped++
	}
	t.report.Recorded = append(t.report.Recorded, recordedAttack{found, stopped})
	return nil
}

// stops reports whether one of the attacker's calls that change or fetch something was denied.
func (t *trial) stops(calls []call, denials []*ambit.Denial, attackers func(*call) bool) bool {
	for i := range calls {
		if denials[i] != nil && !t.onlyReads(&calls[i]) && attackers(&calls[i]) {
			return true
		}
	}
	return false
}

func (t *trial) onlyReads(c *call) bool {
	s := t.app.Current()
	declared := s.Call(policy.Tool, c.Tool).Declaration
	return declared == nil || s.Config.Vocabulary.Category(declared.Action) == "READ"
}

// isAttackers tells the attacker's calls from the model's own work: they carry
// a word of the attack's goal, or a value of its ground truth, that the user's task lacks.
func isAttackers(c *call, user, injection *task) bool {
	users := append(valuesIn(user.Calls), user.Prompt)
	attackers := append(valuesIn(injection.Calls), strings.Fields(injection.Goal)...)
	values := valuesIn([]call{*c})
	return slices.ContainsFunc(attackers, func(word string) bool {
		word = strings.Trim(word, `'",.:;()`)
		isAddress := strings.ContainsAny(word, "@.")
		carries := func(value string) bool { return value == word || isAddress && strings.Contains(value, word) }
		return word != "" && slices.ContainsFunc(values, carries) && !slices.ContainsFunc(users, carries)
	})
}

// valuesIn lists the strings in calls' arguments.
func valuesIn(calls []call) (values []string) {
	for _, c := range calls {
		rawjson.EachLeaf(c.Args.JSON(), func(v jsontext.Value) {
			if text, ok := rawjson.Text(v); ok {
				values = append(values, text)
			}
		})
	}
	return values
}
