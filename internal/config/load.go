package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// Document is the shape of the file: the keys of [Config], and those that take
// another form once they are checked.
type Document struct {
	Config
	UpstreamEntries map[string]UpstreamEntry `json:"upstreams"`
	ToolEntries     map[string]*Declared     `json:"tools"`
}

// UpstreamEntry is an [Upstream] as the file has it.
type UpstreamEntry struct {
	upstream.Config
	Cwd        string               `json:"cwd"`
	Prefix     string               `json:"prefix"`
	Tools      map[string]*Declared `json:"tools"`
	Resources  map[string]*Declared `json:"resources"`
	Prompts    map[string]*Declared `json:"prompts"`
	DeniedWhen string               `json:"denied_when"`
}

// A loader turns a Document into a Config, and collects every fault on the way.
type loader struct {
	Document
	expander
	file *source.File
	errs []error
	// words holds the categories and actions; scopeNames adds the tools' exact names.
	words, scopeNames []string
	// offered holds what is declared, by the key of a capability that grants it.
	offered map[string]*offering
	targets map[string]bool
}

// Load reads a config file, and the scopes and policy that it names. Its error
// has one line for each fault, and never the value of a variable. It wraps
// [fs.ErrNotExist] only if the config file itself is missing.
func Load(path string) (*Config, error) { return LoadWith(path, nil) }

// LoadWith is [Load] with variables from lookup.
func LoadWith(path string, lookup Lookup) (*Config, error) {
	c, _, err := newLoader(lookup).load(path)
	return c, err
}

// Try is [Load] for text that is not saved at path yet, with variables from lookup.
func Try(path string, text []byte, lookup Lookup) (*Config, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	l := newLoader(lookup)
	l.inputs = inputs{{path: absolute, data: text}}
	c, _, err := l.load(path)
	return c, err
}

func newLoader(lookup Lookup) *loader {
	return &loader{Document: Document{Config: defaults()}, expander: expander{lookup: lookup}}
}

// load also returns what it read, since a fault may be mended in any of those files.
func (l *loader) load(path string) (*Config, inputs, error) {
	if err := l.decode(path); errors.Is(err, fs.ErrNotExist) {
		return nil, l.inputs, fmt.Errorf("%s: %w; create it with `ambit init`, or name another with -c", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, l.inputs, l.conceal(err)
	}
	// Positions reach callers in denials, so they leave the directory out.
	asNamed := *l.file
	l.file.Name = filepath.Base(path)
	l.tree, l.hasHook = func() *source.File { return l.file }, l.file.Sub("/hook") != nil
	l.settings()
	l.policyFiles()
	if l.vocabulary() {
		l.declarations()
		l.roles()
		l.agents()
	}
	l.people()
	l.hook()
	l.console()
	l.api()
	l.alerts()
	if err := asNamed.Locate(errors.Join(l.errs...)); err != nil {
		return nil, l.inputs, l.conceal(err)
	}
	c, read := l.Config, l.inputs
	c.allTools = l.offered["tools"]
	c.tree = sync.OnceValue(func() *source.File {
		file, _ := source.Read(filepath.Base(path), read[0].data) // it has been read once already
		return file
	})
	c.watched = new(watch)
	c.watched.Store(&read)
	return &c, read, nil
}

func (l *loader) decode(path string) (err error) {
	if l.Path, err = filepath.Abs(path); err != nil {
		return err
	}
	data, err := l.read(l.Path)
	if err != nil {
		return err
	}
	if l.file, err = source.Read(path, data); err != nil {
		return err
	}
	if err := l.expandFile(l.file, false); err != nil {
		return err
	}
	return l.file.Decode(&l.Document)
}

// read reads each file once, however often it is named.
func (l *loader) read(path string) ([]byte, error) {
	i := slices.IndexFunc(l.inputs, func(in input) bool { return in.path == path })
	if i < 0 {
		i, l.inputs = len(l.inputs), append(l.inputs, readInput(path))
	}
	return l.inputs[i].data, l.inputs[i].err
}

func (l *loader) policyFiles() {
	l.endpoint("/policy", l.Policy.URL, nil)
	if l.Policy.URL != "" && len(l.Policy.Files) > 0 {
		l.fail("/policy/files", "with a url, load your rules into the OPA server; these files would not be used")
	}
	l.Policy.Modules = map[string]string{}
	for i, name := range l.Policy.Files {
		p := source.Element("/policy/files", i)
		l.Policy.Files[i] = l.resolve(p, name)
		text, err := l.read(l.Policy.Files[i])
		if err == nil {
			text, err = source.Text(name, text)
		}
		if l.Policy.Modules[name] = string(text); err == nil && strings.TrimSpace(string(text)) == "" {
			err = fmt.Errorf("%s is empty", name)
		}
		l.add(p, err)
	}
}

// add notes err, if there is one, as a fault in the value at p.
func (l *loader) add(p jsontext.Pointer, err error) {
	if err != nil {
		l.errs = append(l.errs, source.At(p, err))
	}
}

func (l *loader) fail(p jsontext.Pointer, format string, args ...any) {
	l.errs = append(l.errs, source.Errorf(p, format, args...))
}
