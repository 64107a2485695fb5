package notify

import (
	"regexp"
	"strings"
	"unicode/utf16"
)

// gap is a zero-width space. It breaks up a mention or a fence, and a reader does not see it.
const gap = "\u200b"

var (
	asEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// mention matches @name, @**name**, <!channel>, <users/all> and <at id=all>.
	mention      = regexp.MustCompile(`@[\pL\pN*_&!]|<(?:!|users/|at\b)`)
	inlineMarkup = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "<", `\<`, "](", "]"+gap+"(")
)

// defuse leaves text as it looks, and unable to ping anyone.
func defuse(text string) string {
	return mention.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + gap + match[1:] })
}

// markdown shows the title literally, and the body in a code block that it cannot close.
func markdown(m Message) string {
	return inlineMarkup.Replace(defuse(m.Title)) + "\n```\n" + strings.ReplaceAll(defuse(m.Body), "`", "`"+gap) + "\n```"
}

// units counts text as JavaScript does, and so as the chat services' limits do at their strictest.
func units(text string) int { return len(utf16.Encode([]rune(text))) }
