package cmdline

import (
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

// matchWords keeps the set of places that the pattern can have reached, so its
// time is in proportion to the command's length.
func matchWords(pattern, words []string) bool {
	if len(pattern) > 0 && !strings.Contains(pattern[0], "*") && !strings.HasPrefix(words[0], pattern[0]) {
		return false
	}
	// Every word has a space before it, which lets a * that matches nothing take its space along.
	line := " " + strings.Join(words, " ")
	reached := make([]bool, len(line)+1)
	reached[0] = true
	for _, word := range pattern {
		switch word {
		case "*":
			spread(reached, func(from int) bool { return from == len(line) || line[from] == ' ' })
		case "-*":
			for at := range len(line) {
				if reached[at] && strings.HasPrefix(line[at:], " -") {
					option, _, _ := strings.Cut(line[at+1:], " ")
					reached[at+1+len(option)] = true
				}
			}
		default:
			for i, text := range strings.Split(" "+word, "*") {
				if i > 0 {
					spread(reached, func(int) bool { return true })
				}
				for at := len(line); at >= 0; at-- {
					from := at - len(text)
					reached[at] = from >= 0 && reached[from] && line[from:at] == text
				}
			}
		}
	}
	return reached[len(line)]
}

// spread marks every place after the first that is reached and may be left from.
func spread(reached []bool, mayLeave func(from int) bool) {
	open := false
	for at := range reached {
		open = open || reached[at] && mayLeave(at)
		reached[at] = open
	}
}
