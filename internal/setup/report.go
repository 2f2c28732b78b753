package setup

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/statedir"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// A Report is what a run did, and what is left for the user to do.
type Report struct {
	Config  string  `json:"config"`
	Created bool    `json:"created"`
	Agent   string  `json:"agent"`
	Added   []Added `json:"added"`
	// Present names the upstreams that were in the config already.
	Present  []string  `json:"present"`
	Skipped  []Skipped `json:"skipped"`
	Warnings []string  `json:"warnings"`
	// Entry goes into the client's MCP file, in place of the servers in Replaces.
	Entry     jsontext.Value `json:"entry"`
	Replaces  []string       `json:"replaces"`
	Variables []*Variable    `json:"variables"`

	asNamed, agentPosition string
	from                   *ClientFile
	// who is the flags that name the caller.
	who []string
	// copied is set if the entry runs a copy of a temporary build.
	copied bool
}

// Added is a new upstream.
type Added struct {
	Upstream string `json:"upstream"`
	Prefix   string `json:"prefix"`
	// Known describes the shipped declarations that were used, if any.
	Known string `json:"known"`
	Items []Item `json:"items"`
}

// An Item is one declaration, and whether the gate lets the agent use it.
type Item struct {
	Kind policy.Kind `json:"kind"`
	Name string      `json:"name"`
	policy.Declaration
	Category string `json:"category"`
	Why      string `json:"why,omitempty"`
	Usable   bool   `json:"usable"`
}

// Skipped is a server that was not added.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Failed is false for one that was never meant to run.
	Failed bool `json:"failed"`
}

// describe asks the new config's own gate what the agent can use.
func (r *run) describe(ctx context.Context, cfg *config.Config, added []*addition, needed []*Variable) error {
	report := r.report
	report.Agent, report.Variables, report.from = agentName, needed, r.From
	if _, ok := cfg.Agents[agentName]; !ok && len(cfg.Agents) > 0 {
		report.Agent = slices.Min(slices.Collect(maps.Keys(cfg.Agents)))
	}
	report.agentPosition, report.who = cfg.Agents[report.Agent].Position, []string{"--agent", report.Agent}
	caller := ambit.Caller{Principal: cmp.Or(cfg.User, r.User)}.Through(report.Agent)
	if cfg.User == "" {
		report.who = append(report.who, "--user", r.User)
	}
	s, err := app.Detached(cfg, ambit.Config{})
	if err != nil {
		return err
	}
	report.Warnings = append(report.Warnings, s.Unknown(caller)...)
	for _, a := range added {
		summary := Added{Upstream: a.Name, Prefix: a.prefix, Known: a.known}
		for _, kind := range config.Kinds {
			for _, line := range a.lines[kind] {
				name, _ := seenAs(kind, a.prefix, line.Key)
				call := ambit.Call{Kind: kind, Name: name, Declaration: &line.Declaration, Upstream: a.Name}
				summary.Items = append(summary.Items, Item{kind, name, line.Declaration, cfg.Vocabulary.Category(line.Action), line.Why, s.Gate.MayUse(ctx, caller, call)})
			}
		}
		report.Added, report.Replaces = append(report.Added, summary), append(report.Replaces, a.given.Name)
	}
	if r.From == nil {
		report.Replaces = nil
	}
	program, copied, err := statedir.Program(cfg.State)
	report.copied, report.Entry = copied, r.entry(program, cfg)
	return err
}

// entry returns the part of a client's MCP file that starts Ambit.
func (r *run) entry(program string, cfg *config.Config) jsontext.Value {
	client := cmp.Or(r.From, &ClientFile{}).Client
	var args []jsontext.Value
	for _, arg := range append([]string{"stdio", "-c", cfg.Path}, r.report.who...) {
		args = append(args, rawjson.Quote(arg))
	}
	var entry, env rawjson.Object
	if client == claudeCode || client == vsCode {
		entry = entry.With("type", rawjson.Quote("stdio"))
	}
	entry = entry.With("command", rawjson.Quote(program)).With("args", rawjson.Array(args...))
	// Clients start a server with few variables, and Ambit must find the same state there as here.
	if state, _ := config.DefaultState(); cfg.State == state && os.Getenv("XDG_STATE_HOME") != "" {
		env = env.With("XDG_STATE_HOME", rawjson.Quote(os.Getenv("XDG_STATE_HOME")))
	}
	envFile := ""
	for _, v := range r.report.Variables {
		if envFile = cmp.Or(envFile, v.envFile); v.envFile != "" && v.envFile == envFile {
			v.CopyFrom, entry = "", entry.With("envFile", rawjson.Quote(envFile))
		} else if text := client.valueOf(v); text != "" {
			env = env.With(v.Name, rawjson.Quote(text))
		}
	}
	if len(env) > 0 {
		entry = entry.WithObject("env", env)
	}
	return rawjson.Object{}.WithObject(client.serversKey(), rawjson.Object{}.WithObject("ambit", entry)).JSON()
}
