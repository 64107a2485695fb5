package secret

import (
	"html"
	"io"
	"iter"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// maxRecognised is the most values that are remembered from one log. Further
// ones are masked only beside their labels.
const maxRecognised = 10_000

// hideAndRemember hides text[from:to], and remembers it so that it is hidden where it has no label too.
func (f *finder) hideAndRemember(from, to int) {
	f.hide(from, to)
	if from >= to {
		return
	}
	content := f.text[from:to]
	f.recognise(content)
	// Punctuation that seemed to end the value is left in sight here, but may belong to it.
	if end := scan.Skip(f.text, to, isCloser); end > to && end-to <= maxClosers && len(content) < pieceLen && !every(content, isToken) {
		f.recognise(f.text[from:end])
	}
	if strings.ContainsAny(content, `\'&%`) {
		f.recognise(quotedEscapes.Replace(content))
		f.recognise(html.UnescapeString(content))
		if decoded, err := url.PathUnescape(content); err == nil {
			f.recognise(decoded)
		}
	}
}

var quotedEscapes = strings.NewReplacer(`'\''`, `'`, `'"'"'`, `'`, `\\`, `\`, `\"`, `"`, `\'`, `'`, `\$`, `$`, "\\`", "`", `\/`, `/`,
	`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// recognise remembers a value, unless hiding it everywhere would hide ordinary
// words: those of a stock password, or of a name such as wrong_password.
func (f *finder) recognise(content string) {
	if len(content) < minSecret || isStockPassword(content) || strings.Contains(content, maskStart) {
		return
	}
	if !isGenerated(content) && (isMessage(content) || !some(content, scan.IsDigit) && len(content) < 16 && secrecyOf(content) != publicName) {
		return
	}
	if !slices.Contains(f.recognised[max(0, len(f.recognised)-8):], content) {
		// A copy does not keep the whole text in memory.
		f.recognised = append(f.recognised, strings.Clone(content))
	}
}

// searchWords pick the lines that are worth a closer look. Each line with a value to remember has one of them, or an @.
var searchWords = sync.OnceValue(func() *wordSet {
	return newWordSet(slices.Concat(labelWords, programsWithPasswords(), []string{"telegram.", "hooks.slack", "eyj", "curl", "sqlplus", "'-u'", "432:", ":*:"})...)
})

// recogniseIn returns the labelled values in text.
func recogniseIn(text string) (values []string) {
	for passage := range aroundSearchWords(withoutColour(text)) {
		f := finder{text: passage}
		if len(passage) > longToken || strings.Contains(passage, "Bearer ") {
			f.findTokens()
		}
		f.findURLCredentials()
		f.findLabelledValues()
		f.findFlagValues()
		f.findListedArguments()
		f.findPgpassLines()
		values = append(values, f.recognised...)
	}
	return values
}

// recogniseInManifests returns the values of the Kubernetes Secrets in text, whose lines have no search word.
func recogniseInManifests(text string) []string {
	if len(manifestStarts(text)) == 0 {
		return nil
	}
	f := finder{text: withoutColour(text)}
	f.findKubernetesSecrets()
	return f.recognised
}

// aroundSearchWords yields each run of lines that have a search word or an @, with the line after it,
// since a value may stand below its label.
func aroundSearchWords(text string) iter.Seq[string] {
	word, at := -1, -1
	// nextFrom returns the offset of the next of those, or len(text). It keeps its last
	// finds, so that no part of the text is searched twice.
	nextFrom := func(from int) int {
		if word < from {
			if word = searchWords().next(text, from); word < 0 {
				word = len(text)
			}
		}
		if at < from {
			before, _, _ := strings.Cut(text[from:], "@")
			at = from + len(before)
		}
		return min(word, at)
	}
	return func(yield func(string) bool) {
		for found := nextFrom(0); found < len(text); {
			from, to := strings.LastIndexByte(text[:found], '\n')+1, found+1
			for found < to {
				done := lineEnd(text, found)
				to, found = lineEnd(text, scan.Skip(text, done, isBlank)), nextFrom(done)
			}
			if !yield(text[from:to]) {
				return
			}
		}
	}
}

// lineEnd returns the offset after the line that holds text[at].
func lineEnd(text string, at int) int {
	if end := strings.IndexByte(text[at:], '\n'); end >= 0 {
		return at + end + 1
	}
	return len(text)
}

// A Recogniser collects the labelled values in output that is written to it.
type Recogniser struct {
	// Values holds each value once, in the order in which they came.
	Values []string

	lines    Writer
	previous string
	// manifest is the output since the start of a Kubernetes manifest, which says what later lines are.
	manifest string
	seen     map[string]bool
}

// Write implements io.Writer.
func (r *Recogniser) Write(p []byte) (int, error) {
	r.lines.emit = func(lines string) error { r.read(lines); return nil }
	return r.lines.Write(p)
}

// Finish returns the values, with those of a last line that has no end yet. It
// also returns how many of the last bytes to write again when going on from Values.
func (r *Recogniser) Finish() (values []string, again int) {
	held := string(r.lines.held)
	return slices.Concat(r.Values, recogniseIn(r.previous+held), recogniseInManifests(r.manifest+held)), max(len(r.previous), len(r.manifest)) + len(held)
}

// read takes whole lines, and returns the values that are new.
func (r *Recogniser) read(lines string) []string {
	if r.seen == nil {
		r.seen = map[string]bool{}
		for _, content := range r.Values {
			r.seen[content] = true
		}
	}
	known := len(r.Values)
	if known >= maxRecognised || lines == "" {
		return nil
	}
	withManifest, firstLine := r.manifest+lines, lines[:lineEnd(lines, scan.Skip(lines, 0, isBlank))]
	r.manifest = strings.Clone(unfinishedManifest(withManifest))
	for _, content := range slices.Concat(recogniseIn(r.previous+firstLine), recogniseIn(lines), recogniseInManifests(withManifest)) {
		if !r.seen[content] && len(r.Values) < maxRecognised {
			r.seen[content], r.Values = true, append(r.Values, content)
		}
	}
	const maxLabelLine = 256
	end := scan.SkipBack(lines, len(lines), isBlank)
	last := lines[strings.LastIndexByte(lines[:end], '\n')+1:]
	if end == 0 {
		last = r.previous + lines
	}
	if r.previous = ""; len(last) <= maxLabelLine {
		r.previous = strings.Clone(last)
	}
	return r.Values[known:]
}

// Learn returns a Masker that also knows the labelled values anywhere in a log.
func (m *Masker) Learn(log io.Reader) (*Masker, error) {
	var r Recogniser
	_, err := io.Copy(&r, log)
	values, _ := r.Finish()
	return m.with(values), err
}
