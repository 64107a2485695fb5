package yamlfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABangThatYAMLWouldDropIsRefused(t *testing.T) {
	for _, value := range []string{"! test -e a", "!test", "! [ -e a ]", "&gone  ! test -e a", "[é, ! false]"} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			_, err := Documents("a.yaml", []byte("\ufeffa: b"+newline+"c: "+value))
			assert.ErrorContains(t, err, "a.yaml:2: a value starts with !", value)
		}
	}
	for _, text := range []string{"a: '! false'", "a: !!str 1", "!!str 1: a", "a: &b !!str 1\nc: *b", "a: test ! -e b # !", "a: |\n  ! false", "a:", "---", "<<: {a: b}"} {
		_, err := Documents("a.yaml", []byte(text))
		assert.NoError(t, err, text)
	}
}

func TestATabIsNamed(t *testing.T) {
	_, err := Documents("a.yaml", []byte("a:\n\tb: c"))
	assert.ErrorContains(t, err, "line 2")
	assert.ErrorContains(t, err, "not tabs")
}

func FuzzDocuments(f *testing.F) {
	f.Add("a: &b ! c\r\n? *b\n---\n- [!!str d, {e: }]\u2028")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Documents("a.yaml", []byte(text)); err != nil {
			assert.ErrorContains(t, err, "a.yaml")
		}
	})
}
