// Package scope gives a process a systemd scope of its own. systemd ends all the
// processes of a scope together, when a terminal closes or memory runs out, so a
// worker or a job must not stay in the scope of whoever started it.
package scope

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

// patience bounds the wait for a manager that does not answer.
const patience = 2 * time.Second

// Enter moves this process into a new scope called rouse-NAME-….scope, where its
// later children start too. NAME may hold letters, digits, ".", "_" and "-".
// Enter does nothing where the user has no systemd, or where the move would
// shorten the process's life. After an error the process can go on where it is.
func Enter(name string) error {
	runtimeDir := os.Getenv("XDG_RUNTIME_DIR")
	socket := filepath.Join(runtimeDir, "systemd", "private")
	if _, err := os.Stat(socket); runtimeDir == "" || err != nil {
		return nil
	}
	if cgroups, _ := os.ReadFile("/proc/self/cgroup"); inLoginSession(string(cgroups)) && !lingers() {
		// The user's manager ends with the last login, and its scopes with it. A
		// process that stays in the login's own scope outlives the logout.
		return nil
	}
	unit := fmt.Sprintf("rouse-%s-%s.scope", name, strings.ToLower(rand.Text()[:6]))
	if err := start(socket, unit); err != nil {
		return fmt.Errorf("systemd did not start %s: %w", unit, err)
	}
	return nil
}

// inLoginSession reports whether /proc/PID/cgroup names the scope of a login, such as one over SSH.
func inLoginSession(cgroups string) bool {
	for line := range strings.Lines(cgroups) {
		if inSession, _ := filepath.Match("session-*.scope", filepath.Base(strings.TrimSpace(line))); inSession {
			return true
		}
	}
	return false
}

// lingers reports whether `loginctl enable-linger` keeps the user's manager running.
func lingers() bool {
	me, err := user.Current()
	if err == nil {
		_, err = os.Stat(filepath.Join("/var/lib/systemd/linger", me.Username))
	}
	return err == nil
}

type property struct {
	Name  string
	Value dbus.Variant
}

type auxiliaryUnit struct {
	Name       string
	Properties []property
}

// start talks to the manager over its own socket, which is there even without a session bus.
func start(socket, unit string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := dbus.Dial("unix:path="+dbus.EscapeBusAddressValue(socket), dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Getuid()))}); err != nil {
		return err
	}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	request := func(properties []property) error {
		return conn.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1").
			CallWithContext(ctx, "org.freedesktop.systemd1.Manager.StartTransientUnit", 0, unit, "fail", properties, []auxiliaryUnit{}).Err
	}
	properties := []property{
		{"PIDs", dbus.MakeVariant([]uint32{uint32(os.Getpid())})},
		{"CollectMode", dbus.MakeVariant("inactive-or-failed")},
	}
	// Since version 253, systemd stops a whole scope when the kernel kills one of
	// its processes for lack of memory. Older versions refuse the setting against that.
	if request(append(properties, property{"OOMPolicy", dbus.MakeVariant("continue")})) != nil {
		if err := request(properties); err != nil {
			return err
		}
	}
	return awaitStart(signals, unit)
}

// awaitStart returns once the process has been moved, so that no child starts outside the scope.
func awaitStart(signals <-chan *dbus.Signal, unit string) error {
	for signal := range signals {
		var (
			id           uint32
			job          dbus.ObjectPath
			name, result string
		)
		if signal.Name != "org.freedesktop.systemd1.Manager.JobRemoved" || dbus.Store(signal.Body, &id, &job, &name, &result) != nil || name != unit {
			continue
		}
		if result != "done" {
			return errors.New("its start ended as " + result)
		}
		return nil
	}
	return errors.New("there was no answer in " + patience.String())
}
