package router

import "testing"

func TestMiddlewareRunsInOrder(t *testing.T) {
	r := New()
	for _, name := range []string{"log ", "auth "} {
		name := name
		r.Use(func(next Handler) Handler { return func(path string) string { return name + next(path) } })
	}
	r.Handle("/a", func(path string) string { return path })
	if got, _ := r.Serve("/a"); got != "log auth /a" {
		t.Fatalf("got %q", got)
	}
}

func TestUnknownPath(t *testing.T) {
	if _, found := New().Serve("/a"); found {
		t.Fatal("an empty router matched")
	}
}
