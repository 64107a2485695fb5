package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"log/slog"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/machine/home"
)

// The system gives outgoing connections their ports from above this range, so none of them takes ours.
const (
	firstPort      = 20000
	lastPort       = 32767
	listenAttempts = 20
)

// address is what a bookmark and an open tab need to outlast the worker.
type address struct {
	Port   int    `json:"port"`
	Secret string `json:"secret"`
}

// derive makes a secret for one purpose, which tells nothing of the others.
func (a address) derive(purpose string) string {
	mac := hmac.New(sha256.New, []byte(a.Secret))
	mac.Write([]byte(purpose))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil)[:20])
}

// ErrNoAddress says that the pages have never been opened, or that their port is taken.
var ErrNoAddress = errors.New("the pages have no address")

// listenAt takes the address in the file. If it cannot, and renew is set, it stores a new one.
func listenAt(file string, renew bool, logger *slog.Logger) (address, []*net.TCPListener, error) {
	var kept address
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &kept) == nil && kept.Port > 0 && kept.Secret != "" {
		listeners, err := listenLoopback(kept.Port)
		if err == nil {
			return kept, listeners, nil
		}
		logger.Warn("the inbox page cannot have its port; `starter ui` gives it a new address", "error", err)
	}
	if !renew {
		return address{}, nil, ErrNoAddress
	}
	for attempt := 1; ; attempt++ {
		// Whoever has the old port may have been sent the old token, so that goes too.
		fresh := address{Port: firstPort + mathrand.IntN(lastPort-firstPort), Secret: rand.Text()}
		listeners, err := listenLoopback(fresh.Port)
		if errors.Is(err, syscall.EADDRINUSE) && attempt < listenAttempts {
			continue
		}
		if err == nil {
			data, _ := json.Marshal(fresh)
			if err = renameio.WriteFile(file, data, home.FileMode, renameio.WithTempDir(filepath.Dir(file))); err != nil {
				closeAll(listeners)
			}
		}
		return fresh, listeners, err
	}
}

// listenLoopback holds a port on both 127.0.0.1 and ::1. Browsers try ::1
// first for a .localhost name, so whoever held the port there would get the token.
func listenLoopback(port int) ([]*net.TCPListener, error) {
	v4, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}
	v6, err := net.ListenTCP("tcp6", &net.TCPAddr{IP: net.IPv6loopback, Port: port})
	switch {
	case err == nil:
		return []*net.TCPListener{v4, v6}, nil
	case errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT):
		return []*net.TCPListener{v4}, nil // no IPv6 here, for anyone
	}
	return nil, errors.Join(err, v4.Close())
}
