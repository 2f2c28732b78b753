package console

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/ambit-gate/ambit/internal/phrase"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/internal/trail"
)

// templates holds each page, by name, joined with the layout and the parts that pages share.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"text": visible, "safe": terminal.Safe, "clip": phrase.Clip, "arguments": argumentsOf, "preview": preview, "outline": outline,
		"stamp": stamp, "clock": clock, "ago": humanize.Time, "period": period,
		"number":      func(n int) string { return humanize.Comma(int64(n)) },
		"verdict":     func(v trail.Verdict) verdictName { return verdictNames[v] },
		"decimal":     phrase.Decimal,
		"verdictOf":   trail.VerdictOf,
		"has":         slices.Contains[[]string],
		"segment":     url.PathEscape,
		"decisions":   func(pairs ...string) string { return link(Path+"/decisions", url.Values{}, pairs...) },
		"description": descriptionOf,
		"list":        func(values ...any) []any { return values },
	}).ParseFS(files, "pages/layout.html", "pages/parts.html"))
	names, _ := fs.Glob(files, "pages/*.html") // the pattern is valid
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
})

// A view is what the layout is given.
type view struct {
	*visit
	Title string
	// Page is the page's own data.
	Page any
	Nav  []navItem
}

type navItem struct {
	Name, Title string
	Current     bool
	Count       int
}

func (v *visit) show(name, title string, data any) error {
	return v.render(http.StatusOK, name, title, data)
}

// render sends a page whole or not at all.
func (v *visit) render(status int, name, title string, data any) error {
	var page bytes.Buffer
	if err := templates()[name].Execute(&page, view{v, title, data, v.nav(name)}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	v.w.Write(page.Bytes())
	return nil
}

func (v *visit) nav(page string) []navItem {
	if v.Person.Principal == "" {
		return nil
	}
	// If this fails the count is left out, and the inbox itself says so.
	mine, _, _ := v.waiting()
	items := []navItem{
		{Name: "decisions", Title: "Decisions"}, {Name: "approvals", Title: "Approvals", Count: len(mine)},
		{Name: "tasks", Title: "Tasks"}, {Name: "rollout", Title: "Rollout"},
	}
	if v.Admin {
		items = append(items, navItem{Name: "access", Title: "Access"}, navItem{Name: "upstreams", Title: "Upstreams"})
	}
	for i := range items {
		items[i].Current = strings.HasPrefix(items[i].Name, page)
	}
	return items
}
