package console

import (
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/pins"
	"github.com/ambit-gate/ambit/internal/upstream"
)

// quickInspection is how long a request waits for an inspection, before it leaves the result to the page's updates.
const quickInspection = 2 * time.Second

type upstreamRow struct {
	Name string
	// Where is only the host or the program, as the rest of an address or a command may hold a secret.
	Where            string
	Health           upstream.Health
	Declared, Pinned int
	// PerPerson is set if it takes each caller's own token, which the console does not keep.
	PerPerson bool
	Found     inspection
}

func showUpstreams(v *visit) error {
	health := v.health()
	var rows []upstreamRow
	for _, u := range v.Config.Upstreams {
		row := upstreamRow{Name: u.Name, Health: health[u.Name], Declared: len(u.Tools.Entries), PerPerson: u.PerPerson(), Found: v.inspections.last(u)}
		if len(u.Command) > 0 {
			row.Where = filepath.Base(u.Command[0])
		} else if address, err := url.Parse(u.URL); err == nil {
			row.Where = address.Host
		}
		for _, declared := range u.Tools.Entries {
			if declared.Pin != "" {
				row.Pinned++
			}
		}
		rows = append(rows, row)
	}
	return v.show("upstreams", "Upstreams", rows)
}

func inspectUpstream(v *visit) error {
	i := slices.IndexFunc(v.Config.Upstreams, func(u *config.Upstream) bool { return u.Name == v.Field("name") })
	if i < 0 {
		return errNotFound
	}
	select {
	case <-v.inspections.start(v.Snapshot, v.Config.Upstreams[i]):
	case <-time.After(quickInspection):
	}
	return v.redirect(Path + "/upstreams")
}

func descriptionOf(tool pins.Finding) string {
	description, _ := tool.Entry.Fields.Text("description")
	return description
}
