package server

import (
	"net/http"
	"sync/atomic"

	"github.com/ambit-gate/ambit/internal/wire"
)

// boundBodies keeps many large requests at once from exhausting memory.
func (s *Server) boundBodies(next http.Handler) http.Handler {
	var current atomic.Pointer[wire.Room]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limits := &s.app.Latest().Config.Limits
		size := r.ContentLength
		if size < 0 {
			size = int64(limits.MessageSize)
		}
		// One that says it is too large is never kept.
		if size > wire.SmallBody && size <= int64(limits.MessageSize) {
			if old := current.Load(); old == nil || old.Size() != int64(limits.BytesInFlight) {
				current.CompareAndSwap(old, wire.NewRoom(int64(limits.BytesInFlight)))
			}
			var release func()
			r, release = current.Load().Bound(r, size)
			defer release()
		}
		next.ServeHTTP(w, r)
	})
}
