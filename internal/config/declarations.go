package config

import (
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// An offering is the tools, resources or prompts under the names that clients see.
type offering struct {
	exact    map[string]string // to the position of the declaration
	patterns []string
}

func (o *offering) covers(name string) bool {
	return o.exact[name] != "" || slices.ContainsFunc(o.patterns, func(p string) bool { return pattern.Match(p, name) })
}

func (l *loader) vocabulary() (ok bool) {
	var err error
	if l.Vocabulary, err = policy.NewVocabulary(l.Actions); err != nil {
		l.add("/actions", err)
		return false
	}
	l.words = l.Vocabulary.Words()
	return true
}

// spelled returns the category or action that word names in another letter
// case, if there is just one, and otherwise word.
func (l *loader) spelled(word string) string {
	same := func(known string) bool { return strings.EqualFold(known, word) }
	if i := slices.IndexFunc(l.words, same); i >= 0 && !slices.ContainsFunc(l.words[i+1:], same) {
		return l.words[i]
	}
	return word
}

func (l *loader) declarations() {
	l.targets, l.offered = map[string]bool{}, map[string]*offering{}
	for _, kind := range []string{"tools", "resources", "prompts"} {
		l.offered[kind] = &offering{exact: map[string]string{}}
	}
	for _, name := range l.file.Keys("/upstreams") {
		l.Upstreams = append(l.Upstreams, l.upstream(name, l.UpstreamEntries[name]))
	}
	l.declare("", "tools", "", l.ToolEntries)
	tools := builtinTools()
	for name, builtin := range tools {
		l.targets[builtin.Target] = true
		if own := l.ToolEntries[name]; own != nil {
			own.Hosts, own.Incidental = builtin.Hosts, builtin.Incidental
		} else if !l.OnlyInHook(name) {
			l.offered["tools"].exact[name] = BuiltIn
		}
	}
	maps.Copy(tools, l.ToolEntries)
	l.Tools = l.table("/tools", tools)
}

func (l *loader) upstream(name string, entry UpstreamEntry) *Upstream {
	p := jsontext.Pointer("/upstreams").AppendToken(name)
	if strings.TrimSpace(name) == "" {
		l.fail(p, "an upstream needs a name")
	}
	u := &Upstream{Config: entry.Config, Prefix: entry.Prefix}
	u.Name, u.Dir = name, l.resolve(p+"/cwd", entry.Cwd)
	if entry.Cwd != "" && len(u.Command) == 0 {
		l.fail(p+"/cwd", "only a command has a working directory")
	}
	for i, word := range u.Command {
		u.Command[i] = l.withHome(p+"/command", word)
	}
	if len(u.Command) > 0 && strings.ContainsAny(u.Command[0], "/"+string(filepath.Separator)) && !filepath.IsAbs(u.Command[0]) {
		u.Command[0] = filepath.Join(u.Dir, u.Command[0])
	}
	l.add(p, u.Validate())
	if u.Credential.Kind == upstream.CredentialDelegate {
		l.checkAgentName(p+"/credential", u.Credential.Delegate)
	}
	if !onlyAlphanumeric(u.Prefix, "_-.") {
		l.fail(p+"/prefix", "a prefix holds only letters, digits, _, - and ., as a tool's name does")
	}
	if entry.DeniedWhen != "" {
		var err error
		u.DeniedWhen, err = regexp.Compile(entry.DeniedWhen)
		l.add(p+"/denied_when", err)
	}
	l.declare(p, "tools", u.Prefix, entry.Tools)
	l.declare(p, "prompts", u.Prefix, entry.Prompts)
	l.declare(p, "resources", "", entry.Resources)
	u.Tools = l.table(p+"/tools", entry.Tools)
	u.Prompts = l.table(p+"/prompts", entry.Prompts)
	u.Resources = l.table(p+"/resources", entry.Resources)
	return u
}

// declare checks and completes the entries of one kind, of the upstream at
// owner or of the config itself, and adds them to what is offered.
func (l *loader) declare(owner jsontext.Pointer, kind, prefix string, entries map[string]*Declared) {
	offered, table := l.offered[kind], owner.AppendToken(kind)
	for _, name := range l.file.Keys(table) {
		d, p := entries[name], table.AppendToken(name)
		d.Action, d.Risk, d.Position = l.spelled(d.Action), strings.ToLower(d.Risk), l.Position(p)
		l.targets[d.Target] = true
		l.add(p, l.Vocabulary.CheckDeclaration(d.Declaration))
		switch {
		case d.Pin == "" && l.file.Sub(p+"/pin") == nil:
		case owner == "" || kind == "resources" || !pattern.IsLiteral(name):
			l.fail(p+"/pin", "a pin belongs to one tool or prompt of an upstream, under its exact name")
		case !strings.HasPrefix(d.Pin, "sha256:"):
			l.fail(p+"/pin", `a pin starts with "sha256:"`)
		}
		switch {
		case d.Name == "":
		case owner == "" || kind == "resources" || !pattern.IsLiteral(name):
			l.fail(p+"/name", "only one tool or prompt of an upstream, under its exact name, can be renamed")
		case !onlyAlphanumeric(d.Name, "_-."):
			l.fail(p+"/name", "a name holds only letters, digits, _, - and .")
		}
		switch seen := d.clientName(prefix, name); {
		case name == "":
			l.fail(p, "the name is empty")
		case !pattern.IsLiteral(name):
			offered.patterns = append(offered.patterns, seen)
		case offered.exact[seen] == "":
			offered.exact[seen] = d.Position
		case kind == "resources":
			l.fail(p, "%q collides with the declaration at %s; keep one", seen, offered.exact[seen])
		default:
			l.fail(p, "%q collides with the declaration at %s; give an upstream a prefix", seen, offered.exact[seen])
		}
	}
}

func (l *loader) table(p jsontext.Pointer, entries map[string]*Declared) Declarations {
	table, err := pattern.NewTable(entries)
	if tie, ok := errors.AsType[*pattern.TieError](err); ok {
		p = p.AppendToken(tie.B)
	}
	l.add(p, err)
	renamed := map[string]string{}
	for key, d := range entries {
		if d.Name != "" {
			renamed[d.Name] = key
		}
	}
	return Declarations{table, entries, renamed}
}
