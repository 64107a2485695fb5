package secret

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

func isJSON(text string) bool {
	return scan.HasAnyPrefix(strings.TrimLeft(text, " \t\r\n"), "{", "[", `"`) && json.Valid([]byte(text))
}

// replaceInJSON is replace for a valid JSON document. It keeps the structure,
// takes escapes whole, and turns a marked number into a string.
func (k marks) replaceInJSON(text string, format Format) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		end := i + 1
		switch b := text[i]; {
		case b == '"':
			end = k.widenToEscapes(text, i+1)
			out.WriteString(`"` + k[i+1:end].replace(text[i+1:end], format) + `"`)
			end++
		case scan.IsDigit(b) || b == '-':
			end = scan.Skip(text, i, func(b byte) bool { return isToken(b) || b == '.' })
			if slices.Contains(k[i:end], true) {
				out.WriteString(`"` + format.maskFor(text[i:end]) + `"`)
			} else {
				out.WriteString(text[i:end])
			}
		default:
			out.WriteByte(b)
		}
		i = end
	}
	return out.String()
}

// widenToEscapes goes through the string whose content starts at text[i], and
// returns the offset of its closing quote.
func (k marks) widenToEscapes(text string, i int) int {
	for text[i] != '"' {
		size := 1
		if strings.HasPrefix(text[i:], `\u`) {
			size = len(`\u0000`)
		} else if text[i] == '\\' {
			size = len(`\n`)
		}
		if slices.Contains(k[i:i+size], true) {
			for j := range size {
				k[i+j] = true
			}
		}
		i += size
	}
	return i
}
