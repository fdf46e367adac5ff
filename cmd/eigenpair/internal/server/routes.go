package server

import (
	"context"
	"io/fs"
	"net/http"
	"path"
	"slices"
)

// A route is a method and a path, with the function that answers it.
type route struct {
	method, path string
	parameters   []string // all that its query may have
	// answer returns a *content, or a pointer to what is sent as JSON.
	answer func(r *request) (any, error)
	// isPublic means that it holds nothing of the user's, and so needs no token.
	isPublic bool
}

// routes lists them all. Those outside /ui are described in openapi.json.
func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	names := func(names ...string) []string { return names }
	return []route{
		{get, "/v1/info", nil, s.info, false},
		{get, "/v1/similar", names("id", "n", "on"), s.similar, false},
		{get, "/v1/recommend", names("id", "item", "n"), s.recommend, false},
		{post, "/v1/apply", names("id"), s.apply, false},
		{get, "/healthz", nil, s.health, true},
		{get, "/openapi.json", nil, fileNamed("openapi.json"), true},

		{get, "/{$}", nil, fileNamed("page/index.html"), true},
		{get, "/ui/files/{name}", nil, pageFile, true},
		{get, "/ui/state", nil, s.state, false},
		{get, "/ui/map", nil, s.layout, false},
		{get, "/ui/colours", names("by"), s.colours, false},
		{get, "/ui/search", names("q"), s.search, false},
		{get, "/ui/thing", names("id", "on", "at"), s.thing, false},
		{get, "/ui/points", names("at"), s.points, false},
		{get, "/ui/neighbors", names("id", "on"), s.neighbors, false},
		{get, "/ui/recommendations", names("id", "on"), s.recommendations, false},
		{get, "/ui/picture", names("id"), s.picture, false},
		{get, "/ui/download", nil, s.download, false},
		{post, "/ui/label", nil, atDesk(s, (*desk).label), false},
		{post, "/ui/skip", nil, atDesk(s, (*desk).skip), false},
		{post, "/ui/keep", nil, atDesk(s, (*desk).keep), false},
		{post, "/ui/promise", nil, atDesk(s, (*desk).startPromise), false},
		{post, "/ui/check", nil, atDesk(s, (*desk).check), false},
		{post, "/ui/reveal", nil, atDesk(s, (*desk).reveal), false},
		{post, "/ui/reopen", nil, atDesk(s, (*desk).reopen), false},
	}
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) {
			result, err := s.follow(route, w, r)
			s.respond(w, result, err)
		})
		mux.HandleFunc(route.path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", route.method)
			s.respond(w, nil, refuse(http.StatusMethodNotAllowed, "%s takes %s", r.URL.Path, route.method))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.respond(w, nil, refuse(http.StatusNotFound, "there is no route %q; /openapi.json lists them", r.URL.Path))
	})
	return mux
}

// follow answers a request within the limits, from the model that is current as it starts.
func (s *Server) follow(route route, w http.ResponseWriter, r *http.Request) (any, error) {
	if !route.isPublic && !s.bearsToken(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return nil, refuse(http.StatusUnauthorized, "send the server's token, as Authorization: Bearer TOKEN")
	}
	if r.ContentLength > maxBody {
		return nil, &http.MaxBytesError{Limit: maxBody}
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	query, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	for name := range query {
		if !route.isPublic && !slices.Contains(route.parameters, name) {
			return nil, malformed("%s has no parameter %q", route.path, name)
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), requestTime)
	defer cancel()
	return route.answer(&request{Request: r, snapshot: s.current.Load(), ctx: ctx, query: query})
}

// contentTypes does not leave these to the system's table, which may call a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".json": jsonType,
}

func fileNamed(name string) func(*request) (any, error) {
	return func(*request) (any, error) {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, refuse(http.StatusNotFound, "there is no file %q", name)
		}
		return &content{contentTypes[path.Ext(name)], data}, nil
	}
}

func pageFile(r *request) (any, error) { return fileNamed("page/" + r.PathValue("name"))(r) }
