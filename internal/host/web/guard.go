package web

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/machine/home"
)

const (
	tokenParameter = "token"
	// cookieSeconds is the longest that browsers keep one. Each page load renews it.
	cookieSeconds = 400 * 24 * 60 * 60
	// proofHeader lets an open tab tell its worker from another program on the same port. No browser ever sends it.
	proofHeader = "Rouse-Proof"

	// basePolicy lets a page load nothing from outside, and be framed by nobody.
	basePolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; " +
		"manifest-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// guard admits only requests that hold the token, in the address or in a cookie.
//
// It moves a browser to a host name that is new with each worker, for two reasons.
// Cookies ignore ports, so one for 127.0.0.1 is sent to every local server. And whoever
// takes the port while the worker is down can leave a script in the browser, under a name
// that was in use before. Such a name therefore only sends a tab on to the present one.
//
// Safari before macOS 26 cannot resolve those names, and stays on 127.0.0.1.
type guard struct {
	token, proof string
	// numericToken is the cookie on 127.0.0.1. It differs from the token so that no other browser can come by it.
	numericToken             string
	cookieName               string
	numericHost, privateHost string
	anyPrivateHost           *regexp.Regexp
	tickets                  tickets
	next                     http.Handler
}

func newGuard(a address, next http.Handler) *guard {
	return &guard{
		token: a.derive("token"), numericToken: a.derive("cookie on 127.0.0.1"), proof: a.derive("proof"),
		cookieName:     fmt.Sprint("rouse-", a.Port),
		numericHost:    fmt.Sprintf("127.0.0.1:%d", a.Port),
		privateHost:    fmt.Sprintf("rouse-%s.localhost:%d", strings.ToLower(rand.Text()), a.Port),
		anyPrivateHost: regexp.MustCompile(fmt.Sprintf(`^rouse-[a-z2-7]+\.localhost:%d$`, a.Port)),
		next:           next,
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

	numeric := r.Host == g.numericHost
	if !numeric && !g.anyPrivateHost.MatchString(r.Host) {
		http.Error(w, "Wrong host name or port. Use the address that `starter ui` prints.", http.StatusForbidden)
		return
	}
	given := r.URL.Query().Get(tokenParameter)
	if isPageLoad(r) {
		given = g.tickets.redeem(given)
	}
	inAddress, inCookie := match(given, g.token), g.hasCookie(r)
	switch {
	case inAddress && isPageLoad(r):
		g.signIn(w, r)
	case isForeign(r):
		http.Error(w, "Refused a request from another site. Use the address that `starter ui` prints.", http.StatusForbidden)
	case inAddress && numeric && r.Header.Get("Sec-Fetch-Site") == "":
		// It comes from a program. A script in a browser always has that header.
		g.admit(w, r)
	case !inCookie:
		http.Error(w, "This browser is not signed in, or its token is out of date. Run `starter ui`.", http.StatusUnauthorized)
	case numeric || equal(r.Host, g.privateHost):
		g.admit(w, r)
	case isPageLoad(r):
		g.setCookie(w, r)
		g.signIn(w, r)
	default:
		header.Set(proofHeader, g.proof)
		http.Error(w, "The worker has restarted. Load this page again.", http.StatusGone)
	}
}

func (g *guard) admit(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(home.PageTicketHeader) != "" && r.Header.Get("Cookie") == "" {
		fmt.Fprint(w, withToken("http://"+g.numericHost, r, g.tickets.issue(g.token)))
		return
	}
	if isPageLoad(r) {
		g.setCookie(w, r)
	}
	w.Header().Set(proofHeader, g.proof)
	g.next.ServeHTTP(w, withoutToken(r))
}

// signIn moves a browser to its host, and there trades the token in the address for a cookie.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	staysNumeric := r.Host == g.numericHost && !resolvesLocalhostNames(r)
	if !staysNumeric && r.Host != g.privateHost {
		http.Redirect(w, r, withToken("http://"+g.privateHost, r, g.token), http.StatusSeeOther)
		return
	}
	g.setCookie(w, r)
	target := "http://" + r.Host + withoutToken(r).URL.RequestURI()
	if isForeign(r) || r.Header.Get("Sec-Fetch-Dest") == "" {
		// A link clicked on another site stays foreign through redirects; a refresh comes from us.
		w.Header().Set("Refresh", "0; url="+target)
		fmt.Fprintln(w, "Signing in.")
		return
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

func (g *guard) tokenOfCookie(r *http.Request) string {
	if r.Host == g.numericHost {
		return g.numericToken
	}
	return g.token
}

func (g *guard) setCookie(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName, Value: g.tokenOfCookie(r), Path: "/", MaxAge: cookieSeconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}

func (g *guard) hasCookie(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(g.cookieName), func(cookie *http.Cookie) bool { return match(cookie.Value, g.tokenOfCookie(r)) })
}

// match reports whether given is the token. In a bookmark or a cookie from release 0.2, a dot and more follow it.
func match(given, token string) bool {
	given, _, _ = strings.Cut(given, ".")
	return equal(given, token)
}

// resolvesLocalhostNames knows the browsers that do so by themselves. Safari asks
// the system, and names the same version of macOS on all of them.
func resolvesLocalhostNames(r *http.Request) bool {
	return strings.Contains(r.UserAgent(), "Chrome/") || strings.Contains(r.UserAgent(), "Firefox/")
}

// isPageLoad tells a browser's tab from a script, which gets its answer with no redirect.
func isPageLoad(r *http.Request) bool {
	destination := r.Header.Get("Sec-Fetch-Dest")
	// Safari may not say what a request is for.
	unsaid := destination == "" && strings.Contains(r.UserAgent(), "Safari/") && strings.HasPrefix(r.Header.Get("Accept"), "text/html")
	return r.Method == http.MethodGet && (destination == "document" || unsaid)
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

// withToken is the request's address at another origin, and with another token.
func withToken(origin string, r *http.Request, token string) string {
	target := withoutToken(r).URL
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+tokenParameter+"="+url.QueryEscape(token), "&")
	return origin + target.RequestURI()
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
