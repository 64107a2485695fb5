package tail

import (
	"slices"
	"strings"
)

// MaskArgv returns a command line with its secrets masked, including those
// known only by their place, as in --token VALUE.
func (m *Masker) MaskArgv(argv []string) []string {
	out := slices.Clone(argv)
	for i, arg := range argv {
		f := findInArg(argv, i)
		m.findKnown(f)
		out[i] = m.Mask(f.result().replace(arg))
	}
	return out
}

// SecretsInArgv returns the values that MaskArgv hides without knowing them, so
// that a Masker can hide them in output too.
func SecretsInArgv(argv []string) []string {
	var secrets []string
	for i := range argv {
		secrets = append(secrets, findInArg(argv, i).values()...)
	}
	return distinct(secrets)
}

func findInArg(argv []string, i int) *finder {
	arg := argv[i]
	f := &finder{text: arg, command: true}
	f.patterns()
	if i > 0 {
		f.flagValue(argv[i-1], 0, len(arg))
	}
	// Unlike in a shell line, a flag's value runs to the end of the argument.
	if flag, _, ok := strings.Cut(arg, "="); ok {
		f.flagValue(flag, len(flag)+1, len(arg))
	}
	return f
}

// flagValue hides text[from:to], or the password in it, if that is what the flag takes.
func (f *finder) flagValue(flag string, from, to int) {
	value := f.text[from:to]
	if !strings.HasPrefix(flag, "-") || !every(flag, isWord) || strings.HasPrefix(value, "-") {
		return
	}
	level := secrecyOf(flag)
	switch flag {
	case "-u", "--user", "--proxy-user":
		// The same flags take uid:gid, user:group and URLs.
		user, pass, _ := strings.Cut(value, ":")
		if pass != user && !every(pass, isDigit) && !strings.HasPrefix(pass, "//") && password.covers(pass) {
			f.hide(to-len(pass), to)
		}
		return
	case "--pass":
		level = password
	}
	if level.covers(value) && (f.command || looksLikeCredential(value)) {
		f.hide(from, to)
	}
}
