package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// A Script is output split into everything that was printed and the commands
// between. Secrets are whole in its text, however they are coloured or later
// overwritten.
type Script struct {
	Text     []byte
	commands []command
}

// A command moves the cursor or erases, just before Text[at] is printed.
type command struct {
	at   int
	code byte // the final byte of the CSI sequence with this effect
	n, m int  // its parameters, 0 when missing
}

// moves reports whether the command parts the text around it. Such a command
// stands on a newline in the text, which is not printed.
func (c command) moves() bool { return c.code != 'K' }

const escape = 0x1b

// Parse splits raw output into a Script, whose text is valid UTF-8 with no colours.
func Parse(raw string) Script {
	s := Script{Text: make([]byte, 0, len(raw))}
	var sequences *ansi.Parser
	for len(raw) > 0 {
		size := 1
		switch b := raw[0]; {
		case plain(b):
			for size < len(raw) && plain(raw[size]) {
				size++
			}
			s.Text = append(s.Text, raw[:size]...)
		case b == escape:
			if sequences == nil {
				sequences = new(ansi.Parser) // NewParser adds 64 KiB for payloads that we skip
				sequences.SetParamsSize(parser.MaxParamsSize)
			}
			size = s.sequence(sequences, raw)
		case b == '\r':
			if !strings.HasPrefix(raw, "\r\n") {
				s.add(command{code: 'G'})
			}
		case b == '\b':
			s.add(command{code: 'D'})
		default:
			var r rune
			r, size = utf8.DecodeRuneInString(raw)
			if r == '\v' || r == '\f' || r == '\u2028' || r == '\u2029' {
				s.Text = append(s.Text, '\n')
			} else if !invisible(r) {
				s.Text = utf8.AppendRune(s.Text, r)
			}
		}
		raw = raw[size:]
	}
	return s
}

// IsPlain reports that the script has no commands, so that its text is what a terminal shows.
func (s *Script) IsPlain() bool { return len(s.commands) == 0 }

func (s *Script) add(c command) {
	c.at = len(s.Text)
	s.commands = append(s.commands, c)
	if c.moves() {
		s.Text = append(s.Text, '\n')
	}
}

// sequence takes the escape sequence that starts raw, and returns its length.
func (s *Script) sequence(p *ansi.Parser, raw string) int {
	if len(raw) > 1 && strings.IndexByte("]PX^_", raw[1]) >= 0 {
		return stringSequenceLen(raw)
	}
	p.Reset()
	p.Advance(escape)
	size := 1
	for p.State() != parser.GroundState {
		if size == len(raw) || raw[size] < ' ' || raw[size] > '~' {
			return size
		}
		p.Advance(raw[size])
		size++
	}
	cmd := ansi.Cmd(p.Command())
	switch final := cmd.Final(); {
	case cmd.Prefix() != 0 || cmd.Intermediate() != 0:
	case raw[1] != '[':
		if i := strings.IndexByte("78Mc", final); i >= 0 {
			s.add(command{code: "suAH"[i]})
		}
	case strings.IndexByte("ABCDEFGHJKfsu", final) >= 0:
		n, _ := p.Param(0, 0)
		m, _ := p.Param(1, 0)
		s.add(command{code: final, n: min(n, 1<<24), m: min(m, 1<<24)})
	}
	return size
}

// stringSequenceLen measures an OSC, DCS or the like. A terminal waits for ever
// for the terminator; here a payload without one on its line is ordinary text.
func stringSequenceLen(raw string) int {
	const opener = 2
	end := opener + strings.IndexAny(raw[opener:], "\a\x1b\n")
	switch {
	case end >= opener && raw[end] == '\a':
		return end + 1
	case end >= opener && strings.HasPrefix(raw[end:], "\x1b\\"):
		return end + 2
	}
	return opener
}

func plain(b byte) bool { return ' ' <= b && b <= '~' || b == '\n' || b == '\t' }

// invisible reports characters that steer a display or hide text from a person.
// Joiners are not among them: emoji and several scripts need those.
func invisible(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) ||
		r == '\u200b' || r == '\u2060' || r == '\ufeff' || 0xe0000 <= r && r <= 0xe007f
}
