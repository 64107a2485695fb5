// Package envelope decides whether a result still fits the state that it was
// asked in. It hashes, compares and classifies, and does no I/O.
package envelope

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"unicode/utf8"
)

// Digest identifies one state of a facet.
type Digest string

// Sum returns the digest of exactly these bytes.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// SumValue returns the digest of a value. A JSON object or array is hashed in
// canonical form, so key order and spacing are no change.
func SumValue(value string) Digest {
	if canonical, ok := canonicalJSON([]byte(value)); ok {
		return Sum(canonical)
	}
	return Sum([]byte(value))
}

// canonicalJSON keeps numbers as written: through float64, two large IDs would
// hash alike.
func canonicalJSON(data []byte) ([]byte, bool) {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || (data[0] != '{' && data[0] != '[') || !utf8.Valid(data) || !json.Valid(data) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return nil, false
	}
	canonical, err := json.Marshal(tree)
	// Decoding turns every lone surrogate into this one character.
	return canonical, err == nil && !bytes.ContainsRune(canonical, utf8.RuneError)
}
