package cause

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// A shape stands for all the lines that look alike.
type shape uint64

// shapes are two degrees of likeness.
type shapes struct {
	// same ignores numbers and paths. Two messages that share it have one cause.
	same shape
	// kin also ignores names and what is quoted. Lines that share it come from one print statement.
	kin shape
}

// add is a step of FNV-1a.
func (s shape) add(text string) shape {
	for i := range len(text) {
		s = (s ^ shape(text[i])) * 0x100000001b3
	}
	return s
}

func shapesOf(text string) shapes {
	text = text[:min(len(text), maxJudged)]
	s, quoted := shapes{same: 1, kin: 1}, false
	for from := scan.Skip(text, 0, scan.IsSpace); from < len(text); {
		to := scan.Skip(text, from, func(b byte) bool { return !scan.IsSpace(b) })
		token := text[from:to]
		from = scan.Skip(text, to, scan.IsSpace)
		var path, number, name, letters bool
		quotes := 0
		for i := range len(token) {
			switch b := token[i]; {
			case scan.IsDigit(b):
				number = true
			case scan.IsLetter(b):
				letters = true
				name = name || i > 0 && scan.IsUpper(b) && scan.IsLetter(token[i-1]) && !scan.IsUpper(token[i-1])
			case b == '/' || b == '\\':
				path = true
			case b == '"' || b == '`':
				quotes++
			case b == '_' || b == '\'' || i+1 < len(token) && i > 0 && scan.IsLetter(token[i+1]) && strings.IndexByte(".:-", b) >= 0:
				name = true
			}
		}
		switch {
		case path || number && (!name || placeIn(token).found()):
		case !letters && token[0] < 0x80:
			// A rule or a leader is as long as the line needs.
			s.same, s.kin = s.same.add(token[:1]), s.kin.add(token[:1])
		default:
			for part := range strings.FieldsFuncSeq(token, func(r rune) bool { return '0' <= r && r <= '9' }) {
				s.same = s.same.add(part)
			}
			if !name && !quoted && quotes == 0 {
				s.kin = s.kin.add(token)
			}
		}
		quoted = quoted != (quotes%2 == 1)
	}
	if s.kin == 1 {
		s.kin = s.same
	}
	return s
}
