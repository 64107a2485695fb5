package notify

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

const (
	notifications     = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
	// serverTimeout leaves it to the desktop how long a pop-up stays.
	serverTimeout = int32(-1)
)

// Address tells one desktop from another.
func (d Desktop) Address() string {
	address := d.Env.Get("DBUS_SESSION_BUS_ADDRESS")
	if runtime := d.Env.Get("XDG_RUNTIME_DIR"); address == "" && runtime != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(runtime, "bus"))
	}
	return address
}

// connect reaches only a bus that the caller's environment names, and starts none.
func (d Desktop) connect(ctx context.Context) (*dbus.Conn, error) {
	address := d.Address()
	if !strings.HasPrefix(address, "unix:") {
		return nil, errors.New("there is no desktop session")
	}
	return dbus.Connect(address, dbus.WithContext(ctx))
}

// Present reports whether something on the caller's desktop would show a notice.
func (d Desktop) Present(ctx context.Context) bool {
	bus, err := d.connect(ctx)
	if err != nil {
		return false
	}
	defer bus.Close()
	lists := []string{"ListNames"}
	// A server can have a notification daemon installed, with no screen to start it on.
	if d.Env.Get("DISPLAY")+d.Env.Get("WAYLAND_DISPLAY") != "" {
		lists = append(lists, "ListActivatableNames")
	}
	return slices.ContainsFunc(lists, func(list string) bool {
		var names []string
		return bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus."+list, 0).Store(&names) == nil && slices.Contains(names, notifications)
	})
}

// Show implements Screen.
func (d Desktop) Show(ctx context.Context, m Message) error {
	bus, err := d.connect(ctx)
	if err != nil {
		return fmt.Errorf("reach the desktop: %w", err)
	}
	defer bus.Close()
	server := bus.Object(notifications, notificationsPath)
	var abilities []string
	if err := server.CallWithContext(ctx, notifications+".GetCapabilities", 0).Store(&abilities); err != nil {
		return fmt.Errorf("reach the desktop's notifications: %w", err)
	}
	if slices.Contains(abilities, "body-markup") {
		m.Body = asEntities.Replace(m.Body)
	}
	return server.CallWithContext(ctx, notifications+".Notify", 0,
		"Rouse", uint32(0), "", m.Title, m.Body, []string{}, map[string]dbus.Variant{}, serverTimeout).Err
}
