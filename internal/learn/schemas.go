package learn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/inspect"
	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/policy"
)

const schemaWait = 20 * time.Second

// AskServers fills in Schemas from the upstreams whose tools will get an entry.
// It calls no tool. The error names those that did not answer, and the scope can still be written.
func (l *Learner) AskServers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, schemaWait)
	defer cancel()
	inspector := inspect.New(l.config.Config, upstream.Auth{}, slog.New(slog.DiscardHandler))
	var errs []error
	for _, u := range l.config.Config.Upstreams {
		if !slices.ContainsFunc(l.tools, func(t *tool) bool { return t.upstream == u.Name && l.isHeld(t) }) {
			continue
		}
		offer, err := inspector.Ask(ctx, u)
		if err != nil {
			errs = append(errs, fmt.Errorf("upstream %s: %w", u.Name, err))
			continue
		}
		for _, entry := range offer.Tools.All {
			if route, ok := l.config.Declared(u, policy.Tool, entry.Name); ok && route.Accepts(entry.Item.Pin()) {
				l.Schemas[route.Name] = entry.Fields.Object("inputSchema")
			}
		}
	}
	return errors.Join(errs...)
}
