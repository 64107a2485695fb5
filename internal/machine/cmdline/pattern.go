package cmdline

import (
	"regexp"
	"slices"
	"strings"
)

// Pattern matches a command. A * alone stands for any words or none, -* for any
// options or none, and a * within a word for any text.
type Pattern string

// Matches reports whether the pattern fits any form of the command.
func (p Pattern) Matches(c Command) bool {
	pattern := strings.Fields(string(p))
	return slices.ContainsFunc(c.Forms, func(words []string) bool { return matchWords(pattern, words) })
}

// Precision is greater for the pattern that spells out more. Of two that spell
// out as much, it is greater for the one with fewer words that stand for anything.
func (p Pattern) Precision() int {
	precision := 0
	for word := range strings.FieldsSeq(string(p)) {
		if word == "*" {
			precision--
		} else if word != "-*" {
			precision += len(strings.ReplaceAll(word, "*", "")) * perCharacter
		}
	}
	return precision
}

// perCharacter is what one character of a pattern weighs, against one for a lone *.
const perCharacter = 100

func matchWords(pattern, words []string) bool {
	// Most patterns are for another program, and need not be compiled.
	if len(pattern) > 0 && !strings.Contains(pattern[0], "*") && !strings.HasPrefix(words[0], pattern[0]) {
		return false
	}
	// Every word has a space before it, which lets a * that matches nothing take its space along.
	var expression strings.Builder
	for _, word := range pattern {
		switch word {
		case "*":
			expression.WriteString("( .*)?")
		case "-*":
			expression.WriteString("( -[^ ]*)*")
		default:
			expression.WriteString(" " + strings.ReplaceAll(regexp.QuoteMeta(word), `\*`, ".*"))
		}
	}
	matches, _ := regexp.MatchString("(?s)^"+expression.String()+"$", " "+strings.Join(words, " "))
	return matches
}
