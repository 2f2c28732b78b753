package relay

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json/jsontext"
)

// pageSize is the most that one page of a list holds. Most lists fit in one.
const pageSize = 2 << 20

const cursorPrefix = "ambit-"

// list merges the upstreams' lists, less what the caller could not use.
func (x *exchange) list(ctx context.Context) *wire.Message {
	k := kinds[slices.IndexFunc(kinds, func(k *kind) bool { return strings.HasPrefix(x.msg.Method, k.plural) })]
	skip, err := pageStart(x.msg.Params.Get("cursor"))
	if err != nil {
		return x.fail(wire.CodeInvalidParams, "%v", err)
	}
	var maxAge time.Duration
	if skip > 0 {
		maxAge = listAge
	}
	var targets []*target
	if !x.Config.Roster.Filter || x.mayStartServers(ctx) {
		targets = x.reachable()
	}
	listings := each(ctx, x.g, targets, func(ctx context.Context, t *target) (*upstream.Listing, error) {
		listing, err := x.listing(ctx, t, x.msg.Method, maxAge)
		if status, ok := errors.AsType[*upstream.StatusError](err); ok && status.Status == http.StatusForbidden {
			return &upstream.Listing{}, nil
		}
		return listing, err
	})
	var failure *wire.Message
	failures := 0
	for i, l := range listings {
		if l.err != nil {
			failure, _ = x.failure(ctx, targets[i], l.err)
			failures++
		}
	}
	if failures > 0 && failures == len(targets) {
		return failure
	}

	var extra rawjson.Object
	if len(x.targets) == 1 && len(listings) == 1 {
		extra = listings[0].value.Extra
	}
	return x.page(extra, x.shown(ctx, x.offer(k.Kind, targets, listings)), skip)
}

func pageStart(cursor jsontext.Value) (int, error) {
	text, _ := rawjson.Text(cursor)
	if cursor == nil || cursor.Kind() == 'n' || string(cursor) == `""` {
		return 0, nil
	}
	digits, ours := strings.CutPrefix(text, cursorPrefix)
	skip, err := strconv.Atoi(digits)
	if !ours || err != nil || skip < 0 {
		return 0, errors.New("the cursor is not one that this list gave")
	}
	return skip, nil
}

// shown returns the entries that the gate lists for the caller.
func (x *exchange) shown(ctx context.Context, o *offer) []jsontext.Value {
	for i := range o.calls {
		if o.calls[i].Changed {
			x.recordChange(ctx, &o.routes[i], o.calls[i])
		}
	}
	listed, err := x.Gate.Filter(ctx, x.caller, o.calls)
	if err != nil {
		x.g.log.Warn("a list could not be worked out", "principal", x.caller.Principal, "error", err)
	}
	var entries []jsontext.Value
	for i, entry := range o.entries {
		if listed[i] {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (x *exchange) page(result rawjson.Object, entries []jsontext.Value, skip int) *wire.Message {
	entries = entries[min(skip, len(entries)):]
	result = result.Without("nextCursor")
	size := 0
	for i, entry := range entries {
		if size += len(entry); size > pageSize && i > 0 {
			entries, result = entries[:i], result.With("nextCursor", rawjson.Quote(cursorPrefix+strconv.Itoa(skip+i)))
			break
		}
	}
	key, _, _ := strings.Cut(x.msg.Method, "/")
	if x.msg.Method == "resources/templates/list" {
		key = "resourceTemplates"
	}
	result = result.With(key, rawjson.Array(entries...))
	if x.modern || result.Get("cacheScope") != nil {
		// The list is a hint about this moment, for this caller.
		result = private(result).With("ttlMs", []byte("0"))
	}
	return x.result(result)
}
