package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	// minSecret is the shortest value that is masked wherever it occurs. Shorter
	// ones turn up in ordinary text.
	minSecret = 6
	// minSecretLine is the same for one line of a value that has several.
	minSecretLine = 12
	// pieceLen is the shortest piece of a value that is known by itself.
	pieceLen = 8
	// maxInEveryForm is how many values are known in their encoded forms and by their pieces.
	maxInEveryForm = 500
)

// A Masker hides known values, and whatever looks like a secret. A nil Masker
// does only the latter. It is safe for concurrent use.
type Masker struct {
	known  []*index
	format Format
}

// NewMasker returns a Masker that knows these values. It ignores those shorter than six bytes.
func NewMasker(secrets []string) *Masker { return (*Masker)(nil).with(secrets) }

// with returns a Masker that knows these values too.
func (m *Masker) with(secrets []string) *Masker {
	more := &Masker{format: m.outputFormat()}
	if m != nil {
		more.known = slices.Clip(m.known)
	}
	if len(secrets) > 0 {
		more.known = append(more.known, indexOf(more.format.withDecoded(secrets)))
	}
	return more
}

func indexOf(secrets []string) *index {
	x := newIndex()
	for _, secret := range secrets {
		x.add(secret)
	}
	return x
}

// add makes a secret known. Past maxInEveryForm secrets it is known only as it
// is written, which keeps a log that is full of tokens cheap.
func (x *index) add(secret string) {
	text := strings.TrimSpace(secret)
	if len(text) < minSecret || x.secrets[secret] {
		return
	}
	x.secrets[secret] = true
	forms := []string{text}
	if len(x.secrets) <= maxInEveryForm {
		inHex := hex.EncodeToString([]byte(text))
		forms = slices.Concat(writtenForms(text), base64Forms(text), []string{inHex, strings.ToUpper(inHex)})
		x.addPieces(form{text: text, secret: secret})
		// The base64 command wraps what it prints.
		if encoded := base64.StdEncoding.EncodeToString([]byte(text)); len(encoded) > 64 {
			x.addPieces(form{text: encoded, secret: secret})
		}
	}
	slices.Sort(forms)
	for _, written := range slices.Compact(forms) {
		if len(written) >= minSecret {
			x.addForm(form{text: written, secret: secret, word: isPlainWord(written)})
		}
	}
}

// isPlainWord accepts a short word or name, such as inventory or shop_dev, which a project may well use for other things.
func isPlainWord(text string) bool {
	const longest = 15
	return len(text) <= longest && every(text, func(b byte) bool { return isLower(b) || b == '_' || b == '-' }) && !isGenerated(text)
}

func writtenForms(secret string) []string {
	inJSON, _ := json.Marshal(secret) // a string always marshals
	quoted, inQuery := strconv.Quote(secret), url.QueryEscape(secret)
	drawn := string(terminal.Parse(secret).Text)
	forms := []string{
		secret, drawn, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1],
		inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(secret),
		strings.ReplaceAll(strings.ReplaceAll(inQuery, "+", "%20"), "%2F", "/"),
		strings.TrimPrefix(url.UserPassword("", secret).String(), ":"),
		strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", `'"'"'`), strings.ReplaceAll(secret, "'", "''"),
		strings.ReplaceAll(strings.ReplaceAll(secret, `\`, `\\`), "'", `\'`), strings.ReplaceAll(secret, `\`, `\\`), html.EscapeString(secret),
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

// longestSecret is how far the rest of a secret can run on after a cut.
func (m *Masker) longestSecret() int {
	longest := 2 << 10
	if m != nil {
		for _, x := range m.known {
			longest = max(longest, x.longest)
		}
	}
	return longest
}

// findKnown hides the known values, and those that the finder has recognised elsewhere in its text.
func (m *Masker) findKnown(f *finder) {
	var known []*index
	if m != nil {
		known = m.known
	}
	fresh := slices.DeleteFunc(f.recognised, func(secret string) bool {
		return slices.ContainsFunc(known, func(x *index) bool { return x.secrets[secret] })
	})
	f.recognised = nil
	if len(fresh) > 0 {
		known = append(slices.Clip(known), indexOf(fresh))
	}
	for _, x := range known {
		x.search(f.text, func(from, to int, _ string) { f.hide(from, to) })
	}
}
