package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWriterMasksAcrossWritesAndKeepsTheRest(t *testing.T) {
	const secret = "kq7Zp2mXv9Lr4Tn8Wb3Yc6Hd"
	log := "\x1b[1mstart\x1b[0m\r\xff\x00 " + secret + "\n-----BEGIN PRIVATE KEY-----\nbWFkZSB1cCBrZXkgbWF0ZXJpYWwgZm9yIGEgdGVzdA==\n-----END PRIVATE KEY-----\nend " + secret
	masker := NewMasker([]string{secret})
	for size := 1; size < 40; size++ {
		var out strings.Builder
		w := masker.Writer(&out)
		for chunk := range slices.Chunk([]byte(log), size) {
			_, err := w.Write(chunk)
			require.NoError(t, err)
		}
		require.NoError(t, w.Flush())
		require.Equal(t, masker.Mask(log), out.String())
		require.True(t, strings.HasPrefix(out.String(), "\x1b[1mstart\x1b[0m\r\xff\x00 [masked]\n"))
		require.NotContains(t, out.String(), "bWFkZSB1")
	}
}

func TestOnlyAnOpenPrivateKeyHoldsLinesBack(t *testing.T) {
	const key = "-----BEGIN RSA PRIVATE KEY-----\nbWFkZSB1cA==\n"
	for _, c := range []struct{ passed, held string }{
		{"-----BEGIN TRAINING-----\nepoch 1\n", "epo"},
		{"loading the PRIVATE KEY\n-----BEGIN CERTIFICATE-----\nbWFkZSB1cA==\n", ""},
		{"start\n", "key: " + key},
		{key + "-----END RSA PRIVATE KEY-----\nnext\n", key},
		{"", key + "-----BEGIN CERTIFICATE-----\n"},
	} {
		require.Equal(t, len(c.passed), WholeLines([]byte(c.passed+c.held)), c)
	}
}

func TestFoundNamesOnlyTheSecretsInTheLog(t *testing.T) {
	plain, encoded, absent := "kq7Zp2mXv9Lr4Tn8Wb3Yc6Hd", "Jf5Gs1Vx8Qm2Ra7Ne4Ku9Pz3", "Ty6Bc3Lw9Dh1Mk5Sv8Xq2Fn7"
	log := "saw " + plain + "\n" + strings.Repeat("filler\n", 20_000) + base64.StdEncoding.EncodeToString([]byte(encoded))
	found, err := InLog(strings.NewReader(log), []string{absent, plain, encoded}, Format{})
	require.NoError(t, err)
	require.Equal(t, []string{plain, encoded}, found)
}

func TestAPassingTestHidesNoLabel(t *testing.T) {
	const value = "kq7Zp2vX9mLw"
	for _, line := range []string{"PASS=", "DB_PASS: ", "\x1b[1mPASS\x1b[0m=", "--- PASS: TestLogin\npass\x1b[1mword:\n  ", "PASSED token="} {
		m, err := NewMasker(nil).Learn(strings.NewReader("--- PASS: TestOne\n" + line + value + "\n"))
		require.NoError(t, err)
		require.Equal(t, "--- PASS: TestTwo [masked]", m.Mask("--- PASS: TestTwo "+value), "%q", line)
	}
}
