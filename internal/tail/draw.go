package tail

// Draw returns what a terminal would show of raw output. It masks nothing, so
// its result is for matching and never for showing.
func Draw(raw string) string {
	s := parse(raw)
	if len(s.commands) == 0 {
		return string(s.text)
	}
	text, _ := s.play(0, nil)
	return text
}
