// Package systemd runs a real user manager for tests. It needs root.
package systemd
