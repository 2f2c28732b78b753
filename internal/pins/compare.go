// Package pins compares what a server offers with what its config approved, and accepts the difference.
package pins

import (
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/policy"
	"github.com/ambit-gate/ambit/rawjson"
)

// A Status says how a tool or prompt stands to its declaration.
type Status string

// The statuses. What is changed or new is hidden and denied.
const (
	Same     Status = "same"
	Unpinned Status = "unpinned"
	Changed  Status = "changed"
	New      Status = "new"
	Gone     Status = "gone"
)

// A Finding is the standing of one tool or prompt.
type Finding struct {
	Upstream string      `json:"upstream"`
	Kind     policy.Kind `json:"kind"`
	// Name is what clients say, and OwnName what the server does.
	Name    string `json:"name"`
	OwnName string `json:"own_name"`
	Status  Status `json:"status"`
	// Pin accepts what the server offers now.
	Pin string `json:"pin,omitempty"`
	// Diff has lines that start with "- " or "+ ", safe for a terminal. With no approved text, it is the whole definition.
	Diff []string `json:"diff,omitempty"`
	// TextMissing is set for a changed entry whose approved text is not in the state directory.
	TextMissing bool `json:"text_missing,omitzero"`

	// Declared is nil for what is new, and Entry for what is gone.
	Declared *config.Declared `json:"-"`
	Entry    *inspect.Entry   `json:"-"`
}

// Compare returns a finding for each tool and prompt that an upstream offers or declares by name. It writes nothing.
func (t Texts) Compare(u *config.Upstream, offer *inspect.Offer) (findings []Finding) {
	for _, kind := range config.NamedKinds {
		declarations := u.Declarations(kind)
		add := func(ownName string) {
			f := Finding{Upstream: u.Name, Kind: kind, Name: u.ClientName(kind, ownName), OwnName: ownName, Entry: offer.Of(kind).Find(ownName)}
			f.Declared, _ = declarations.Lookup(ownName)
			t.judge(&f)
			findings = append(findings, f)
		}
		for _, entry := range offer.Of(kind).All {
			add(entry.Name)
		}
		for _, name := range slices.Sorted(maps.Keys(declarations.Entries)) {
			if pattern.IsLiteral(name) && offer.Of(kind).Find(name) == nil {
				add(name)
			}
		}
	}
	return findings
}

func (t Texts) judge(f *Finding) {
	if f.Entry == nil {
		f.Status = Gone
		return
	}
	f.Pin = f.Entry.Pin()
	var approved []rawjson.Object
	forms := f.Entry.Forms
	switch {
	case f.Declared == nil:
		f.Status = New
	case f.Declared.Pin == "":
		f.Status = Unpinned
	default:
		if f.Status, forms = Changed, f.Entry.Unaccepted(f.Declared.Accepts); len(forms) == 0 {
			f.Status = Same
			return
		}
		for digest := range strings.FieldsSeq(f.Declared.Pin) {
			if text := t.find(digest); text != nil {
				approved = append(approved, text)
			}
		}
		f.TextMissing = approved == nil
	}
	shown := map[string]bool{}
	for _, form := range forms {
		lines := nearestDifference(approved, form.Pinned())
		f.Diff = append(f.Diff, slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return shown[line] })...)
		for _, line := range lines {
			shown[line] = true
		}
	}
}

// nearestDifference compares a form with the approved one that it is most like.
func nearestDifference(approved []rawjson.Object, form rawjson.Object) []string {
	if len(approved) == 0 {
		return difference(nil, form)
	}
	differences := make([][]string, len(approved))
	for i, text := range approved {
		differences[i] = difference(text, form)
	}
	return slices.MinFunc(differences, func(a, b []string) int { return len(a) - len(b) })
}
