package app

import (
	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/audit"
	"github.com/ambit-gate/ambit/internal/disk"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// Recorded returns a recorded call as this config would declare it.
func (s *Snapshot) Recorded(r *audit.Record) ambit.Call {
	call := s.declaredAs(r)
	call.Arguments, call.Door, call.Method = r.Arguments, r.Door, r.Method
	for _, name := range r.Defaulted {
		if value := r.Arguments.Get(name); value != nil {
			call.Defaults = append(call.Defaults, rawjson.Member{Name: name, Value: value})
		}
	}
	if r.Cwd != "" || r.Root != "" || len(r.Bases) > 0 {
		call.Local = &ambit.Local{Disk: disk.Local{}, Root: r.Root, Cwd: r.Cwd, Bases: r.Bases}
	}
	return call
}

// declaredAs prefers whatever had the tool then, as several may declare one name.
func (s *Snapshot) declaredAs(r *audit.Record) ambit.Call {
	kind := policy.Tool
	if r.Kind != "" {
		kind = policy.Kind(r.Kind)
	}
	if r.Upstream != "" {
		for _, route := range s.Routes(kind, r.Tool) {
			if route.Upstream.Name == r.Upstream {
				return route.Call()
			}
		}
	} else if r.Cwd != "" {
		return s.OwnCall(r.Tool)
	}
	return s.Call(kind, r.Tool)
}
