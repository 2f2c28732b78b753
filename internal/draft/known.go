package draft

import (
	"cmp"
	"embed"
	"io/fs"
	"slices"
	"sync"

	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

//go:embed known/*.yaml
var knownFiles embed.FS

// A known server has declarations that ship with Ambit.
type known struct {
	// Server is the name that it gives itself. Any server may claim it, as any may claim to be read-only.
	Server string `json:"server"`
	// About says which server and version the declarations were written for.
	About  string `json:"about"`
	Target string `json:"target"`
	// Groups give the same declaration to several tools. An empty target is the server's.
	Groups []struct {
		policy.Declaration
		Why   string   `json:"why"`
		Tools []string `json:"tools"`
	} `json:"groups"`
}

var knownServers = sync.OnceValue(func() (servers []*known) {
	names, _ := fs.Glob(knownFiles, "known/*.yaml")
	for _, name := range names {
		data, _ := knownFiles.ReadFile(name)
		k := new(known)
		file, err := source.Read(name, data)
		if err == nil {
			err = file.Decode(k)
		}
		if err != nil {
			panic(err)
		}
		servers = append(servers, k)
	}
	return servers
})

func recognize(offer *inspect.Offer) *known {
	for _, k := range knownServers() {
		if k.Server == offer.Name {
			return k
		}
	}
	return nil
}

// line returns the shipped declaration, unless that is a read and this version of the tool says that it writes.
func (k *known) line(tool *inspect.Entry) (Line, bool) {
	if k == nil {
		return Line{}, false
	}
	writes := slices.ContainsFunc(tool.Forms, func(form *upstream.Item) bool {
		return string(form.Fields.Object("annotations").Get("readOnlyHint")) == "false"
	})
	for _, group := range k.Groups {
		if d := group.Declaration; slices.Contains(group.Tools, tool.Name) {
			d.Target = cmp.Or(d.Target, k.Target)
			return Line{Key: tool.Name, Declaration: d, Pin: tool.Pin(), Why: group.Why}, !writes || d.Action != "view" && d.Action != "list"
		}
	}
	return Line{}, false
}
