// Package task holds the types that every part of Rouse shares. Their JSON form
// is the contract with the CLI's --json, with notifiers, and with other SDKs.
package task

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
)

// ID names a task. It is also a directory name and part of the workflow's ID.
type ID string

// SessionID names the conversation, window or document session that asked.
type SessionID string

const idLength = 8

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// NewID returns a random ID.
func NewID() ID { return ID(strings.ToLower(rand.Text()[:idLength])) }

// IDFrom returns an ID that looks like a random one, and is always the same for a text.
func IDFrom(text string) ID {
	sum := sha256.Sum256([]byte(text))
	return ID(strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:idLength]))
}

// Validate refuses an ID that could not be a directory name.
func (id ID) Validate() error {
	if len(id) > maxIDBytes || !idPattern.MatchString(string(id)) {
		return fmt.Errorf("%.80q is not a task ID: use up to %d letters, digits, '.', '_' or '-', starting with a letter or digit", id, maxIDBytes)
	}
	return nil
}
