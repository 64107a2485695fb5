package tail

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// minSecret is the shortest value that is masked wherever it occurs. Shorter
	// ones turn up in ordinary text.
	minSecret = 6
	// minSecretLine is the same for one line of a value that has several.
	minSecretLine = 12
	// pieceLen is the shortest piece of a value that is known by itself.
	pieceLen = 8
)

// A Masker hides known values, and whatever looks like a secret. A nil Masker
// does only the latter. It is safe for concurrent use.
type Masker struct {
	forms   []string // each value, and the ways in which it gets written
	longest int
	pieces  map[string]piece
	// pairs has a bit for the first two bytes of each piece, which saves most look-ups.
	pairs [1 << 10]uint64
}

// A piece is a random-looking part of a form. It gives away a secret that the
// job, or a cap on the log, has cut short or wrapped.
type piece struct {
	form string
	at   int
}

// NewMasker returns a Masker that knows these values. It ignores those shorter than six bytes.
func NewMasker(secrets []string) *Masker {
	m := &Masker{pieces: map[string]piece{}}
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) < minSecret {
			continue
		}
		m.forms = append(m.forms, writtenForms(secret)...)
		m.forms = append(m.forms, base64Forms(secret)...)
		m.index(secret)
		// The base64 command wraps what it prints.
		if encoded := base64.StdEncoding.EncodeToString([]byte(secret)); len(encoded) > 64 {
			m.index(encoded)
		}
	}
	m.forms = slices.DeleteFunc(m.forms, func(form string) bool { return len(form) < minSecret })
	slices.Sort(m.forms)
	m.forms = slices.Compact(m.forms)
	for _, form := range m.forms {
		m.longest = max(m.longest, len(form))
	}
	return m
}

func writtenForms(secret string) []string {
	inJSON, _ := json.Marshal(secret) // a string always marshals
	quoted, inQuery := strconv.Quote(secret), url.QueryEscape(secret)
	drawn := string(parse(secret).text)
	forms := []string{
		secret, drawn, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1],
		inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(secret),
		strings.ReplaceAll(strings.ReplaceAll(inQuery, "+", "%20"), "%2F", "/"),
		strings.TrimPrefix(url.UserPassword("", secret).String(), ":"),
		strings.ReplaceAll(secret, "'", `'\''`),
	}
	for line := range strings.Lines(drawn) {
		// The frame of a PEM block is the same for everyone.
		if line = strings.TrimSpace(line); len(line) >= minSecretLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}

// base64Forms covers the secret alone, as echo prints it, and at each of the
// three alignments that it can have inside something longer, such as user:password.
func base64Forms(secret string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for _, whole := range []string{secret, secret + "\n"} {
			encoded := encoding.EncodeToString([]byte(whole))
			forms = append(forms, encoded, strings.TrimRight(encoded, "="))
		}
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), secret...))
			forms = append(forms, encoded[(8*shift+5)/6:8*(shift+len(secret))/6])
		}
	}
	return forms
}

func (m *Masker) index(form string) {
	for at := 0; at+pieceLen <= len(form); at++ {
		if part := form[at : at+pieceLen]; every(part, isToken) && looksRandom(part) {
			m.pieces[part] = piece{form, at}
			word, bit := pairBit(part)
			m.pairs[word] |= bit
		}
	}
}

func pairBit(text string) (word int, bit uint64) {
	pair := int(text[0])<<8 | int(text[1])
	return pair / 64, 1 << (pair % 64)
}

// reach is how far the rest of a secret can run on after a cut.
func (m *Masker) reach() int {
	const patterns = 2 << 10
	if m == nil {
		return patterns
	}
	return max(patterns, m.longest)
}

func (m *Masker) findKnown(f *finder) {
	if m == nil {
		return
	}
	text := f.text
	for _, form := range m.forms {
		for i := range occurrences(text, form) {
			f.hide(i, i+len(form))
		}
	}
	for i := 0; len(m.pieces) > 0 && i+pieceLen <= len(text); i++ {
		if word, bit := pairBit(text[i:]); m.pairs[word]&bit == 0 {
			continue
		}
		p, ok := m.pieces[text[i:i+pieceLen]]
		if !ok {
			continue
		}
		before, after := 0, pieceLen
		for before < min(i, p.at) && text[i-before-1] == p.form[p.at-before-1] {
			before++
		}
		for after < min(len(text)-i, len(p.form)-p.at) && text[i+after] == p.form[p.at+after] {
			after++
		}
		f.hide(i-before, i+after)
		i += after - pieceLen
	}
}
