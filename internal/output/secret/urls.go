package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// maxPasswordLen bounds the search for the @ that ends a password.
const maxPasswordLen = 1 << 10

// webhookPaths are the addresses whose path is their secret.
var webhookPaths = []string{
	"hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/",
	"discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "api.telegram.org/bot",
}

// findURLCredentials finds scheme://user:password@, scheme://token@, user:password@tcp(host)
// and the secret paths of chat webhooks.
func (f *finder) findURLCredentials() {
	text := f.text
	for i := range occurrences(text, "://") {
		from := i + len("://")
		f.userInfo(from)
		for _, hook := range webhookPaths {
			if strings.HasPrefix(text[from:], hook) {
				f.hideAndRemember(from+len(hook), scan.Skip(text, from+len(hook), func(b byte) bool { return isToken(b) || b == ':' }))
			}
		}
	}
	// Each team has a host of its own here.
	const teams = ".webhook.office.com/webhookb2/"
	for i := range occurrences(text, teams) {
		f.hideAndRemember(i+len(teams), scan.Skip(text, i+len(teams), func(b byte) bool { return isToken(b) || b == '@' }))
	}
	for at := range occurrences(text, "@") {
		f.loginBefore(at)
	}
	for at := range occurrences(text, "sqlplus ") {
		f.oracleLogin(at)
	}
}

// oracleLogin hides the password in user/password@host, on the line of the command at text[at].
func (f *finder) oracleLogin(at int) {
	line := restOfLine(f.text[:min(len(f.text), at+maxCommandLen)], at)
	for word := range strings.FieldsSeq(line) {
		user, rest, _ := strings.Cut(word, "/")
		if end := strings.LastIndexByte(rest, '@'); end > 0 && !strings.HasPrefix(user, "@") && !isPlaceholder(rest[:end]) {
			from := at + strings.Index(line, word) + len(user) + len("/")
			f.hideAndRemember(from, from+end)
			return
		}
	}
}

// userInfo hides the credentials of the URL whose authority starts at text[from].
func (f *finder) userInfo(from int) {
	line := restOfLine(f.text[:min(len(f.text), from+maxPasswordLen)], from)
	colon := scan.Skip(line, 0, func(b byte) bool { return isBare(b) && b != '/' && b != ':' && b != '[' })
	user, _, hasAt := strings.Cut(line[:colon], "@")
	if !hasAt && (!strings.HasPrefix(line[colon:], ":") || !strings.Contains(line, "@")) {
		return
	}
	start, end := colon+1, -1
	if strings.HasPrefix(line[colon:], ":") {
		end = start + passwordEnd(line[:colon], line[start:])
	}
	if (hasAt || end >= start) && len(user) >= 16 && hasMixedCharacters(user) && !strings.ContainsAny(user, ".,") {
		f.hideAndRemember(from, from+len(user))
	}
	if end > start && !isPlaceholder(line[start:end]) {
		f.hideAndRemember(from+start, from+end)
	}
}

// passwordEnd returns the offset of the @ that ends the password at the start of
// rest, or -1. People do not escape their passwords, so one may hold a / or another @.
func passwordEnd(user, rest string) int {
	end := -1
	for at := range occurrences(rest, "@") {
		if end >= 0 && isAfterHost(rest[end+1:at]) {
			break
		}
		end = at
	}
	if end < 0 || strings.HasPrefix(rest[end:], "@sha256:") {
		return -1
	}
	content := rest[:end]
	if !strings.ContainsAny(content, "/ \t\"'\\") {
		return end
	}
	// What is left may be a port, and then a path or other text with an @ in it.
	port := scan.Skip(content, 0, scan.IsDigit)
	isPort := port > 0 && port <= 5 && strings.IndexByte("/ \t\"'\\,):", content[port]) >= 0
	if isPort && (strings.Contains(user, ".") || user == "localhost" || len(content) < pieceLen || !isGenerated(content[port:])) || len(user) == 1 && scan.IsUpper(user[0]) ||
		strings.Contains(content, "://") && !isSurelyGenerated(content) || strings.Contains(content, " ") && !isGenerated(content) {
		return -1
	}
	return end
}

// isAfterHost reports whether the text between two @ is a host and what follows a URL, and so no part of a password.
func isAfterHost(between string) bool {
	host := scan.Skip(between, 0, func(b byte) bool { return isWord(b) || b == '.' || b == ':' })
	return host >= 2 && strings.ContainsAny(between[host:], " \t\"'/,") && strings.IndexByte(" \t\"'/,?)", between[host]) >= 0 &&
		(host >= pieceLen && !isGenerated(between[:host]) || len(between) >= pieceLen && continuesAsText(between) || strings.Contains(between[:host], ":") && scan.IsDigit(between[host-1]) && scan.IsDigit(between[host-2]))
}

// loginBefore hides the password in user:password@host, where no scheme comes before it.
func (f *finder) loginBefore(at int) {
	text := f.text
	host := text[at+1:]
	driver := scan.HasAnyPrefix(host, "tcp(", "tcp4(", "tcp6(", "unix(", "cloudsql(")
	name := host[:scan.Skip(host[:min(len(host), 256)], 0, func(b byte) bool { return isWord(b) || b == '.' })]
	if !driver && (len(name) < 2 || !scan.IsLetter(name[0]) || scan.IsDigit(name[1]) || name == "sha256" || !strings.Contains(name, ".") && !scan.HasAnyPrefix(host[len(name):], ":", "/")) {
		return
	}
	near := max(0, at-256)
	from := near + scan.SkipBack(text[near:], at-near, isVisible)
	// A password with spaces in it may have begun some words earlier.
	for driver && from > near+1 && text[from-1] == ' ' {
		previous := near + scan.SkipBack(text[near:], scan.SkipBack(text, from, scan.IsSpace)-near, isVisible)
		if user, _, ok := strings.Cut(text[from:at], ":"); ok && len(user) >= 3 && !isGenerated(user) || previous == from {
			break
		}
		from = max(near, previous)
	}
	login := text[from:at]
	if strings.Contains(login, "://") && !driver || f.marks.has(max(at-1, 0)) && strings.Contains(login, "://") {
		return
	}
	for colon := range occurrences(login, ":") {
		if content := login[colon+1:]; colon > 0 && isAlnum(login[colon-1]) {
			if !isPlaceholder(content) && (driver || isSurelyGenerated(content) && !strings.HasSuffix(login[:colon], "mailto")) {
				f.hideAndRemember(from+colon+1, at)
			}
			return
		}
	}
}
