package secret

import (
	"strings"

	"github.com/rouse/rouse/internal/plumbing/scan"
)

// An index finds many strings in one pass over a text.
type index struct {
	// forms holds whole strings by their first minSecret bytes.
	forms  map[string][]form
	pieces map[string]piece
	// starts has a bit for the first four bytes of each of those, which saves most look-ups.
	starts  [1 << 10]uint64
	secrets map[string]bool
	longest int
}

// A form is one way in which a secret gets written.
type form struct {
	text, secret string
	// word is set for a plain word, which is no secret inside a longer word, a name or a path.
	word bool
}

// A piece is a random-looking part of a form. It gives away a secret that the
// job, or a cap on the log, has cut short or wrapped.
type piece struct {
	form
	at int
}

func newIndex() *index {
	return &index{forms: map[string][]form{}, pieces: map[string]piece{}, secrets: map[string]bool{}}
}

func startBit(text string) (word int, bit uint64) {
	_ = text[3]
	hash := (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 16
	return int(hash / 64), 1 << (hash % 64)
}

func (x *index) addForm(f form) {
	x.forms[f.text[:minSecret]] = append(x.forms[f.text[:minSecret]], f)
	x.longest = max(x.longest, len(f.text))
	word, bit := startBit(f.text)
	x.starts[word] |= bit
}

func (x *index) addPieces(f form) {
	// A match spreads both ways, so a long value needs fewer pieces.
	step, generated := 1, isSurelyGenerated(f.text)
	if len(f.text) > 4<<10 {
		step = pieceLen
	}
	for at := 0; at+pieceLen <= len(f.text); at += step {
		if part := f.text[at : at+pieceLen]; isDistinctive(part, generated) {
			x.pieces[part] = piece{f, at}
			word, bit := startBit(part)
			x.starts[word] |= bit
		}
	}
}

// isDistinctive reports whether a part of a secret is unlikely to occur in other text.
func isDistinctive(part string, ofGenerated bool) bool {
	if every(part, isAlnum) && hasMixedCharacters(part) && ofGenerated && strings.Count(part, "0") < pieceLen/2 {
		return true
	}
	return some(part, scan.IsLetter) && costPerChar(part) >= maxHandWrittenCost && (ofGenerated || every(part, isToken))
}

// search calls found for each form, and each run of a form around one of its pieces.
func (x *index) search(text string, found func(from, to int, secret string)) {
	if x == nil || len(x.secrets) == 0 {
		return
	}
	pieceEnd := 0
	for i := 0; i+minSecret <= len(text); i++ {
		if word, bit := startBit(text[i:]); x.starts[word]&bit == 0 {
			continue
		}
		next := i
		for _, f := range x.forms[text[i:i+minSecret]] {
			end := i + len(f.text)
			if strings.HasPrefix(text[i:], f.text) && (!f.word || standsAlone(text, i, end)) {
				found(i, end, f.secret)
				if len(f.text) > 256 {
					// A long run of one character would match again at each byte.
					next = max(next, end-pieceLen)
				}
			}
		}
		if i+pieceLen <= len(text) && i+pieceLen > pieceEnd {
			if p, ok := x.pieces[text[i:i+pieceLen]]; ok {
				before, after := 0, pieceLen
				for before < min(i, p.at) && text[i-before-1] == p.text[p.at-before-1] {
					before++
				}
				for after < min(len(text)-i, len(p.text)-p.at) && text[i+after] == p.text[p.at+after] {
					after++
				}
				pieceEnd = i + after
				found(i-before, pieceEnd, p.secret)
			}
		}
		i = next
	}
}

// standsAlone reports whether text[from:to] is no part of a longer word, a name or a path.
func standsAlone(text string, from, to int) bool {
	before, after := text[:from], text[to:]
	if strings.HasPrefix(after, "@") {
		// This is a login, as in user/password@host.
		return true
	}
	afterShortFlag := from >= 2 && text[from-2] == '-'
	joinedBefore := from > 0 && isLower(text[from-1]) && !afterEscape(text, from) && !afterShortFlag ||
		scan.HasAnySuffix(before, "/", "_") || from >= 2 && scan.HasAnySuffix(before, ".", "-") && isAlnum(text[from-2])
	joinedAfter := after != "" && isLower(after[0]) ||
		scan.HasAnyPrefix(after, "/", "_") || len(after) >= 2 && scan.HasAnyPrefix(after, ".", "-") && isAlnum(after[1])
	return !joinedBefore && !joinedAfter
}
