package dotenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

const asWritten = `FIRST=plain

# a comment
export EXPORTED='single $quoted'
SPACED = "with \"escapes\"" # and a comment
this line is broken
SYMBOLS=a#b$HOME\n
TWICE=old
TWICE=new
# RETIRED=commented
UNCLOSED='half
dashed-name=odd
LINES="one
two"
LAST=no newline`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asWritten)
	require.NoError(t, err)
	for saved, text := range map[string]string{
		"clean": asWritten, "CRLF": strings.ReplaceAll(asWritten, "\n", "\r\n"), "CR": strings.ReplaceAll(asWritten, "\n", "\r"),
		"BOM": "\ufeff" + asWritten, "UTF-16": utf16, "Latin-1": "# caf\xe9\n" + asWritten,
	} {
		dir := t.TempDir()
		write(t, dir, ".env", text)
		require.Subset(t, Around(dir, nil), []string{
			"FIRST=plain", "EXPORTED=single $quoted", `SPACED=with "escapes"`, `SYMBOLS=a#b$HOME\n`, "SYMBOLS=a", "TWICE=old", "TWICE=new",
			"RETIRED=commented", "UNCLOSED=half", "dashed-name=odd", "LINES=one\ntwo", "LAST=no newline",
		}, saved)
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	outside := t.TempDir()
	for _, name := range []string{
		".env", "repo/.git", "repo/.env", "repo/.env.example", "repo/a/.env", "repo/a/b/.env.staging", "repo/a/b/Prod.ENV", "repo/a/b/.envrc", "repo/a/b/.env/bin/python",
	} {
		write(t, outside, name, "FROM="+name)
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(outside, "repo/a/b/.env.local"), 0o600))
	require.ElementsMatch(t, []string{"FROM=repo/.env", "FROM=repo/a/.env", "FROM=repo/a/b/.env.staging", "FROM=repo/a/b/Prod.ENV", "FROM=repo/a/b/.envrc"}, Around(filepath.Join(outside, "repo/a/b"), nil))
}

func TestFilesOutsideTheJobsDirectory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	for _, name := range []string{"api/.env", "api/deep/.env", "a/b/c/d/.env", "node_modules/x/.env", "keys.sh", "home/.keys", "home/other/.env"} {
		write(t, dir, name, "FROM="+name)
	}
	for line, want := range map[string][]string{
		"cd api && . ./.env && echo $SECRET":  {"FROM=api/.env"},
		"cd api; cd 'deep'; npm test":         {"FROM=api/.env", "FROM=api/deep/.env"},
		"(cd api); make -C a/b/c/d":           {"FROM=api/.env", "FROM=a/b/c/d/.env"},
		"docker run --env-file=api/deep/.env": {"FROM=api/deep/.env"},
		"ls api; . ./keys.sh":                 nil,
	} {
		require.ElementsMatch(t, want, Around(dir, []string{"sh", "-c", line}), line)
	}
	require.ElementsMatch(t, []string{"FROM=keys.sh", "FROM=home/.keys"}, Loaded(dir, []string{". ./keys.sh; source ~/.keys"}))
	require.Empty(t, Below(dir), "it holds a home")
	t.Setenv("HOME", t.TempDir())
	require.ElementsMatch(t, []string{"FROM=api/.env", "FROM=api/deep/.env", "FROM=home/other/.env"}, Below(dir))
}

func TestUsualNamesAreFoundAmongManyFiles(t *testing.T) {
	dir := t.TempDir()
	for i := range 2 * maxNames {
		write(t, dir, fmt.Sprint(i), "")
	}
	for _, name := range usualNames {
		write(t, dir, name, "FROM="+name)
	}
	require.Len(t, Around(dir, nil), len(usualNames))
}

func FuzzParse(f *testing.F) {
	f.Add(asWritten)
	f.Fuzz(func(t *testing.T, text string) {
		for _, entry := range parse(text) {
			require.Contains(t, entry, "=")
		}
	})
}

func BenchmarkAround(b *testing.B) {
	dir := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(dir, ".env"), []byte(strings.Repeat("SOME_SETTING=\"a value of usual length\"\n", 50)), 0o600))
	for b.Loop() {
		Around(dir, nil)
	}
}

func TestAFileThatComesAfterAListingIsFound(t *testing.T) {
	dir := t.TempDir()
	sub, long := filepath.Join(dir, "api"), time.Now().Add(-time.Hour)
	require.NoError(t, os.Mkdir(sub, 0o700))
	require.NoError(t, os.Chtimes(sub, long, long))
	require.Empty(t, Below(dir))
	require.True(t, listings.Contains(sub))
	require.NoError(t, os.WriteFile(filepath.Join(sub, "prod.env"), []byte("A=b\n"), 0o600))
	require.Equal(t, []string{"A=b"}, Below(dir))
}
