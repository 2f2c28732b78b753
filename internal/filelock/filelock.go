// Package filelock locks a file that stays open, against other processes. Locking
// libraries open and close it each time, which costs more than the write that it guards.
package filelock

import "os"

// Try takes the lock if it is free.
func Try(f *os.File) (bool, error) { return lock(f, false) }

// Wait takes the lock, and cannot be interrupted.
func Wait(f *os.File) error {
	for {
		if locked, err := lock(f, true); locked || err != nil {
			return err
		}
	}
}
