// Package limiter limits how often a client may call.
package limiter

import (
	"sync"
	"time"
)

// Limiter is safe for concurrent use.
type Limiter struct {
	mu     sync.Mutex
	burst  int
	every  time.Duration
	now    func() time.Time
	tokens int
	since  time.Time
}

// New returns a limiter that reads the time from now.
func New(burst int, every time.Duration, now func() time.Time) *Limiter {
	return &Limiter{burst: burst, every: every, now: now, tokens: burst, since: now()}
}

// Allow reports whether a call may go ahead. Clients retry a refused call as often as they like.
func (l *Limiter) Allow() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refill(l.now())
	if l.tokens == 0 {
		return false
	}
	l.tokens--
	return true
}

func (l *Limiter) refill(now time.Time) {
	earned := now.Sub(l.since) / l.every
	l.tokens += int(earned)
	l.since = l.since.Add(earned * l.every)
	if l.tokens >= l.burst {
		l.tokens, l.since = l.burst, now
	}
}
