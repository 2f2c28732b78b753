package wire

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ambit-gate/ambit/internal/testkit"
	"github.com/ambit-gate/ambit/rawjson"
)

func TestRoomKeepsAQuarterFromAnyOneCaller(t *testing.T) {
	const large = 1 << 20
	room := NewRoom(4 * large)
	var releases []func()
	read := func(owner string, size int, want error) {
		t.Helper()
		ctx := t.Context()
		if want != nil {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, 10*time.Millisecond)
			defer cancel()
		}
		text := strings.Repeat("abcdefg", size)[:size]
		r, release := room.Bound(httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(text)), large)
		releases = append(releases, release)
		Attribute(r, owner)
		if data, err := ReadBody(r, large); !errors.Is(err, want) || err == nil && string(data) != text {
			t.Fatalf("%s read %d of %d bytes: %v, want %v", owner, len(data), size, err, want)
		}
	}
	for range 3 {
		read("alice", large, nil)
	}
	read("alice", large, ErrNoRoom)
	read("bob", large, nil)
	read("carol", large, ErrNoRoom)
	read("carol", SmallBody+1, ErrNoRoom) // though one read brings all of it
	read("carol", SmallBody, nil)
	for _, release := range releases {
		release()
	}
	if len(room.shares) != 0 || !room.all.TryAcquire(room.size) {
		t.Error("some room was not given back")
	}
}

func TestAMessageHasBoundedMembers(t *testing.T) {
	// The envelope has five.
	members := testkit.Numbered(`"%d":0,`, MaxMembers-6)
	for last, want := range map[string]error{`"a":0`: nil, `"a":0,"b":0`: rawjson.ErrTooMany} {
		_, err := Parse([]byte(`{"jsonrpc":"2.0","id":1,"method":"m","params":{"arguments":{` + members + last + `}}}`))
		if !errors.Is(err, want) {
			t.Errorf("ending in %s: %v, want %v", last, err, want)
		}
	}
}
