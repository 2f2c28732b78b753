package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/draft"
	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/pins"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

func pointerTo(u *config.Upstream) jsontext.Pointer {
	return jsontext.Pointer("/upstreams").AppendToken(u.Name)
}

func plural(kind policy.Kind) jsontext.Pointer { return jsontext.Pointer("/" + kind + "s") }

// askUpstreams returns the offer of each upstream that answers.
func (c *checker) askUpstreams(ctx context.Context) map[*config.Upstream]*inspect.Offer {
	if c.Offline {
		if len(c.cfg.Upstreams) > 0 {
			c.add(c.at("/upstreams"), Note, codeNotChecked, "no upstream was asked, so names, arguments and pins were not compared with theirs", "Run without --offline.")
		}
		return nil
	}
	defer inspect.ShowWaiting(c.Progress)()
	offers := map[*config.Upstream]*inspect.Offer{}
	for i, answer := range inspect.New(c.cfg, c.Auth, nil).All(ctx, c.cfg.Upstreams) {
		u := c.cfg.Upstreams[i]
		switch at := c.at(pointerTo(u)); {
		case errors.Is(answer.Err, upstream.ErrCredential) && (c.Auth.Bearer == "" || !u.PerPerson()):
			message, fix := "each person's own token", "Give yours with --token-stdin to compare its tools."
			if !u.PerPerson() {
				message, fix = "a task's token", "Only its declarations were checked."
			}
			c.add(at, Note, codeNotChecked, fmt.Sprintf("upstream %s takes %s, so it was not asked", u.Name, message), fix)
		case answer.Err != nil:
			c.add(at, Error, codeUpstreamDown, fmt.Sprintf("upstream %s could not be asked: %s", u.Name, oneLine(answer.Err)),
				"Start it, or correct its entry. With --offline, only the files are checked.")
		default:
			offers[u] = answer.Offer
			if len(answer.Missed) > 0 {
				c.add(at, Note, codeNotChecked, fmt.Sprintf("upstream %s answered only in part: %s", u.Name, oneLine(answer.Missed[0])),
					"The rest of what it lists was compared.")
			}
			c.compare(u, answer.Offer)
		}
	}
	return offers
}

func oneLine(err error) string { return secret.Scrub(strings.Join(strings.Fields(err.Error()), " ")) }

// compare holds an upstream's declarations against what it offers.
func (c *checker) compare(u *config.Upstream, offer *inspect.Offer) {
	for _, f := range (pins.Texts{State: c.cfg.State}).Compare(u, offer) {
		switch {
		case f.Status == pins.New && draft.Declarable(f.OwnName):
			c.add(c.at(pointerTo(u)+plural(f.Kind)), Warning, codeToolUndeclared,
				fmt.Sprintf("upstream %s offers the %s %q, which is not declared, and so is hidden and denied", u.Name, f.Kind, f.OwnName),
				"Declare it: `ambit pin` shows a draft.")
		case f.Status == pins.Changed:
			c.add(placeOf(c.Dir, f.Declared.Position), Error, codeToolChanged,
				fmt.Sprintf("the %s %q no longer matches its pin, and so is hidden and denied", f.Kind, f.Name), "Review the change with `ambit pin`.")
		}
	}
	for _, kind := range config.Kinds {
		if kind != policy.Tool && len(offer.Missed) > 0 {
			continue
		}
		offered := offeredNames(offer, kind)
		for key, declared := range u.Declarations(kind).Entries {
			if key == "*" || slices.ContainsFunc(offered, func(name string) bool { return pattern.Overlap(key, name) }) {
				continue
			}
			hint := source.Suggest(key, offered)
			if own, ok := strings.CutPrefix(key, u.Prefix); ok && slices.Contains(offered, own) {
				hint = fmt.Sprintf(" (did you mean %q, with no prefix?)", own)
			}
			c.add(placeOf(c.Dir, declared.Position), Warning, codeUnknownName,
				fmt.Sprintf("upstream %s offers no %s that matches %q%s", u.Name, kind, key, hint), "Correct the name, or remove the declaration.")
		}
	}
}

// offeredNames gives a resource template as the pattern of all that starts like it.
func offeredNames(offer *inspect.Offer, kind policy.Kind) (names []string) {
	for _, entry := range offer.Of(kind).All {
		names = append(names, entry.Name)
	}
	if kind == policy.Resource {
		for _, template := range offer.Templates.All {
			start, _, _ := strings.Cut(template.Name, "{")
			names = append(names, start+"*")
		}
	}
	return names
}
