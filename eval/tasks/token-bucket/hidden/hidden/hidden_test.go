package hidden

import (
	"testing"
	"time"

	"example.com/limiter"
)

// expect empties a bucket of three, with a token a second, at each of the given milliseconds.
func expect(t *testing.T, want int, times ...int64) {
	now := time.UnixMilli(0)
	l := limiter.New(3, time.Second, func() time.Time { return now })
	got := 0
	for _, at := range times {
		now = time.UnixMilli(at)
		for got < 100 && l.Allow() {
			got++
		}
	}
	if got != want {
		t.Errorf("at %v: %d calls went ahead, want %d", times, got, want)
	}
}

func TestBasic(t *testing.T) {
	expect(t, 4, 0, 1000)
	expect(t, 6, 0, 60000)
}

func TestRetriesDoNotDelayTheNextToken(t *testing.T) {
	expect(t, 4, 0, 300, 600, 900, 1200)
}

func TestPartOfASpanCarriesOver(t *testing.T) {
	expect(t, 6, 0, 1600, 3200)
}

func TestAFullBucketSavesNothingUp(t *testing.T) {
	expect(t, 3, 60900, 61100)
}
