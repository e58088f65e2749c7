package web

import (
	"net/http"
	"net/http/httputil"
	"strings"

	"prism/internal/relay"
)

// newLaneRoute has plain queries treated in a lane just as the proxy treats them.
func (s *server) newLaneRoute() *relay.Route {
	return &relay.Route{
		Admit:     s.admitToLane,
		Transport: s.Upstream.Transport,
		Amend:     s.relocate,
		Observe:   s.metrics.observer(passThroughHandler),
		Fail: func(w http.ResponseWriter, r *http.Request, err error) {
			s.metrics.instrument(passThroughHandler, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.respondUnreachable(w, r, err)
			})).ServeHTTP(w, r)
		},
	}
}

func (s *server) admitToLane(r *http.Request) bool {
	path, ok := strings.CutPrefix(r.URL.Path, s.RoutePrefix)
	if !ok || r.URL.RawPath != "" || !isLanePath(path) {
		return false
	}
	if parsed, err := s.parseForm(nil, r); err != nil || s.Engine.Takes(parsed.Form.Get("query")) {
		return false
	}
	r.URL.Path = path
	s.addressUpstream(&httputil.ProxyRequest{In: r, Out: r})
	return true
}

// isLanePath admits only reads, since a lane lends prism's own credentials to all that it carries.
func isLanePath(path string) bool { return path == "/api/v1/query" || path == "/api/v1/query_range" }
