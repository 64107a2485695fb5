package local

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// localeFile keeps the caller's locale once its environment is gone. A locale that is read as UTF-8 needs none.
const localeFile = "locale.json"

// outputFormat returns how a task's output is decoded and masked.
func (m *Machine) outputFormat(id task.ID) secret.Format {
	dir := m.Dir(id)
	request, _ := dir.Request()
	return secret.Format{
		Encoding:    encodingOf(localeOf(dir)),
		MaskKey:     sync.OnceValue(func() []byte { return m.maskKey(id) }),
		BareSecrets: secret.PrintsBareSecrets(request.Spec.Argv),
	}
}

// maskKey derives a task's key from the machine's, so that it outlives the worker with no
// file of its own. Each task has another, so no job can learn the masks of another's secrets.
func (m *Machine) maskKey(id task.ID) []byte {
	var private []byte
	key, err := m.key()
	if err == nil {
		private, err = key.Bytes()
	}
	if err != nil {
		// The masks then differ from one view to the next, and still hide as much.
		private = []byte(rand.Text())
	}
	mac := hmac.New(sha256.New, private)
	mac.Write([]byte("masks of " + id))
	return mac.Sum(nil)
}

func localeOf(dir home.TaskDir) string {
	if caller, err := dir.Caller(); err == nil {
		return localeIn(caller.Env)
	}
	locale, _ := home.Read[string](dir, localeFile)
	return locale
}

func localeIn(env program.Env) string {
	return cmp.Or(env.Get("LC_ALL"), env.Get("LC_CTYPE"), env.Get("LANG"))
}

// encodingOf returns the encoding that a locale such as zh_CN.GBK names. It is nil
// for UTF-8, for ASCII, which is a part of UTF-8, and for any name that is not known.
func encodingOf(locale string) encoding.Encoding {
	locale, _, _ = strings.Cut(strings.ToLower(locale), "@")
	_, charset, _ := strings.Cut(locale, ".")
	if strings.Contains(charset, "utf") || strings.Contains(charset, "ascii") {
		return nil
	}
	// Locales spell these without the dash of their standard names.
	named, _ := htmlindex.Get(strings.NewReplacer("eucjp", "euc-jp", "euckr", "euc-kr", "euccn", "gb2312", "koi8r", "koi8-r", "koi8u", "koi8-u", "big5hkscs", "big5").Replace(charset))
	return named
}
