package secret

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/output/terminal"
)

func FuzzRead(f *testing.F) {
	f.Add("a\x1b[31m", "\rdone\n", uint16(1))
	f.Add("\x1b]0;", "\x1b[2A\x1b[K\xff漢\n\n", uint16(900))
	f.Add("error: TOKEN=", "\b\x1b7\x1b[9;9H\x1b8\x1b[J", uint16(5000))
	f.Fuzz(func(t *testing.T, before, after string, repeats uint16) {
		printed := string(terminal.Parse(before + after + after).Text)
		for i := range len(known) - 1 {
			if strings.Contains(printed, known[i:i+2]) {
				t.Skip("the input itself spells part of the secret")
			}
		}
		after = strings.Repeat(after, min(int(repeats), (64<<10)/(len(after)+1)))
		// The colour code ends any sequence that would take the secret's first letter.
		requireNoFragment(t, tailOf(t, before+"\x1b[m"+known+after, known), known, 4)
	})
}

func FuzzMask(f *testing.F) {
	f.Add(`{"token":"a1b2c3d4e5","n":12345678,"u":"x://a:\u00e9@b"}`, "12345678")
	f.Add("A_TOKEN='x' Authorization: Bearer y --password z [masked]", "masked")
	f.Add(begin+`\n`+keyRow+`\n`+end+" Cookie: a=b ghp_"+random, `","abc`)
	f.Fuzz(func(t *testing.T, text, secret string) {
		m := NewMasker([]string{secret})
		once := m.Mask(text)
		require.Equal(t, once, m.Mask(once))
		require.True(t, !utf8.ValidString(text) || utf8.ValidString(once))
		require.True(t, !isJSON(text) || json.Valid([]byte(once)), once)
		document, err := json.Marshal(map[string]string{secret: text, "password": secret})
		require.NoError(t, err)
		require.True(t, json.Valid([]byte(m.Mask(string(document)))))
		requireShowable(t, m.Clean(text))
		require.Len(t, m.MaskArgv([]string{secret, text}), 2)
	})
}
