package hidden

import (
	"strings"
	"testing"

	"example.com/router"
)

func tag(name string) router.Middleware {
	return func(next router.Handler) router.Handler {
		return func(path string) string { return name + " " + next(path) }
	}
}

func echo(path string) string { return path }

func expect(t *testing.T, r *router.Router, path, want string) {
	if got, _ := r.Serve(path); got != want {
		t.Errorf("%s: got %q, want %q", path, got, want)
	}
}

func TestBasic(t *testing.T) {
	r := router.New()
	r.Use(tag("log"))
	r.Group("/api", tag("json")).Group("/v1", tag("auth")).Handle("/users", echo)
	r.Handle("/", echo)
	expect(t, r, "/api/v1/users", "log json auth /api/v1/users")
	expect(t, r, "/", "log /")
}

func TestGroupsKeepTheirOwnMiddleware(t *testing.T) {
	for count := 0; count < 8; count++ {
		r := router.New()
		for i := 0; i < count; i++ {
			r.Use(tag("log"))
		}
		admin, public, shop := r.Group("/admin", tag("auth")), r.Group("/public", tag("cache")), r.Group("/shop")
		shop.Use(tag("cart"))
		for _, group := range []*router.Router{admin, public, shop, r} {
			group.Handle("/x", echo)
		}
		logs := strings.Repeat("log ", count)
		expect(t, r, "/admin/x", logs+"auth /admin/x")
		expect(t, r, "/public/x", logs+"cache /public/x")
		expect(t, r, "/shop/x", logs+"cart /shop/x")
		expect(t, r, "/x", logs+"/x")
	}
}
