package secret

import (
	"regexp"
	"strings"
	"sync"
)

var (
	getSecret  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\b(kubectl|oc)\b.*\sget\s(.*\s)?secrets?[\s/,]`) })
	outputFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s(-o|--output|--template)`) })
	bareWord   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S{8,}`) })
)

// PrintsBareSecrets reports whether a command asks Kubernetes for the content of a Secret.
// With -o jsonpath, or through jq, nothing in the output says that it is one.
func PrintsBareSecrets(argv []string) bool {
	line := strings.Join(argv, " ") + " "
	return getSecret().MatchString(line) && outputFlag().MatchString(line)
}

// findBareSecrets finds each word that could be a Secret's value, in base64 or decoded.
func (f *finder) findBareSecrets() {
	for _, word := range bareWord().FindAllStringIndex(f.text, -1) {
		text := f.text[word[0]:word[1]]
		// The keys of a JSON object stay in sight.
		values := jsonValue().FindAllStringSubmatchIndex(text, -1)
		if values == nil {
			values = [][]int{{0, 0, 0, len(text)}}
		}
		for _, v := range values {
			if couldBeSecret(text[v[2]:v[3]]) {
				f.hide(word[0]+v[2], word[0]+v[3])
			}
		}
	}
}

func couldBeSecret(word string) bool {
	if len(word) < pieceLen || strings.Contains(word, maskStart) {
		return false
	}
	_, isText, _ := decodeBase64(strings.Trim(word, `"',`))
	return isText || !readsAsSetting(word)
}
