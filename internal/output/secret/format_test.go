package secret

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func keyed(key string) Format { return Format{MaskKey: func() []byte { return []byte(key) }} }

var tagged = regexp.MustCompile(`\[masked:[0-9a-f]{4}\]`)

func TestATagTellsValuesApartAndDependsOnTheKey(t *testing.T) {
	m := NewMasker([]string{known}).ForOutput(keyed("one"))
	shown := m.Clean(known + " != ghp_" + random + "\ntoken=" + known[:9] + "\x1b[1m" + known[9:] + "\nx\r" + known)
	masks := tagged.FindAllString(shown, -1)
	require.Len(t, masks, 4)
	require.NotEqual(t, masks[0], masks[1])
	require.Equal(t, []string{masks[0], masks[0]}, masks[2:])
	require.Equal(t, masks[0], m.Mask(known[:9]+"\x1b[1m"+known[9:]))
	require.NotEqual(t, masks[0], m.ForOutput(keyed("two")).Mask(known))
	require.True(t, json.Valid([]byte(m.Mask(`{"password":12345678,"a":"`+known+`"}`))))
}

// A front end masks again what the worker has masked, and it has no key.
func TestATagChangesNothingElse(t *testing.T) {
	for _, form := range slices.Concat(printedForms, rarerForms) {
		line := strings.NewReplacer("NAME", "password", "UPPER", "PASSWORD", "VALUE", known).Replace(form.template)
		shown := NewMasker(nil).ForOutput(keyed("one")).Mask(line)
		require.Equal(t, NewMasker(nil).Mask(line), tagged.ReplaceAllString(shown, masked))
		require.Equal(t, shown, NewMasker(nil).Mask(shown))
	}
}

func TestSecretsAreMaskedInDecodedOutput(t *testing.T) {
	const inGBK, inUTF8, chosen = "\xc3\xdc\xc2\xeb-one1", "密码-two2", "hunter2go"
	m := NewMasker([]string{inGBK, inUTF8, chosen}).ForOutput(Format{Encoding: simplifiedchinese.GBK})
	// A program that prints UTF-8 whatever the locale leaves half a character before the last secret.
	log := "\xb4\xed\xce\xf3 " + inGBK + " " + inUTF8 + " \xc3\xdc\xc2\xeb-two2\n\xaf" + chosen + "\n"
	const want = "错误 [masked] [masked] [masked]\n痟[masked]\n"
	require.Equal(t, want, m.Clean(log))

	var shown strings.Builder
	w := m.Writer(&shown)
	for i := range len(log) {
		_, err := w.Write([]byte{log[i]})
		require.NoError(t, err)
	}
	require.Equal(t, want, shown.String())
}
