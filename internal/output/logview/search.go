package logview

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/output/terminal"
)

const (
	searchBytes = 256 << 10
	// overlap lets a search find words that a cut in a very long line would part.
	overlap = 1 << 10
	// A hit shows this much of a long row, before the first word and in all.
	hitLead, hitBytes = 80, 300
)

// Words are what a search looks for. A row must hold them all, in any order and letter case.
type Words []string

// WordsOf splits what a person has typed.
func WordsOf(query string) Words { return strings.Fields(strings.ToLower(query)) }

// AreIn reports whether there are words, and the text holds them all.
func (w Words) AreIn(text string) bool {
	text = strings.ToLower(text)
	return len(w) > 0 && !slices.ContainsFunc(w, func(word string) bool { return !strings.Contains(text, word) })
}

// Search returns the first rows, from an offset on, that hold the words once they are masked. So it confirms no guess at a secret.
func (l Log) Search(ctx context.Context, words Words, from int64, limit int) (hits []api.LogHit, _ error) {
	var end int64
	for start := l.cut(from); start < l.Size && len(hits) < limit && ctx.Err() == nil; start = end {
		end = l.cut(start + searchBytes)
		raw, err := l.read(start, end)
		if err == nil && end < l.Size && !bytes.HasSuffix(raw, []byte("\n")) {
			raw, err = l.read(start, l.cut(end+overlap))
		}
		if err != nil {
			return nil, err
		}
		// Masking costs far more than drawing, so it is left to the few pieces that have the words.
		if !words.AreIn(terminal.Draw(l.Masker.Decode(string(raw)))) {
			continue
		}
		for _, row := range rowsOf(l.Masker.Clean(string(raw)), string(raw), start) {
			if text := row.Text(); row.At < end && words.AreIn(text) {
				hits = append(hits, hitIn(row.At, text, words[0]))
			}
		}
	}
	return hits[:min(len(hits), limit)], ctx.Err()
}

func hitIn(at int64, row, word string) api.LogHit {
	skip := min(strings.Index(strings.ToLower(row), word), len(row)) - hitLead
	if len(row) <= hitBytes || skip <= 0 {
		return api.LogHit{At: at, Text: terminal.Start(row, hitBytes)}
	}
	if len(row) > partBytes/2 {
		// The part around the row's start would not reach the word.
		at += int64(skip)
	}
	return api.LogHit{At: at, Text: "…" + terminal.Start(strings.ToValidUTF8(row[skip:], ""), hitBytes)}
}
