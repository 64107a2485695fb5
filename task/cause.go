package task

// WithCause adds a failure's cause to a first line, or the line that a running job
// has matched. That is the job's own text, so it comes after the verdict, and is
// kept out of Headline, which models read unfenced.
func (t Task) WithCause(line string) string {
	var cause string
	if t.Outcome != nil {
		cause = t.Outcome.Cause
	} else if stall, _ := t.Event(NoticeStalled); t.stalledLast() {
		cause = stall.Cause
	} else {
		cause = t.matchedLine()
	}
	if cause == "" {
		return line
	}
	return line + " — " + cause
}
