package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
)

type peerKey struct{}

// notePeer lets ownerOnly ask, once for each connection, whose it is.
func notePeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, sync.OnceValues(func() (bool, error) {
		return isOurs(ctx, plain(conn.RemoteAddr().(*net.TCPAddr).AddrPort()), plain(conn.LocalAddr().(*net.TCPAddr).AddrPort()))
	}))
}

// ownerOnly refuses the connections of other users. The token cannot do that alone:
// a browser sends it to whoever takes the port while the worker is down.
func ownerOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ours, err := r.Context().Value(peerKey{}).(func() (bool, error))()
		if ours {
			next.ServeHTTP(w, r)
			return
		}
		refusal := "This page serves only the user who runs the worker, from a browser on the same machine."
		if err != nil {
			refusal += " The system did not say whose connection this is: " + err.Error()
		}
		w.Header().Set("Connection", "close")
		http.Error(w, refusal, http.StatusForbidden)
	})
}

func plain(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
