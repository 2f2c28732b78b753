package upstream

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// pinnedMembers are what a model or a client acts on.
var pinnedMembers = []string{"name", "title", "description", "inputSchema", "outputSchema", "annotations", "arguments"}

// A Listing is all the pages of a list. Many callers share it, and none may change it.
type Listing struct {
	Items []Item
	// Extra is the first page's other members, such as _meta and ttlMs.
	Extra rawjson.Object

	byName  map[string]*Item
	pages   []rawjson.Object
	byStart map[string]jsontext.Value

	foldOnce sync.Once
	folded   map[string]bool
}

// Find returns the item of that name, or nil.
func (l *Listing) Find(name string) *Item { return l.byName[name] }

// Resembles reports whether a server that ignores letter case or padding would take name for an item's.
func (l *Listing) Resembles(name string) bool {
	l.foldOnce.Do(func() {
		l.folded = make(map[string]bool, len(l.Items))
		for name := range l.byName {
			l.folded[fold(name)] = true
		}
	})
	return l.folded[fold(strings.TrimFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }))]
}

// fold gives one spelling to all the names that [strings.EqualFold] takes for the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		for unicode.SimpleFold(r) > r {
			r = unicode.SimpleFold(r)
		}
		return r
	}, name)
}

// An Item is a tool, prompt, resource or resource template.
type Item struct {
	// Name is the entry's name, uri or uriTemplate.
	Name   string
	Raw    jsontext.Value
	Fields rawjson.Object

	derived *derived
}

type derived struct {
	pinOnce, schemaOnce sync.Once

	pin        string
	headers    wire.ParamHeaders
	defaults   rawjson.Object
	properties []string
}

// Pinned returns the members that [Item.Pin] covers.
func (it *Item) Pinned() (pinned rawjson.Object) {
	for _, name := range pinnedMembers {
		if value := it.Fields.Get(name); value != nil {
			pinned = append(pinned, rawjson.Member{Name: name, Value: value})
		}
	}
	return pinned
}

// Pin returns a digest of the item's name, title, description, schemas and
// annotations. The order of members and the spelling of strings do not change it.
func (it *Item) Pin() string {
	it.derived.pinOnce.Do(func() {
		sum := sha256.Sum256(it.Pinned().Canonical())
		it.derived.pin = "sha256:" + hex.EncodeToString(sum[:])
	})
	return it.derived.pin
}

// ParamHeaders returns the tool's arguments that are mirrored in headers.
func (it *Item) ParamHeaders() wire.ParamHeaders { return it.schema().headers }

// Defaults returns the default of each of the tool's arguments that has one.
func (it *Item) Defaults() rawjson.Object { return it.schema().defaults }

// Properties returns the names of the tool's arguments.
func (it *Item) Properties() []string { return it.schema().properties }

func (it *Item) schema() *derived {
	d := it.derived
	d.schemaOnce.Do(func() {
		d.headers = wire.ParamHeadersOf(it.Fields.Get("inputSchema"))
		d.properties, d.defaults = wire.Properties(it.Fields.Object("inputSchema"))
	})
	return d
}

func newListing(kind listKind, pages []rawjson.Object, log *slog.Logger) *Listing {
	l := &Listing{byName: map[string]*Item{}, pages: pages, byStart: entriesByStart(pages, kind.entries)}
	var dropped []error
	for i, page := range pages {
		if i == 0 {
			l.Extra = withoutFolded(page, kind.entries, "nextCursor")
		}
		entries, err := rawjson.Elements(page.Get(kind.entries))
		if errors.Is(err, rawjson.ErrTooDeep) {
			dropped = append(dropped, err)
		}
		for _, entry := range entries {
			item, err := newItem(entry, kind.name)
			if _, repeated := l.byName[item.Name]; err == nil && repeated {
				err = fmt.Errorf("%.100q is listed twice", item.Name)
			}
			if err != nil {
				dropped = append(dropped, err)
				continue
			}
			l.byName[item.Name] = nil
			l.Items = append(l.Items, item)
		}
	}
	for i := range l.Items {
		l.byName[l.Items[i].Name] = &l.Items[i]
	}
	if dropped != nil {
		log.Error("dropped entries from the server's list", "method", kind.method, "count", len(dropped), "error", errors.Join(dropped[:min(len(dropped), 10)]...))
	}
	return l
}

// withoutFolded removes members in any letter case, so that no client finds an unfiltered list beside the filtered one.
func withoutFolded(o rawjson.Object, names ...string) rawjson.Object {
	return slices.DeleteFunc(slices.Clone(o), func(m rawjson.Member) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, m.Name) })
	})
}

func newItem(raw jsontext.Value, nameKey string) (Item, error) {
	fields, err := rawjson.ParseLoose(raw)
	if err != nil {
		return Item{}, err
	}
	name, _ := fields.Text(nameKey)
	if name == "" {
		return Item{}, fmt.Errorf("an entry has no %s", nameKey)
	}
	if err := errors.Join(fields.CheckCase(pinnedMembers...), fields.CheckCase(nameKey, "_meta")); err != nil {
		return Item{}, fmt.Errorf("%.100q: %w", name, err)
	}
	if meta := fields.Object("_meta"); len(wire.WithoutAmbitKeys(meta)) != len(meta) {
		fields = fields.WithObject("_meta", wire.WithoutAmbitKeys(meta))
		raw = fields.JSON()
	}
	return Item{Name: name, Raw: raw, Fields: fields, derived: new(derived)}, nil
}
