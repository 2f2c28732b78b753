package pins

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/draft"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// A Review is the standing of a config's tools and prompts, or of some that were named.
type Review struct {
	Items []*Item `json:"items"`
	// Errors names each upstream that could not be asked, and Warnings each list that could not be read.
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`

	cfg *config.Config
}

// An Item is a finding, and what accepting it does.
type Item struct {
	Finding
	// Draft is the line that would declare it by name, if none does yet.
	Draft    string `json:"draft,omitempty"`
	Accepted bool   `json:"accepted"`

	// named is set if the user gave its own name, and not only its upstream's.
	named bool
}

// Look asks the upstreams that the names may belong to, or all if there is no name.
// A name is that of a tool, a prompt or an upstream.
func Look(ctx context.Context, cfg *config.Config, names []string, auth upstream.Auth) (*Review, error) {
	var asked []*config.Upstream
	for _, u := range cfg.Upstreams {
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return mayOwn(cfg, u, name) }) {
			asked = append(asked, u)
		}
	}
	r, unmatched := &Review{cfg: cfg}, slices.Clone(names)
	var known []string
	for i, answer := range inspect.New(cfg, auth, nil).All(ctx, asked) {
		u := asked[i]
		if answer.Err != nil {
			r.Errors = append(r.Errors, fmt.Sprintf("upstream %s: %v%s", u.Name, answer.Err, credentialHint(answer.Err, auth)))
			continue
		}
		for _, err := range answer.Missed {
			r.Warnings = append(r.Warnings, fmt.Sprintf("upstream %s: %v", u.Name, err))
		}
		unmatched = slices.DeleteFunc(unmatched, func(name string) bool { return name == u.Name })
		drafter := draft.For(u.Name, answer.Offer)
		for _, f := range (Texts{cfg.State}).Compare(u, answer.Offer) {
			known = append(known, f.Name)
			item := &Item{Finding: f, Draft: draftOf(u, drafter, &f), named: slices.Contains(names, f.Name)}
			if len(names) == 0 || item.named || slices.Contains(names, u.Name) {
				r.Items, unmatched = append(r.Items, item), slices.DeleteFunc(unmatched, func(name string) bool { return name == f.Name })
			}
		}
	}
	if len(unmatched) > 0 && len(r.Errors) == 0 {
		return nil, app.ConfigError(fmt.Errorf("no tool, prompt or upstream is named %q%s", unmatched[0], source.Suggest(unmatched[0], known)))
	}
	return r, context.Cause(ctx)
}

func credentialHint(err error, auth upstream.Auth) string {
	if errors.Is(err, upstream.ErrCredential) && auth.Bearer == "" {
		return "; give yours with --token-stdin"
	}
	return ""
}

// mayOwn spares the start of an upstream when the name is plainly another's.
func mayOwn(cfg *config.Config, u *config.Upstream, name string) bool {
	declares := func(u *config.Upstream) bool {
		return u.Name == name || slices.ContainsFunc(config.NamedKinds, func(kind policy.Kind) bool {
			ownName, ok := u.OwnName(kind, name)
			return ok && u.Declarations(kind).Entries[ownName] != nil
		})
	}
	return declares(u) || !slices.ContainsFunc(cfg.Upstreams, declares)
}

func draftOf(u *config.Upstream, drafter draft.Server, f *Finding) string {
	if f.Entry == nil || !draft.Declarable(f.OwnName) || u.Declarations(f.Kind).Entries[f.OwnName] != nil {
		return ""
	}
	if f.Declared != nil {
		return draft.Line{Key: f.OwnName, Declaration: f.Declared.Declaration, Pin: f.Pin}.String()
	}
	line := drafter.Entry(f.Kind, f.Entry)
	line.Name = draft.ClientName(u.Prefix, f.OwnName)
	return line.String()
}

// differs leaves out a name that no config can hold, since nothing could ever settle it.
func (it *Item) differs() bool {
	return !it.Accepted && (it.Status == Changed || it.Status == Gone || it.Status == New && it.Draft != "")
}

// Differs reports whether anything is changed, new or gone, and not accepted.
func (r *Review) Differs() bool { return slices.ContainsFunc(r.Items, (*Item).differs) }

// Accept rewrites the pins that changed. What is new or has no pin is added only if it was named.
func (r *Review) Accept() error {
	var edits []source.Edit
	for _, it := range r.Items {
		if edit, ok := it.edit(); ok {
			edits, it.Accepted = append(edits, edit), true
		}
		// The text of what still matches is approved too, and a later change is compared with it.
		if it.Accepted || it.Status == Same {
			if err := (Texts{r.cfg.State}).Keep(it.Entry); err != nil {
				return err
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	old := r.cfg.Text()
	text, err := source.Apply(r.cfg.Path, old, edits...)
	if err != nil {
		return err
	}
	if _, err := config.Try(r.cfg.Path, text, nil); err != nil {
		return fmt.Errorf("nothing was accepted, as the config would then be wrong:\n%w", err)
	}
	return source.Save(r.cfg.Path, old, text)
}

func (it *Item) edit() (source.Edit, bool) {
	table := jsontext.Pointer("/upstreams").AppendToken(it.Upstream).AppendToken(string(it.Kind) + "s")
	switch {
	case it.named && it.Draft != "":
		return source.Edit{At: table, Member: it.Draft}, true
	case it.Status == Changed, it.named && it.Status == Unpinned && draft.Declarable(it.OwnName):
		return source.Edit{At: table.AppendToken(it.OwnName), Member: fmt.Sprintf("pin: %q", it.Pin)}, true
	}
	return source.Edit{}, false
}
