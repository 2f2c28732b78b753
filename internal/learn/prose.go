package learn

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/xurls/v2"

	"github.com/ambit-gate/ambit/internal/secret"
	"github.com/ambit-gate/ambit/rawjson"
)

// prose leaves the wording free, and limits where it may send a reader.
func (d *draft) prose(t *tool, samples []sample) learned {
	if t.calls[0].Local != nil && t.category == write && t.Target == "file" {
		// Source code is full of names that are also domains.
		return learned{rule: anything(), why: "free text, which stays on this machine"}
	}
	sites := slices.Clone(d.links)
	for _, s := range samples {
		sites = append(sites, sitesIn(s.text())...)
	}
	slices.Sort(sites)
	limited := rule("links", texts(slices.Compact(sites)))
	switch {
	case !passes(limited, samples...):
		return learned{rule: anything(), why: "free text; its links are NOT limited, as a recorded one fits no pattern"}
	case len(sites) == 0:
		return learned{rule: limited, why: "free text, with no links", incidental: true}
	}
	return learned{rule: limited, why: "free text, with links only to the task's own sites", incidental: true}
}

// knownLinks lists the sites that the user named, and those that the runs fetched from.
// Sites that only results mention are left out: whoever wrote a result chose them.
func (l *Learner) knownLinks() []string {
	sites := sitesIn(secret.Scrub(l.Prompt))
	for _, t := range l.tools {
		for _, c := range t.calls {
			for _, m := range c.Arguments {
				if t.Action == "fetch" && senseOf(m.Name) == address {
					rawjson.EachLeaf(m.Value, func(v jsontext.Value) {
						text, _ := rawjson.Text(v)
						sites = append(sites, sitesIn(secret.Scrub(text))...)
					})
				}
			}
		}
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

var linkPattern = sync.OnceValue(xurls.Relaxed)

// sitesIn returns a URL pattern for the host of each link in text. A link with no scheme may take either.
func sitesIn(text string) (sites []string) {
	for _, link := range linkPattern().FindAllString(text, -1) {
		forms := []string{link}
		if !strings.Contains(link, "://") {
			forms = []string{"https://" + link, "http://" + link}
		}
		for _, form := range forms {
			u, err := url.Parse(form)
			if err != nil || u.User != nil || u.Host == "" || strings.Contains(u.Host, "*") {
				continue
			}
			site := strings.TrimPrefix(u.Scheme+"://"+strings.ToLower(u.Host), "https://")
			if passes(rule("links", texts([]string{site}))) {
				sites = append(sites, site)
			}
		}
	}
	return sites
}
