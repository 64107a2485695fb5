package terminal

import "unicode/utf8"

const (
	// secretBit is set on each character of a secret, so that what is left of a
	// partly overwritten one is still known.
	secretBit rune = 1 << 30
	// Moves past the size of any real terminal are not followed.
	screenRows    = 200
	screenColumns = 500
)

// A screen is a terminal of endless width that keeps its scrollback.
type screen struct {
	rows      [][]rune
	at, saved position
	top       int  // the first row of the current page
	paged     bool // whether the job has cleared the screen or gone home
	blanks    int  // how many more cells may be blanked, which bounds time and memory
}

type position struct{ row, col int }

// Play returns what the script leaves on a screen from Text[from] on. Given which
// bytes of Text are secret, it also returns which bytes of the result are.
func (s *Script) Play(from int, secret []bool) (string, []bool) {
	t := screen{rows: make([][]rune, 1), blanks: 4096 + 4*len(s.Text)}
	printTo := func(to int) {
		for from < to {
			r, size := utf8.DecodeRune(s.Text[from:])
			if r != '\n' && secret != nil && secret[from] {
				r |= secretBit
			}
			t.print(r)
			from += size
		}
	}
	for _, c := range s.commands {
		if c.at < from {
			continue
		}
		printTo(c.at)
		t.do(c)
		if c.moves() {
			from++
		}
	}
	printTo(len(s.Text))
	return t.content()
}

func (t *screen) print(r rune) {
	if r == '\n' {
		t.moveTo(t.at.row+1, 0)
		return
	}
	row := t.rows[t.at.row]
	for len(row) < min(t.at.col, screenColumns) && t.blanks > 0 {
		row = append(row, ' ')
		t.blanks--
	}
	if t.at.col < len(row) {
		row[t.at.col] = r
		t.at.col++
	} else {
		row = append(row, r)
		t.at.col = len(row)
	}
	t.rows[t.at.row] = row
}

// moveTo goes at most one row past the last.
func (t *screen) moveTo(row, col int) {
	t.at = position{min(max(row, t.top), len(t.rows)), min(max(col, 0), 1<<24)}
	if t.at.row == len(t.rows) {
		t.rows = append(t.rows, nil)
	}
}

func (t *screen) do(c command) {
	row, col, n := t.at.row, t.at.col, max(c.n, 1)
	if c.code == 'E' || c.code == 'F' {
		col = 0
	}
	switch c.code {
	case 'A', 'F':
		if n <= screenRows {
			t.moveTo(row-n, col)
		}
	case 'B', 'E':
		t.moveTo(row+n, col)
	case 'C':
		t.moveTo(row, col+n)
	case 'D':
		t.moveTo(row, col-n)
	case 'G':
		t.moveTo(row, n-1)
	case 'H', 'f':
		// The height is unknown, so a row number means something only on a short page.
		if !t.paged || n == 1 && c.m <= 1 || len(t.rows)-t.top > MaxLines {
			t.newPage()
		}
		t.moveTo(t.top+n-1, c.m-1)
	case 'J':
		if c.n == 0 {
			t.eraseInRow(0)
			t.rows = t.rows[:row+1]
		} else {
			t.newPage()
		}
	case 'K':
		t.eraseInRow(c.n)
	case 's':
		t.saved = t.at
	case 'u':
		if len(t.rows)-t.saved.row <= screenRows {
			t.moveTo(t.saved.row, t.saved.col)
		}
	}
}

// newPage clears the screen by scrolling, since what was on it may be the result.
func (t *screen) newPage() {
	t.paged, t.top = true, len(t.rows)
	if len(t.rows[t.top-1]) == 0 {
		t.top--
	}
	t.moveTo(t.top, 0)
}

func (t *screen) eraseInRow(mode int) {
	row, col := t.rows[t.at.row], t.at.col
	switch {
	case mode == 0:
		row = row[:min(col, len(row))]
	case mode == 2 || col >= len(row):
		row = row[:0]
	case col < t.blanks:
		t.blanks -= col
		for i := range col + 1 {
			row[i] = ' '
		}
	}
	t.rows[t.at.row] = row
}

func (t *screen) content() (string, []bool) {
	var text []byte
	var secret []bool
	for i, row := range t.rows {
		if i > 0 {
			text, secret = append(text, '\n'), append(secret, false)
		}
		for _, cell := range row {
			text = utf8.AppendRune(text, cell&^secretBit)
			for len(secret) < len(text) {
				secret = append(secret, cell&secretBit != 0)
			}
		}
	}
	return string(text), secret
}
