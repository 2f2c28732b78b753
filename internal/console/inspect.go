package console

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/app"
	"github.com/ambit-gate/ambit/internal/config"
	"github.com/ambit-gate/ambit/internal/upstream"
)

func (s *inspections) inspect(ctx context.Context, snapshot *app.Snapshot, u *config.Upstream) (found inspection, err error) {
	pool := upstream.NewPool(u.Config, upstream.Options{MaxMessage: int(snapshot.Config.Limits.MessageSize), Log: s.app.Log})
	defer pool.Close(ctx)
	listing, err := pool.Conn(&upstream.Client{Key: "console"}).List(ctx, "tools/list", upstream.Auth{}, 0)
	if err != nil {
		return found, err
	}
	for i := range listing.Items {
		item := &listing.Items[i]
		found.Offered = append(found.Offered, item.Name)
		f := finding{Name: item.Name}
		f.Description, _ = item.Fields.Text("description")
		if declared, ok := u.Tools.Lookup(item.Name); !ok {
			found.Undeclared = append(found.Undeclared, f)
		} else if declared.Pin != "" && declared.Pin != item.Pin() {
			found.Changed = append(found.Changed, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.Tools.Entries)) {
		if !strings.Contains(name, "*") && listing.Find(name) == nil {
			found.Missing = append(found.Missing, name)
		}
	}
	return found, nil
}
