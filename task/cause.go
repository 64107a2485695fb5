package task

// WithCause adds a failure's cause to a first line. The cause is the job's own
// text, so it comes after the verdict, and is kept out of Headline, which models read unfenced.
func (t Task) WithCause(line string) string {
	if t.Outcome == nil || t.Outcome.Cause == "" {
		return line
	}
	return line + " — " + t.Outcome.Cause
}
