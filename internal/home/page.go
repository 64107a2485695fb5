package home

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
)

const (
	// PageAddress holds the port and the secret of the inbox page, so that they outlast the worker.
	PageAddress = "page.json"
	// pageKeys holds a hash of each key that NewPageKey has made.
	pageKeys = "page.keys"

	// PageKeySeparator joins a key to the page's token.
	PageKeySeparator = "."
	// PageTicketHeader asks the page for an address that signs a browser in once.
	PageTicketHeader = "Rouse-Ticket"
)

// NewPageKey returns a key that lets the page start jobs. Starting one takes the right
// to write to the home, and so does this. Only its hash is stored, since a sandboxed
// agent can often read the home, and can get the page's token from the worker.
func (h Home) NewPageKey() (string, error) {
	file, err := os.OpenFile(h.Path(pageKeys), os.O_WRONLY|os.O_CREATE|os.O_APPEND, FileMode)
	if err != nil {
		return "", err
	}
	key := rand.Text()
	_, err = file.Write(hashLine(key))
	return key, errors.Join(err, file.Close())
}

// HasPageKey reports whether NewPageKey made a key.
func (h Home) HasPageKey(key string) bool {
	hashes, _ := os.ReadFile(h.Path(pageKeys))
	return bytes.Contains(hashes, hashLine(key))
}

func hashLine(key string) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte(key))) }
