package secret

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// maxCommandLen is how far before a flag in output its program is looked for.
const maxCommandLen = 256

// passwordFlags gives the short flag after which a program takes a password. The
// same letters mean ports and parents elsewhere.
var passwordFlags = map[string]string{
	"mysql": "-p", "mysqldump": "-p", "mysqladmin": "-p", "mariadb": "-p", "mariadb-dump": "-p",
	"sshpass": "-p", "login": "-p", "mongo": "-p", "mongosh": "-p", "mongodump": "-p", "mongorestore": "-p",
	"redis-cli": "-a", "sqlcmd": "-P", "ldapsearch": "-w",
}

// programsWithLogin are those in which -p after `login` is a password.
var programsWithLogin = []string{"docker", "podman", "buildah", "skopeo", "oras", "registry", "az", "oc", "cf"}

func programsWithPasswords() []string { return slices.Sorted(maps.Keys(passwordFlags)) }

// passwordFlagOf returns the flag for a password that the last such program in these words takes.
func passwordFlagOf(words []string) (flag string, joinedOnly bool) {
	for i, word := range slices.Backward(words) {
		program := path.Base(strings.Trim(word, `"'`))
		if flag, ok := passwordFlags[program]; ok {
			if program == "login" && (i == 0 || !slices.Contains(programsWithLogin, path.Base(words[i-1]))) {
				continue
			}
			// sshpass runs another program, which has flags of its own.
			if program == "sshpass" && i < len(words)-1 {
				break
			}
			// After `mysql -p `, the next word is the database.
			return flag, scan.HasAnyPrefix(program, "mysql", "mariadb")
		}
		if word == "&&" || word == "|" || strings.HasSuffix(word, ";") {
			break
		}
	}
	return "", false
}

// findFlagValues finds the secrets that a printed or quoted command line gives after its flags.
func (f *finder) findFlagValues() {
	text := f.text
	done := 0
	if strings.HasPrefix(text, "-") {
		done = f.flagAt(0)
	}
	for i := range occurrences(text, " -") {
		if i >= done {
			done = f.flagAt(i + 1)
		}
	}
}

// flagAt judges the flag at text[start], and returns the offset up to which there is nothing more to find.
func (f *finder) flagAt(start int) int {
	text := f.text
	end := scan.Skip(text, start, isWord)
	flag := text[start:end]
	if len(flag) < 2 {
		return end
	}
	l := label{name: flag, start: start, end: end}
	if strings.IndexByte("paPw", flag[1]) >= 0 {
		near := max(0, start-maxCommandLen)
		line := text[near+strings.LastIndexByte(text[near:start], '\n')+1 : start]
		if short, joinedOnly := passwordFlagOf(strings.Fields(line)); short == flag[:2] {
			from := start + len(short)
			if !joinedOnly {
				from = scan.Skip(text, from, scan.IsSpace)
			}
			v := f.argumentAt(l, from)
			// What is joined to the flag is its value, even if it starts with a dash.
			isJoined := from == start+len(short)
			if passwordName.appliesTo(text[v.from:v.to]) && (isJoined || !isFlag(text[v.from:v.to])) {
				f.hideAndRemember(v.from, v.to)
			}
			return v.to
		}
	}
	isCurl := (isLoginFlag(flag) || flag[1] == 'u') && strings.Contains(text[max(0, start-maxCommandLen):start], "curl")
	if strings.HasPrefix(text[end:], " ") && f.command || isCurl && isLoginFlag(flag) && scan.HasAnyPrefix(text[end:], " ", "=") {
		v := f.argumentAt(l, end+1)
		f.flagValue(flag, v.from, v.to)
	} else if isCurl && strings.HasPrefix(text[end:], ":") {
		// The user's name is joined to the flag, as in -ume:password.
		f.flagValue("-u", start+len("-u"), scan.Skip(text, end, isVisible))
	}
	return end
}

// argumentAt returns a word of a shell line, which a space ends unless it is in quotes.
func (f *finder) argumentAt(l label, start int) value {
	if quote := quoteAt(f.text, start); quote != "" {
		if v := l.quotedValue(f.text[:min(len(f.text), start+maxPasswordLen)], start+len(quote), quote); v.quoted {
			return v
		}
	}
	return value{from: start, to: scan.Skip(f.text, start, isVisible)}
}

func isLoginFlag(flag string) bool { return flag == "-u" || flag == "--user" || flag == "--proxy-user" }

// flagValue hides text[from:to], or the password in it, if that is what the flag takes.
func (f *finder) flagValue(flag string, from, to int) {
	content := f.text[from:to]
	if !strings.HasPrefix(flag, "-") || !every(flag, isWord) || isFlag(content) {
		return
	}
	if isLoginFlag(flag) {
		// The same flags take uid:gid, user:group and URLs.
		user, pass, _ := strings.Cut(content, ":")
		if pass != user && !every(pass, scan.IsDigit) && !strings.HasPrefix(pass, "//") && passwordName.appliesTo(pass) {
			f.hideAndRemember(to-len(pass), to)
		}
		return
	}
	level := secrecyOf(flag)
	if flag == "--pass" || flag == "--pwd" {
		level = passwordName
	}
	if level.appliesTo(content) {
		f.hideAndRemember(from, to)
	}
}

// isFlag tells the next flag from a generated value that starts with a dash.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return strings.HasPrefix(arg, "-") && (len(arg) < pieceLen || every(name, isWord) && some(name, scan.IsLetter) && !isGenerated(strings.TrimLeft(name, "-")))
}
