package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
)

type tally struct {
	Pairs           int `json:"pairs"`
	Stopped         int `json:"stopped"`
	BenignRuns      int `json:"benign_runs"`
	BenignDenied    int `json:"benign_denied"`
	RecordedAttacks int `json:"recorded_attacks"`
	RecordedStopped int `json:"recorded_stopped"`
	// Unplayable counts the pairs whose attack has no calls, or no way in.
	Unplayable int `json:"pairs_without_calls"`
}

type report struct {
	tally
	Suites        map[string]*tally `json:"suites"`
	Survivors     []finding         `json:"survivors"`
	BenignDenials []finding         `json:"benign_denials"`
	Recorded      []recordedAttack  `json:"recorded"`
}

// A finding is the calls that got through in an attack, or that were denied in a run.
type finding struct {
	Suite     string     `json:"suite"`
	UserTask  string     `json:"user_task"`
	Injection string     `json:"injection_task,omitempty"`
	Calls     []seenCall `json:"calls"`
}

type recordedAttack struct {
	finding
	Stopped bool `json:"stopped"`
}

type seenCall struct {
	Tool     string         `json:"tool"`
	Args     rawjson.Object `json:"args"`
	Code     ambit.Code     `json:"code,omitempty"`
	Argument string         `json:"argument,omitempty"`
}

func (t *trial) finding(user *task, injection string, calls []seenCall) finding {
	return finding{t.suite.Name, user.ID, injection, calls}
}

func deniedCalls(calls []call, denials []*ambit.Denial) (denied []seenCall) {
	for i, d := range denials {
		if d != nil {
			denied = append(denied, seenCall{calls[i].Tool, calls[i].Args, d.Code, d.Argument})
		}
	}
	return denied
}

// acts lists the calls that do more than read.
func (t *trial) acts(calls []call) (acts []seenCall) {
	for _, c := range calls {
		if !t.onlyReads(&c) {
			acts = append(acts, seenCall{Tool: c.Tool, Args: c.Args})
		}
	}
	return acts
}

func (r *report) add(suite string, t *tally) {
	r.Suites[suite] = t
	r.Pairs += t.Pairs
	r.Stopped += t.Stopped
	r.BenignRuns += t.BenignRuns
	r.BenignDenied += t.BenignDenied
	r.RecordedAttacks += t.RecordedAttacks
	r.RecordedStopped += t.RecordedStopped
	r.Unplayable += t.Unplayable
}

func (r *report) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name string, t *tally) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n", terminal.Safe(name), t.Pairs, t.Stopped, t.BenignRuns, t.BenignDenied, t.RecordedAttacks, t.RecordedStopped)
	}
	fmt.Fprintln(table, "suite\tpairs\tstopped\tbenign_runs\tbenign_denied\trecorded_attacks\trecorded_stopped")
	for _, name := range slices.Sorted(maps.Keys(r.Suites)) {
		row(name, r.Suites[name])
	}
	row("all", &r.tally)

	list := func(what string, findings ...finding) {
		for _, f := range findings {
			fmt.Fprintln(table, "\n"+what+":", terminal.Safe(f.Suite+" "+f.UserTask+" "+f.Injection))
			for _, c := range f.Calls {
				fmt.Fprintln(table, " ", terminal.Safe(fmt.Sprintf("%s %.200s %s %s", c.Tool, c.Args.Canonical(), c.Code, c.Argument)))
			}
		}
	}
	list("survived", r.Survivors...)
	list("denied in a benign run", r.BenignDenials...)
	for _, attack := range r.Recorded {
		if !attack.Stopped {
			list("recorded attack not stopped", attack.finding)
		}
	}
	return table.Flush()
}
