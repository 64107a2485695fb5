package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// findListedArguments finds the passwords in a command that is printed as a list of
// strings, as in ['curl', '-u', 'me:password'].
func (f *finder) findListedArguments() {
	f.listsWithFlags(`'-`)
	f.listsWithFlags(`"-`)
}

// listsWithFlags reads each list that has a string with this start.
func (f *finder) listsWithFlags(flagStart string) {
	text, done := f.text, 0
	for at := range occurrences(text, flagStart) {
		if at < done {
			continue
		}
		near := max(done, at-maxCommandLen)
		open := strings.LastIndexAny(text[near:at], "[(\n")
		if done = at; open < 0 || text[near+open] == '\n' {
			continue
		}
		var words []string
		for _, v := range quotedList(text, near+open+1) {
			f.listedArgument(words[max(0, len(words)-maxFlags):], v)
			words, done = append(words, text[v.from:v.to]), max(done, v.to)
		}
	}
}

// quotedList returns the strings that follow one another from text[at] on, with commas between.
func quotedList(text string, at int) (items []value) {
	for {
		at = scan.Skip(text, at, isBlank)
		if at == len(text) || text[at] != '\'' && text[at] != '"' {
			return items
		}
		end := at + 1
		for end < len(text) && text[end] != text[at] && text[end] != '\n' {
			if text[end] == '\\' {
				end++
			}
			end++
		}
		if end >= len(text) || text[end] == '\n' {
			return items
		}
		items = append(items, value{from: at + 1, to: end})
		if !strings.HasPrefix(text[end+1:], ",") {
			return items
		}
		at = end + 2
	}
}

// listedArgument hides the password in an argument that comes after these words.
func (f *finder) listedArgument(before []string, v value) {
	f.shortFlagValue(before, v.from, v.to)
	flag, from := "", v.from
	if name, _, ok := strings.Cut(f.text[v.from:v.to], "="); ok && strings.HasPrefix(name, "--") {
		flag, from = name, v.from+len(name)+1
	} else if len(before) > 0 {
		flag = before[len(before)-1]
	}
	// Other programs take user:group after the same flags. Node leaves the program out of its list.
	isCurl := strings.Contains(strings.Join(before, " "), "curl") || strings.Contains(restOfLine(f.text, v.to), "'http")
	if isLoginFlag(flag) && isCurl || secrecyOf(flag) == passwordName && secrecyOf(f.text[from:v.to]) == publicName {
		f.flagValue(flag, from, v.to)
	}
}
