// Package plugin tests the Go plugin and its client on a real Temporal server.
// The tests are here so that the server stays out of an importer's go.sum.
package plugin
