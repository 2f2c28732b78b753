package draft

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/policy"
)

// manyResources is where a list of URIs gives way to a pattern for each scheme.
const manyResources = 20

// Resources drafts a line for each resource, and a pattern for each template.
func (s Server) Resources(offer *inspect.Offer) (lines []Line) {
	add := func(fixed, rest string) {
		scheme, _, hasScheme := strings.Cut(strings.ToLower(fixed), ":")
		key := fixed + rest
		if !hasScheme || !Declarable(fixed) || secret.Scrub(fixed) != fixed || slices.ContainsFunc(lines, func(l Line) bool { return l.Key == key }) {
			return
		}
		line := Line{Key: key, Declaration: policy.Declaration{Action: "view", Target: s.target, Risk: "low"}}
		if rest != "" && (scheme == "http" || scheme == "https") {
			line.Action, line.Risk, line.Why = "fetch", "medium", "an address can carry data out"
		}
		lines = append(lines, line)
	}
	for _, resource := range offer.Resources.All {
		if scheme, _, ok := strings.Cut(resource.Name, ":"); ok && len(offer.Resources.All) > manyResources {
			add(scheme+":", "*")
		} else {
			add(resource.Name, "")
		}
	}
	for _, template := range offer.Templates.All {
		if fixed, _, variable := strings.Cut(template.Name, "{"); variable {
			add(fixed, "*")
		} else {
			add(fixed, "")
		}
	}
	return lines
}
