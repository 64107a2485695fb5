package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"golang.org/x/text/encoding"
)

// A Format says how one job's output is shown.
type Format struct {
	// Encoding is that of the job's locale. It is nil for UTF-8.
	Encoding encoding.Encoding
	// MaskKey returns the key from which each mask gets its tag. It is called only
	// when there is something to mask. Without a key, masks have no tag.
	MaskKey func() []byte
	// BareSecrets says that the job prints secrets with no label. See PrintsBareSecrets.
	BareSecrets bool
}

// Decode turns the job's bytes into UTF-8.
func (f Format) Decode(raw string) string {
	if f.Encoding == nil {
		return raw
	}
	// A decoder never fails: it puts U+FFFD for bytes that it cannot read.
	text, _ := f.Encoding.NewDecoder().String(raw)
	return text
}

// withDecoded adds what becomes of each secret when output that holds it is decoded.
func (f Format) withDecoded(secrets []string) []string {
	if f.Encoding == nil {
		return secrets
	}
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			// A stray byte before a secret can join its first byte into one character.
			all = append(all, f.Decode(secret), f.Decode(secret[1:]))
		}
	}
	return all
}

// maskFor returns what stands in for a secret. Its tag tells different values
// apart, and is of no use for testing a guess to anyone who lacks the key.
func (f Format) maskFor(secret string) string {
	if f.MaskKey == nil {
		return masked
	}
	mac := hmac.New(sha256.New, f.MaskKey())
	mac.Write([]byte(withoutColour(secret)))
	return maskStart + ":" + hex.EncodeToString(mac.Sum(nil))[:tagLen] + "]"
}

// ForOutput returns a Masker for a job's output in this format. Its Clean and its
// Writer decode what they are given, and its Mask takes text that is decoded already.
func (m *Masker) ForOutput(format Format) *Masker {
	output := m.with(nil)
	output.format = format
	if format.Encoding == nil {
		return output
	}
	var secrets []string
	for _, x := range output.known {
		secrets = slices.AppendSeq(secrets, maps.Keys(x.secrets))
	}
	slices.Sort(secrets)
	return output.with(secrets)
}

func (m *Masker) outputFormat() Format {
	if m == nil {
		return Format{}
	}
	return m.format
}
