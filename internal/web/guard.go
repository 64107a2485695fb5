package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/home"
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
	key, inAddress := match(given, g.token)
	cookieKey, inCookie := g.cookie(r)
	switch {
	case inAddress && isPageLoad(r):
		g.signIn(w, r, key)
	case isForeign(r):
		http.Error(w, "Refused a request from another site. Use the address that `starter ui` prints.", http.StatusForbidden)
	case inAddress && numeric && r.Header.Get("Sec-Fetch-Site") == "":
		// It comes from a program. A script in a browser always has that header.
		g.admit(w, r, key)
	case !inCookie:
		http.Error(w, "This browser is not signed in, or its token is out of date. Run `starter ui`.", http.StatusUnauthorized)
	case numeric || equal(r.Host, g.privateHost):
		g.admit(w, r, cookieKey)
	case isPageLoad(r):
		g.setCookie(w, r, cookieKey)
		g.signIn(w, r, cookieKey)
	default:
		header.Set(proofHeader, g.proof)
		http.Error(w, "The worker has restarted. Load this page again.", http.StatusGone)
	}
}

type keyKey struct{}

// Key returns what followed the token of an admitted request. The guard has not checked it.
func Key(r *http.Request) string {
	key, _ := r.Context().Value(keyKey{}).(string)
	return key
}

func (g *guard) admit(w http.ResponseWriter, r *http.Request, key string) {
	if r.Header.Get(home.PageTicketHeader) != "" && r.Header.Get("Cookie") == "" {
		fmt.Fprint(w, withToken("http://"+g.numericHost, r, g.tickets.issue(join(g.token, key))))
		return
	}
	if isPageLoad(r) {
		g.setCookie(w, r, key)
	}
	w.Header().Set(proofHeader, g.proof)
	g.next.ServeHTTP(w, withoutToken(r).WithContext(context.WithValue(r.Context(), keyKey{}, key)))
}

// signIn moves a browser to its host, and there trades the token in the address for a cookie.
func (g *guard) signIn(w http.ResponseWriter, r *http.Request, key string) {
	staysNumeric := r.Host == g.numericHost && !resolvesLocalhostNames(r)
	if !staysNumeric && r.Host != g.privateHost {
		http.Redirect(w, r, withToken("http://"+g.privateHost, r, join(g.token, key)), http.StatusSeeOther)
		return
	}
	g.setCookie(w, r, key)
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

func (g *guard) setCookie(w http.ResponseWriter, r *http.Request, key string) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName, Value: join(g.tokenOfCookie(r), key), Path: "/", MaxAge: cookieSeconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}

func (g *guard) cookie(r *http.Request) (key string, valid bool) {
	for _, cookie := range r.CookiesNamed(g.cookieName) {
		if key, valid := match(cookie.Value, g.tokenOfCookie(r)); valid {
			return key, true
		}
	}
	return "", false
}

// match reports whether given is the token, and returns the key that follows it.
func match(given, token string) (key string, valid bool) {
	given, key, _ = strings.Cut(given, home.PageKeySeparator)
	return key, equal(given, token)
}

func join(token, key string) string {
	return strings.TrimSuffix(token+home.PageKeySeparator+key, home.PageKeySeparator)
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
