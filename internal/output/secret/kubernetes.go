package secret

import (
	"encoding/base64"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

const (
	// manifestStart is the field with which a Kubernetes manifest begins.
	manifestStart = "apiVersion"
	// maxManifestLen is how far after its start a manifest's data is looked for.
	maxManifestLen = 32 << 10
)

var (
	manifestKind = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bkind"?: ?["']?(\w+)`) })
	jsonValue    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`": ?"((?:[^"\\]|\\.)*)"`) })
)

// manifestStarts returns the offset of each manifest in text.
func manifestStarts(text string) (starts []int) {
	// The capital is rare in output, so searching from it is several times faster.
	const lead = len("api")
	for at := range occurrences(text, manifestStart[lead:]) {
		if strings.HasSuffix(text[:at], manifestStart[:lead]) && scan.HasAnyPrefix(text[at+len(manifestStart)-lead:], ": v1", `: "v1"`, `": "v1"`, `":"v1"`) {
			starts = append(starts, at-lead)
		}
	}
	return starts
}

// unfinishedManifest returns the last manifest in text, if more of its data may yet follow.
func unfinishedManifest(text string) string {
	text = text[max(0, len(text)-maxManifestLen):]
	starts := manifestStarts(text)
	if len(starts) == 0 {
		return ""
	}
	return text[starts[len(starts)-1]:]
}

// findKubernetesSecrets finds the values of each Secret, in YAML or JSON, whatever their names.
func (f *finder) findKubernetesSecrets() {
	starts := append(manifestStarts(f.text), len(f.text))
	for i, start := range starts[:len(starts)-1] {
		text := f.text[:min(starts[i+1], start+maxManifestLen)]
		// kubectl prints the kind after the data, so it may not have arrived yet.
		kind := manifestKind().FindStringSubmatch(text[start:])
		isSecret := kind != nil && kind[1] == "Secret"
		if kind != nil && !isSecret {
			continue
		}
		for _, v := range fieldValues(text, start, "data") {
			f.hideEncoded(v, isSecret)
		}
		for _, v := range fieldValues(text, start, "stringData") {
			if content := text[v.from:v.to]; secretName.appliesTo(content) && !readsAsSetting(content) {
				f.hideAndRemember(v.from, v.to)
			}
		}
	}
}

// hideEncoded hides a value in base64, and remembers what it decodes to.
func (f *finder) hideEncoded(v value, isSecret bool) {
	content := f.text[v.from:v.to]
	plain, isText, err := decodeBase64(content)
	if err != nil || !isSecret && (len(content) < pieceLen || !isText && !isGenerated(content)) {
		return
	}
	f.hide(v.from, v.to)
	// A remembered value is masked in plain text too, so a setting such as "production" must not be one.
	if isText && len(plain) >= minSecret && !readsAsSetting(plain) {
		f.recognise(plain)
	} else if len(content) >= minSecretLine {
		f.recognise(content)
	}
}

func decodeBase64(content string) (plain string, isText bool, err error) {
	decoded, err := base64.StdEncoding.DecodeString(content)
	plain = strings.TrimSpace(string(decoded))
	isText = err == nil && utf8.ValidString(plain) && !strings.ContainsFunc(plain, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
	return plain, isText, err
}

// fieldValues returns the values of the first mapping of this name after text[start].
func fieldValues(text string, start int, name string) (values []value) {
	for at := range occurrences(text[start:], name) {
		at += start
		rest := text[at+len(name):]
		switch {
		case isWord(text[at-1]):
		case strings.TrimSpace(restOfLine(rest, 0)) == ":":
			return yamlValues(text, at)
		case scan.HasAnyPrefix(rest, `":{`, `": {`):
			object, _, _ := strings.Cut(rest, "}")
			for _, match := range jsonValue().FindAllStringSubmatchIndex(object, -1) {
				values = append(values, value{from: at + len(name) + match[2], to: at + len(name) + match[3]})
			}
			return values
		}
	}
	return nil
}

// yamlValues returns the values on the lines that are indented below the name at text[at].
// It goes by the name's column, since a logger may put a prefix before each line.
func yamlValues(text string, at int) (values []value) {
	column := at - strings.LastIndexByte(text[:at], '\n') - 1
	for from := lineEnd(text, at); from < len(text); from = lineEnd(text, from) {
		end := scan.SkipBack(text, lineEnd(text, from), isBlank)
		if end <= from+column {
			continue
		}
		if !scan.IsSpace(text[from+column]) {
			break
		}
		start := scan.Skip(text, from+column, scan.IsSpace)
		if text[start] == '#' {
			continue
		}
		if name, _, ok := strings.Cut(text[start:end], ": "); ok {
			start = scan.Skip(text, start+len(name)+1, scan.IsSpace)
		}
		content, _, _ := strings.Cut(text[start:end], " #")
		start += len(quoteAt(text, start))
		values = append(values, value{from: start, to: start + len(strings.Trim(content, `"' `))})
	}
	return values
}
