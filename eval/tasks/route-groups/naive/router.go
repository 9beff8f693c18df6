// Package router maps paths to handlers.
package router

// Handler answers a request for a path.
type Handler func(path string) string

// Middleware wraps a handler.
type Middleware func(Handler) Handler

// Router holds the routes. Set it up before it serves.
type Router struct {
	prefix     string
	routes     map[string]Handler
	middleware []Middleware
}

// New returns an empty router.
func New() *Router {
	return &Router{routes: map[string]Handler{}}
}

// Use adds middleware for the routes that are registered from now on. The first added runs first.
func (r *Router) Use(middleware ...Middleware) {
	r.middleware = append(r.middleware, middleware...)
}

// Handle registers a route.
func (r *Router) Handle(path string, handler Handler) {
	for i := len(r.middleware) - 1; i >= 0; i-- {
		handler = r.middleware[i](handler)
	}
	r.routes[r.prefix+path] = handler
}

// Serve answers a request, and reports whether a route matched.
func (r *Router) Serve(path string) (string, bool) {
	handler, found := r.routes[path]
	if !found {
		return "", false
	}
	return handler(path), true
}

// Group returns a router for the routes under prefix, with middleware of its own.
func (r *Router) Group(prefix string, middleware ...Middleware) *Router {
	return &Router{prefix: r.prefix + prefix, routes: r.routes, middleware: append(r.middleware, middleware...)}
}
