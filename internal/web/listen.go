package web

import (
	"errors"
	"net"
	"syscall"
)

const listenAttempts = 10

// listenLoopback holds one port on both 127.0.0.1 and ::1. Browsers try ::1
// first for a .localhost name, so whoever held the port there would get the token.
func listenLoopback() ([]*net.TCPListener, error) {
	for attempt := 1; ; attempt++ {
		v4, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		v6, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: port(v4)})
		if err == nil {
			return []*net.TCPListener{v4, v6}, nil
		}
		if errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT) {
			return []*net.TCPListener{v4}, nil // no IPv6 here, for anyone
		}
		v4.Close()
		if attempt == listenAttempts {
			return nil, err
		}
	}
}

func port(listener *net.TCPListener) int { return listener.Addr().(*net.TCPAddr).Port }
