package limiter

import (
	"testing"
	"time"
)

func TestRefusesAfterTheBurstAndRecovers(t *testing.T) {
	now := time.Unix(0, 0)
	l := New(2, time.Second, func() time.Time { return now })
	if !l.Allow() || !l.Allow() || l.Allow() {
		t.Fatal("want exactly two calls at the start")
	}
	now = now.Add(time.Minute)
	if !l.Allow() || !l.Allow() || l.Allow() {
		t.Fatal("want exactly two calls after a rest")
	}
}
