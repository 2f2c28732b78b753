package api

import (
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// Each token costs a record and each task a row, so one person may ask for only so many.
const (
	tokensPerSecond = 50
	tokensBurst     = 1000
	// Whoever asks often stays among the last few who asked.
	limitedPeople = 1 << 11
)

// A limiter bounds how fast each person gets tokens from this process.
type limiter struct {
	people *lru.Cache[string, *rate.Limiter]
}

func newLimiter() *limiter {
	// The only error is for a size below one.
	people, _ := lru.New[string, *rate.Limiter](limitedPeople)
	return &limiter{people}
}

func (l *limiter) allow(principal string) bool {
	bucket, ok := l.people.Get(principal)
	if !ok {
		bucket = rate.NewLimiter(tokensPerSecond, tokensBurst)
		if first, raced, _ := l.people.PeekOrAdd(principal, bucket); raced {
			bucket = first
		}
	}
	return bucket.Allow()
}
