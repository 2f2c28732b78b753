package config

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ambit-gate/ambit/internal/coalesce"
)

// A change is loaded once it has stood for some polls, and for more if it looks
// like a write that is still under way.
const (
	pollInterval    = 50 * time.Millisecond
	pollsToSettle   = 2
	pollsIfCutShort = 20
	maxPolls        = 60
)

// Stale reports whether a file has changed since c was loaded, or since the last
// [Reload] of c failed. It is meant to be called on every request, and nearly
// always costs one stat for each file, which concurrent requests share.
func (c *Config) Stale() bool {
	stale, err := c.watched.looks.Do(c.watched.changed)
	return stale || err != nil
}

// A watch holds a config's files as they were last read.
type watch struct {
	atomic.Pointer[inputs]
	looks coalesce.Work[bool]
}

func (w *watch) changed() (bool, error) {
	known := w.Load()
	if !known.suspect() {
		return false, nil
	}
	now := known.reread()
	if !now.equal(*known) {
		return true, nil
	}
	w.CompareAndSwap(known, &now)
	return false, nil
}

// Reload waits until the files of c stop changing, usually for a tenth of a
// second, and loads them again. It returns c itself if nothing changed after all.
// After an error c is still good, and is not stale until the next edit.
func Reload(c *Config) (*Config, error) {
	return reload(c, func() { time.Sleep(pollInterval) })
}

func reload(c *Config, pause func()) (*Config, error) {
	known := *c.watched.Load()
	seen, steady := known, 0
	see := func(now inputs) {
		if steady++; !now.equal(seen) {
			steady = 0
		}
		seen = now
	}
	for range maxPolls {
		if see(seen.reread()); seen.equal(known) {
			return c, nil
		}
		if steady >= pollsIfCutShort || steady >= pollsToSettle && !seen.cutShort(known) {
			next, read, err := newLoader(nil).load(c.Path)
			// A file that changed just now, or is named for the first time, must settle too.
			if see(read); steady > 0 {
				if err != nil {
					c.watched.Store(&read)
				}
				return next, err
			}
		}
		pause()
	}
	return nil, fmt.Errorf("%s or a file that it names keeps changing", c.Path)
}
