package inspect

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// An Offer is all that a server lists to any kind of client. Every text in it is the server's own.
type Offer struct {
	// Name and Version are what the server calls itself.
	Name, Version                        string
	Tools, Prompts, Resources, Templates Entries
	// Missed says which lists could not be read, though the server answered otherwise.
	Missed []error
}

// Entries is one list, in the server's order.
type Entries struct {
	All    []*Entry
	byName map[string]*Entry
}

// An Entry is a tool, prompt, resource or template. Its own fields are those of its first form.
type Entry struct {
	*upstream.Item
	// Forms holds each definition that some client is shown. Most entries have one.
	Forms []*upstream.Item
}

// Of returns the tools, the prompts, or the resources without the templates.
func (o *Offer) Of(k policy.Kind) *Entries {
	switch k {
	case policy.Prompt:
		return &o.Prompts
	case policy.Resource:
		return &o.Resources
	}
	return &o.Tools
}

// Find returns the entry that has this name or URI, or nil.
func (e *Entries) Find(name string) *Entry { return e.byName[name] }

// Pin returns the pin that accepts each of the entry's forms.
func (e *Entry) Pin() string {
	digests := make([]string, len(e.Forms))
	for i, form := range e.Forms {
		digests[i] = form.Pin()
	}
	return strings.Join(digests, " ")
}

// Unaccepted returns the forms that a declaration's Accepts refuses, and so that some client cannot use.
func (e *Entry) Unaccepted(accepts func(digest string) bool) []*upstream.Item {
	return slices.DeleteFunc(slices.Clone(e.Forms), func(form *upstream.Item) bool { return accepts(form.Pin()) })
}

func (e *Entries) add(item *upstream.Item) {
	entry := e.byName[item.Name]
	if entry == nil {
		if e.byName == nil {
			e.byName = map[string]*Entry{}
		}
		entry = &Entry{Item: item}
		e.All, e.byName[item.Name] = append(e.All, entry), entry
	}
	if !slices.ContainsFunc(entry.Forms, func(form *upstream.Item) bool { return form.Pin() == item.Pin() }) {
		entry.Forms = append(entry.Forms, item)
	}
}

type list struct {
	method  string
	entries *Entries
}

func (o *Offer) lists() []list {
	return []list{
		{"tools/list", &o.Tools}, {"prompts/list", &o.Prompts},
		{"resources/list", &o.Resources}, {"resources/templates/list", &o.Templates},
	}
}

func (o *Offer) varies() bool {
	return slices.ContainsFunc(slices.Concat(o.Tools.All, o.Prompts.All), func(e *Entry) bool { return len(e.Forms) > 1 })
}

func (o *Offer) merge(other *Offer) {
	ours := o.lists()
	for i, theirs := range other.lists() {
		for _, entry := range theirs.entries.All {
			for _, form := range entry.Forms {
				ours[i].entries.add(form)
			}
		}
	}
}
