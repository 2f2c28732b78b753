package express

import (
	"errors"
	"os"
	"time"
)

// watchAfter is how long a request runs before anything looks for a hang-up. A quick one then needs no second goroutine.
const watchAfter = 100 * time.Millisecond

// A watch notices that the client has gone while its request is being served.
type watch struct {
	conn    *conn
	timer   *time.Timer
	started bool
	hungUp  func()
	// steps gets a value when a look has begun, and another when it has ended.
	steps chan struct{}
}

func (w *watch) start(hungUp func()) {
	if w.started, w.hungUp = true, hungUp; w.timer == nil {
		w.steps = make(chan struct{}, 2)
		w.timer = time.AfterFunc(watchAfter, w.look)
	} else {
		w.timer.Reset(watchAfter)
	}
}

func (w *watch) look() {
	c := w.conn
	c.readLimit.set(time.Time{})
	w.steps <- struct{}{}
	// What it finds may be the next request, which stays in the buffer.
	if _, err := c.reader.Peek(c.reader.Buffered() + 1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && c.reader.Buffered() < bufferSize {
		w.hungUp()
	}
	w.steps <- struct{}{}
}

// stop returns once the watch has let go of the connection.
func (w *watch) stop() {
	if w.started && !w.timer.Stop() {
		<-w.steps
		w.conn.readLimit.set(time.Unix(1, 0))
		<-w.steps
	}
	w.started = false
}
