package store

import (
	"context"
	"fmt"
	"time"
)

var errBusy = fmt.Errorf("the database stayed busy for %v", patience)

// A turn is a lock that serves in order of arrival, and that a waiter can give up on.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	default:
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(patience):
		return errBusy
	}
}

func (t turn) end() { <-t }
