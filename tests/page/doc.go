// Package page tests the inbox page through the built binaries.
package page
