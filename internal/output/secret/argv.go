package secret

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
		out[i] = m.Mask(f.result().replace(arg, m.outputFormat()))
	}
	return out
}

// InArgv returns the values that MaskArgv hides without knowing them, so
// that a Masker can hide them in output too.
func InArgv(argv []string) []string {
	var secrets []string
	for i := range argv {
		secrets = append(secrets, findInArg(argv, i).values()...)
	}
	return distinct(secrets)
}

// maxFlags is how far before a short flag its program is looked for.
const maxFlags = 32

func findInArg(argv []string, i int) *finder {
	arg := argv[i]
	f := &finder{text: arg, command: true}
	f.findByPattern()
	if i > 0 {
		f.flagValue(argv[i-1], 0, len(arg))
		f.shortFlagValue(argv[max(0, i-maxFlags):i], 0, len(arg))
	}
	// Unlike in a shell line, a flag's value runs to the end of the argument.
	if flag, _, ok := strings.Cut(arg, "="); ok {
		f.flagValue(flag, len(flag)+1, len(arg))
	}
	return f
}

// shortFlagValue hides the password in the argument text[from:to], if the words
// before it name a program that takes one there, as mysql does with -p.
func (f *finder) shortFlagValue(before []string, from, to int) {
	if len(before) == 0 {
		return
	}
	arg, last := f.text[from:to], len(before)-1
	if flag, _ := passwordFlagOf(before); flag != "" && strings.HasPrefix(arg, flag) && passwordName.appliesTo(arg[len(flag):]) {
		f.hideAndRemember(from+len(flag), to)
	} else if flag, joinedOnly := passwordFlagOf(before[:last]); flag == before[last] && flag != "" && !joinedOnly && passwordName.appliesTo(arg) {
		f.hideAndRemember(from, to)
	}
}
