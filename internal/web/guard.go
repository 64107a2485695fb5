package web

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	tokenParameter = "token"
	cookieName     = "rouse"

	// basePolicy lets a page load nothing from outside, and be framed by nobody.
	basePolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; " +
		"manifest-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// guard admits only requests that hold the token, in the address or in a cookie.
//
// Cookies ignore ports, so one set for 127.0.0.1 would be sent to every local
// user's server. Browsers are therefore moved to a host name of their own,
// which only a holder of the token learns.
type guard struct {
	token       string
	numericHost string
	privateHost string
	next        http.Handler
}

func newGuard(port int, next http.Handler) *guard {
	return &guard{
		token:       rand.Text(),
		numericHost: fmt.Sprintf("127.0.0.1:%d", port),
		privateHost: fmt.Sprintf("rouse-%s.localhost:%d", strings.ToLower(rand.Text()), port),
		next:        next,
	}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", basePolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	inAddress := equal(r.URL.Query().Get(tokenParameter), g.token)
	switch {
	case r.Host != g.numericHost && !equal(r.Host, g.privateHost):
		http.Error(w, "Wrong host name or port. Use the address that `starter ui` prints.", http.StatusForbidden)
	case inAddress && isPageLoad(r):
		g.signIn(w, r)
	case isForeign(r):
		http.Error(w, "Refused a request from another site. Use the address that `starter ui` prints.", http.StatusForbidden)
	case inAddress || g.hasCookie(r):
		g.next.ServeHTTP(w, withoutToken(r))
	default:
		http.Error(w, "The token is missing or out of date. Run `starter ui` for a fresh address.", http.StatusUnauthorized)
	}
}

// signIn moves a browser to the private host, and there trades the token in the address for a cookie.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	origin := "http://" + g.privateHost
	if r.Host == g.numericHost {
		http.Redirect(w, r, origin+r.URL.RequestURI(), http.StatusSeeOther)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: g.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	target := origin + withoutToken(r).URL.RequestURI()
	if isForeign(r) {
		// A link clicked on another site stays foreign through redirects; a refresh comes from us.
		w.Header().Set("Refresh", "0; url="+target)
		fmt.Fprintln(w, "Signing in.")
		return
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

func (g *guard) hasCookie(r *http.Request) bool {
	return r.Host != g.numericHost &&
		slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool { return equal(c.Value, g.token) })
}

// isPageLoad tells a browser's tab from a script, which gets its answer with no redirect.
func isPageLoad(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// isForeign reports whether another origin's page caused the request. Another port is another origin.
func isForeign(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	ours := origin == "" || origin == "http://"+r.Host
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return !ours && origin != "null" // under no-referrer, our own forms send null
	case "", "none":
		return !ours
	default:
		return true
	}
}

// withoutToken keeps the token from the handlers: the UI's gateway passes cookies on to the cluster.
func withoutToken(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Header.Del("Cookie")
	pairs := slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(pair string) bool {
		return strings.HasPrefix(pair, tokenParameter+"=")
	})
	r.URL.RawQuery = strings.Join(pairs, "&")
	r.RequestURI = r.URL.RequestURI()
	return r
}

func equal(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
