package server

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// safetyHeaders keep other sites from using a reply, and users' text from ever running as a script.
var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "no-referrer",
	"Cache-Control":                "no-store",
}

// guard refuses what another site could make a browser send.
func (s *Server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		switch {
		// A site can point its own name at this machine, but it cannot know the token.
		case s.options.Token == "" && !namesLoopback(r.Host):
			s.respond(w, nil, refuse(http.StatusForbidden, "the Host %q is not this machine's loopback; "+
				"to serve under another name, set EIGENPAIR_TOKEN", r.Host))
		case origins.Check(r) != nil:
			s.respond(w, nil, refuse(http.StatusForbidden, "a page of another origin may not write here"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// namesLoopback takes any port, since a tunnel may change it.
func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

func (s *Server) bearsToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	matches := subtle.ConstantTimeCompare([]byte(token), []byte(s.options.Token)) == 1
	return s.options.Token == "" || matches && strings.EqualFold(scheme, "Bearer")
}
