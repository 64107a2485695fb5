package terminal

// Draw returns what a terminal would show of raw output. It masks nothing, so
// its result is for matching and never for showing.
func Draw(raw string) string {
	s := Parse(raw)
	if s.IsPlain() {
		return string(s.Text)
	}
	text, _ := s.Play(0, nil)
	return text
}
