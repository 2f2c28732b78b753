// Package tabletest runs tables of calls through the gate, on state in memory,
// and compares each decision with the one expected.
package tabletest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// A Table is one file. Its Who is the default of every case.
type Table struct {
	Who
	Env   map[string]string `json:"env"`
	Cases []*Case           `json:"cases"`

	file *source.File
}

// Who is a caller.
type Who struct {
	User   string         `json:"user"`
	Roles  []string       `json:"roles"`
	Claims jsontext.Value `json:"claims"`
	Agents []string       `json:"agents"`
	// Task is a scope, or the name of a file that holds one.
	Task jsontext.Value `json:"task"`

	task *scope.Scope
}

// A Case is one caller's calls, in order, from a fresh state.
type Case struct {
	Who
	Name    string       `json:"name"`
	Narrow  []*Narrowing `json:"narrow"`
	Revoked Revoked      `json:"revoked"`
	Calls   []*Call      `json:"calls"`

	at jsontext.Pointer
}

// A Narrowing is a block that is added to the task's token.
type Narrowing struct {
	Agent string         `json:"agent"`
	Scope jsontext.Value `json:"scope"`

	scope *scope.Scope
}

// Revoked says whose access has been revoked.
type Revoked struct {
	Users  []string `json:"users"`
	Agents []string `json:"agents"`
}

// A Call is a use of one tool, resource or prompt.
type Call struct {
	Tool     string         `json:"tool"`
	Resource string         `json:"resource"`
	Prompt   string         `json:"prompt"`
	Args     jsontext.Value `json:"args"`
	// Wait is the time that passes before the call.
	Wait time.Duration `json:"wait"`
	// Expect is an [Expectation], or one word: its decision or its code.
	Expect jsontext.Value `json:"expect"`
	Result jsontext.Value `json:"result"`
	Fails  bool           `json:"fails"`
	// ApprovedBy is the person who approves the call, once it has asked.
	ApprovedBy string `json:"approved_by"`

	at        jsontext.Pointer
	kind      policy.Kind
	name      string
	arguments rawjson.Object
	want      Expectation
}

// A reader checks a table, and collects every fault on the way.
type reader struct {
	file *source.File
	errs []error
}

func (r *reader) fail(at jsontext.Pointer, format string, args ...any) {
	r.errs = append(r.errs, source.Errorf(at, format, args...))
}

func load(path string) (*Table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (_ *Table, err error) {
	t := new(Table)
	if t.file, err = source.Read(path, data); err != nil {
		return nil, err
	}
	if err := t.file.Decode(t); err != nil {
		return nil, err
	}
	r := &reader{file: t.file}
	if r.who("", &t.Who); len(t.Cases) == 0 {
		r.fail("/cases", "there is no case, so nothing would be tested")
	}
	for i, c := range t.Cases {
		c.at = source.Element("/cases", i)
		r.who(c.at, &c.Who)
		c.inherit(t.Who)
		r.testCase(c)
	}
	return t, t.file.Locate(errors.Join(r.errs...))
}

// inherit takes each key that the case leaves out. An empty list is not left out.
func (w *Who) inherit(from Who) {
	w.User = cmp.Or(w.User, from.User)
	if w.Roles == nil {
		w.Roles = from.Roles
	}
	if w.Agents == nil {
		w.Agents = from.Agents
	}
	if w.Claims == nil {
		w.Claims = from.Claims
	}
	if w.Task == nil {
		w.Task, w.task = from.Task, from.task
	}
}

func (r *reader) who(at jsontext.Pointer, w *Who) {
	if w.Claims != nil && w.Claims.Kind() != '{' {
		r.fail(at+"/claims", "expected a mapping")
	}
	w.task = r.scope(at+"/task", w.Task)
}

// scope reads one that is written at a place, or in the file that is named there.
func (r *reader) scope(at jsontext.Pointer, written jsontext.Value) (s *scope.Scope) {
	var err error
	switch name, _ := rawjson.Text(written); {
	case written == nil:
	case written.Kind() == '{':
		if s, err = scope.Parse(written); err == nil {
			s = s.WithPositions(r.file.Sub(at).Position)
		}
	case name == "":
		err = errors.New("expected a scope, or the name of a file that holds one")
	case filepath.IsAbs(name):
		s, err = app.LoadScope(name)
	default:
		s, err = app.LoadScope(filepath.Join(filepath.Dir(r.file.Name), name))
	}
	r.errs = append(r.errs, source.At(at, err))
	return s
}

func (r *reader) testCase(c *Case) {
	if len(c.Narrow) > 0 && c.Task == nil {
		r.fail(c.at+"/narrow", "there is no task to narrow")
	}
	for i, n := range c.Narrow {
		at := source.Element(c.at+"/narrow", i)
		if n.scope = r.scope(at+"/scope", n.Scope); n.Agent == "" && n.Scope == nil {
			r.fail(at, "expected an agent, a scope or both")
		}
	}
	if len(c.Calls) == 0 {
		r.fail(c.at, "the case has no calls, so it tests nothing")
	}
	for i, call := range c.Calls {
		call.at = source.Element(c.at+"/calls", i)
		r.call(call)
	}
}

func (r *reader) call(c *Call) {
	named := 0
	for kind, name := range map[policy.Kind]string{policy.Tool: c.Tool, policy.Resource: c.Resource, policy.Prompt: c.Prompt} {
		if name != "" {
			c.kind, c.name, named = kind, name, named+1
		}
	}
	if named != 1 {
		r.fail(c.at, "expected one of tool, resource and prompt")
	}
	if c.Args != nil {
		var err error
		if c.arguments, err = rawjson.Parse(c.Args); err != nil {
			r.fail(c.at+"/args", "expected a mapping of arguments: %w", err)
		}
	}
	before := len(r.errs)
	c.want = r.expectation(c.at+"/expect", c.Expect)
	switch {
	case len(r.errs) > before:
	case c.Result != nil && c.Fails:
		r.fail(c.at+"/result", "a call that fails has no result")
	case (c.Result != nil || c.Fails) && c.want.Decision != allow:
		r.fail(c.at, "only a call that is expected to be allowed can have a result, or fail")
	case c.ApprovedBy != "" && c.want.Decision != ask:
		r.fail(c.at+"/approved_by", "only a call that is expected to ask can be approved")
	}
}
