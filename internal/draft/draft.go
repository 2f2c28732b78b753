// Package draft proposes declarations for what a server offers. A draft is a
// start for a person to review: it takes no part in any decision until it is in the config.
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

// A Line is one entry of an upstream's tools, prompts or resources.
type Line struct {
	// Key is the server's own name for it.
	Key string
	policy.Declaration
	Name, Pin string
	// Why is Ambit's reason for a cautious draft. It never holds a server's text.
	Why string
}

// String returns the line as YAML.
func (l Line) String() string {
	text := fmt.Sprintf("%s: {action: %s, target: %s, risk: %s", source.Scalar(l.Key), source.Scalar(l.Action), source.Scalar(l.Target), l.Risk)
	if l.Name != "" {
		text += ", name: " + source.Scalar(l.Name)
	}
	if l.Pin != "" {
		text += fmt.Sprintf(", pin: %q", l.Pin)
	}
	if text += "}"; l.Why != "" {
		text += " # " + l.Why
	}
	return text
}

// maxKey is within YAML's limit for a key, even if every character needs an escape.
const maxKey = 500

// Declarable reports whether a name can be a key that means only itself, and that a reviewer can see.
func Declarable(name string) bool {
	return pattern.IsLiteral(name) && len(name) <= maxKey && terminal.Safe(name) == name
}

// A Server drafts the declarations of one upstream.
type Server struct {
	target string
	known  *known
}

// For returns the drafter for an offer. Targets are named after the upstream, unless the server is a known one.
func For(upstreamName string, offer *inspect.Offer) Server {
	if k := recognize(offer); k != nil {
		return Server{k.Target, k}
	}
	return Server{target: cmp.Or(safe(upstreamName), "thing")}
}

// Known describes the shipped declarations that are used for this server, or is "".
func (s Server) Known() string {
	if s.known == nil {
		return ""
	}
	return s.known.About
}

// Entry drafts a tool or a prompt, with its pin.
func (s Server) Entry(kind policy.Kind, entry *inspect.Entry) Line {
	line := Line{Key: entry.Name, Pin: entry.Pin()}
	if kind == policy.Prompt {
		line.Declaration = policy.Declaration{Action: "view", Target: s.target, Risk: "low"}
		return line
	}
	if shipped, ok := s.known.line(entry); ok {
		return shipped
	}
	// Of several forms, the most dangerous counts.
	for _, form := range entry.Forms {
		if action, risk, why := fromHints(form); riskRank(risk) > riskRank(line.Risk) {
			line.Declaration, line.Why = policy.Declaration{Action: action, Target: s.target, Risk: risk}, why
		}
	}
	if s.known != nil {
		line.Why = cmp.Or(line.Why, "drafted from its annotations")
	}
	return line
}

func riskRank(risk string) int { return slices.Index([]string{"low", "medium", "high"}, risk) }

// fromHints believes a tool's annotations, but lets its name and arguments make the draft stricter.
func fromHints(tool *upstream.Item) (action, risk, why string) {
	hints, named := tool.Fields.Object("annotations"), actionNamed(tool.Name)
	says := func(hint, value string) bool { return string(hints.Get(hint)) == value }
	reads := named == "" || named == "view" || named == "list" || named == "fetch"
	switch {
	case hints.Get("readOnlyHint") == nil && hints.Get("destructiveHint") == nil:
		if reads && takesURL(tool) {
			named = "fetch"
		}
		return cmp.Or(named, "run"), "high", "the server does not say what it does"
	case !says("readOnlyHint", "true"):
		if reads && named != "fetch" {
			named = "update"
		}
		if says("destructiveHint", "false") && named != "run" && named != "delete" {
			return named, "medium", ""
		}
		return named, "high", ""
	case !reads:
		return named, "high", "said to be read-only, but its name says otherwise"
	case len(WritingArguments(tool)) > 0:
		return "update", "high", "said to be read-only, but an argument " + WritingArguments(tool)[0].Why
	case says("openWorldHint", "true") || !says("openWorldHint", "false") && (named == "fetch" || takesURL(tool)):
		return "fetch", "medium", "it reaches outside, so its arguments can carry data out"
	case named == "list":
		return "list", "low", ""
	}
	return "view", "low", ""
}

var verbs = []struct{ action, words string }{
	{"view", "get read view show describe check count inspect"},
	{"list", "list search find"},
	{"fetch", "fetch download browse navigate crawl scrape"},
	{"create", "create insert upload"},
	{"update", "update write edit set move rename modify replace"},
	{"delete", "delete remove drop destroy purge"},
	{"run", "run exec execute eval evaluate shell bash"},
	{"send", "send publish reply transfer pay"},
}

// actionNamed returns the action of the first verb in a tool's name, or "".
func actionNamed(name string) string {
	for _, word := range phrase.Words(name) {
		for _, verb := range verbs {
			if slices.Contains(strings.Fields(verb.words), word) {
				return verb.action
			}
		}
	}
	return ""
}

func takesURL(tool *upstream.Item) bool {
	return slices.ContainsFunc(tool.Properties(), func(argument string) bool { return phrase.HasWord(phrase.Words(argument), "url urls") })
}
