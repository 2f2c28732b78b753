// Package scope says what one task may do, and judges calls against that.
//
// Read a scope with [Load] or [Parse], then ask [Scope.Check] about a call and
// [Scope.Lists] about a tool. The package does no I/O of its own: it sees files
// through a [Disk], and what a task has done through a [History].
//
// A [Guard] keeps calls away from Ambit's own files and commands, whatever a scope says.
// An [Outline] is for a program that reviews scopes, as `ambit check` does.
package scope

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

// A Scope is a set of rules for calls. It never changes once read, and is safe
// for concurrent use. The zero Scope allows nothing.
type Scope struct {
	doc      rawjson.Object
	position func(jsontext.Pointer) string

	description string
	mode        string
	ttl         time.Duration
	stopOnDeny  bool
	allow, deny []string
	protect     globs
	// exempt holds the globs under protect that start with "!".
	exempt  globs
	args    members
	entries []*entry
	// patterns is nil when every entry has a plain name.
	patterns *pattern.Table[*entry]

	// Gathered from the rules, at any depth.
	origins       []*origin
	bases         []string
	patternMemory int
}

const (
	modeStrict = "strict"
	modeAudit  = "audit"
)

// Load reads a scope from YAML or JSON. Its errors and refusals cite name and a line.
func Load(name string, data []byte) (*Scope, error) {
	file, err := source.Read(name, data)
	if err != nil {
		return nil, err
	}
	s, err := Parse(file.JSON)
	if err != nil {
		return nil, file.Locate(err)
	}
	s.position = file.Position
	return s, nil
}

// WithPositions returns a copy whose refusals cite what position says of a
// pointer into the scope.
func (s *Scope) WithPositions(position func(jsontext.Pointer) string) *Scope {
	placed := *s
	placed.position = position
	return &placed
}

// MarshalJSON returns the scope as it was read.
func (s *Scope) MarshalJSON() ([]byte, error) { return s.doc.JSON(), nil }

// UnmarshalJSON is [Parse].
func (s *Scope) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*s = *parsed
	}
	return err
}

// Description says what the task is for.
func (s *Scope) Description() string { return s.description }

// Audit reports whether refusals are to be recorded and not enforced.
func (s *Scope) Audit() bool { return s.mode == modeAudit }

// StopOnDeny reports whether the first refusal is to revoke the task.
func (s *Scope) StopOnDeny() bool { return s.stopOnDeny }

// TTL is how long the task lasts, or 0 if the scope does not say.
func (s *Scope) TTL() time.Duration { return s.ttl }

// WithoutTTL returns the scope less its ttl.
func (s *Scope) WithoutTTL() *Scope {
	lasting := *s
	lasting.doc, lasting.ttl = s.doc.Without("ttl"), 0
	return &lasting
}

// Silent reports whether the scope allows nothing only because it has neither tools nor allow.
func (s *Scope) Silent() bool { return s.doc.Get("tools") == nil && s.allow == nil }

// CheckStanding refuses whatever needs a task, which a scope on an agent or a role does not have.
func (s *Scope) CheckStanding() error {
	var errs []error
	refuse := func(present bool, at jsontext.Pointer, hint string) {
		if present {
			errs = append(errs, source.Errorf(at, "a standing scope has no task, so %s", hint))
		}
	}
	const needsWindow = "its counts and totals need `per` on the tool's entry"
	refuse(s.ttl != 0, "/ttl", "it has no ttl")
	refuse(s.stopOnDeny, "/on_deny", "it has nothing to stop")
	for _, o := range s.origins {
		refuse(true, o.at, "it has no earlier results")
	}
	for _, m := range s.args {
		refuse(m.rule.totals, m.rule.at, needsWindow)
	}
	for _, e := range s.entries {
		refuse(e.per == 0 && e.counts(), e.at, needsWindow)
		refuse(len(e.after) > 0, e.at+"/after", "it has no earlier calls")
		refuse(len(e.neverAfter) > 0, e.at+"/never_after", "it has no earlier calls")
	}
	return errors.Join(errs...)
}

// cite names a place in the scope, as in "refund.yaml:12 tools.send_money".
func (s *Scope) cite(at jsontext.Pointer) string {
	keys := strings.ReplaceAll(string(at[1:]), "/", ".")
	if strings.Contains(keys, "~") {
		keys = strings.Join(slices.Collect(at.Tokens()), ".")
	}
	if s.position == nil {
		return keys
	}
	return s.position(at) + " " + keys
}
