package logview

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
)

// rowsOf splits masked text into rows, and gives each the colours of the raw line that has exactly its
// text. So colouring shows nothing that masking has hidden, and a row that holds a secret stays plain.
func rowsOf(shown, raw string, offset int64) (rows []api.LogRow) {
	type line struct {
		api.LogRow
		end int64
	}
	lines, next := map[string][]line{}, offset
	painter := painter{parser: ansi.NewParser()}
	for text := range strings.Lines(raw) {
		if row := (api.LogRow{At: offset, Spans: painter.paint(text)}); len(row.Spans) > 0 {
			lines[row.Text()] = append(lines[row.Text()], line{row, offset + int64(len(text))})
		}
		offset += int64(len(text))
	}
	blanks := 0
	for text := range strings.Lines(shown) {
		text = strings.TrimSuffix(text, "\n")
		if blanks++; text != "" {
			blanks = 0
		}
		switch same := lines[text]; {
		case len(same) > 0:
			rows, next, lines[text] = append(rows, same[0].LogRow), same[0].end, same[1:]
		case blanks <= terminal.MaxBlankLines:
			rows = append(rows, api.LogRow{At: next, Spans: []api.LogSpan{{Text: text}}})
		}
	}
	return rows
}

// painter keeps the style from one line to the next, as a terminal does.
type painter struct {
	parser *ansi.Parser
	style  api.LogSpan
}

// paint follows colours and carriage returns only. The row of a line that does more has another text, and stays plain.
func (p *painter) paint(line string) (spans []api.LogSpan) {
	for line = strings.TrimRight(line, "\r\n"); line != ""; {
		size := strings.IndexAny(line, "\x1b\r")
		switch {
		case size != 0:
			if size < 0 {
				size = len(line)
			}
			span := p.style
			span.Text = line[:size]
			spans = append(spans, span)
		case line[0] == '\r':
			spans, size = nil, 1
		default:
			var sequence string
			sequence, _, size, _ = ansi.DecodeSequence(line, ansi.NormalState, p.parser)
			if ansi.HasCsiPrefix(sequence) && p.parser.Command() == 'm' {
				p.setStyle(p.parser.Params())
			}
		}
		line = line[max(size, 1):]
	}
	return spans
}

var colours = [8]string{"", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

func (p *painter) setStyle(params ansi.Params) {
	if len(params) == 0 {
		p.style = api.LogSpan{}
	}
	for i := 0; i < len(params); i++ {
		switch code := params[i].Param(0); {
		case code == ansi.AttrReset:
			p.style = api.LogSpan{}
		case code == ansi.AttrBold || code == ansi.AttrNormalIntensity:
			p.style.Bold = code == ansi.AttrBold
		case code == ansi.AttrDefaultForegroundColor:
			p.style.Colour = ""
		case code == ansi.AttrExtendedForegroundColor || code == ansi.AttrExtendedBackgroundColor || code == ansi.AttrExtendedUnderlineColor:
			var exact color.Color
			i += max(0, ansi.ReadStyleColor(params[i:], &exact)-1)
			if exact != nil && code == ansi.AttrExtendedForegroundColor {
				p.style.Colour = colours[ansi.Convert16(exact)%8]
			}
		// The codes 30 to 37 and 90 to 97 are the eight colours, plain and bright.
		case (code/10 == 3 || code/10 == 9) && code%10 < len(colours):
			p.style.Colour = colours[code%10]
		}
	}
}
