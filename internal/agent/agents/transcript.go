package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"slices"

	"github.com/rouse/rouse/task"
)

// transcriptPart is how much of a transcript's start or end is read.
const transcriptPart = 1 << 20

// transcriptLine has the few fields that we read of Claude Code's and Codex's transcripts.
type transcriptLine struct {
	ForkedFrom struct{ SessionID task.SessionID }
	Payload    struct {
		Type       string
		ForkedFrom task.SessionID `json:"forked_from_id"`
		Error      *struct{}
	}
}

// readTranscript returns the whole lines at a transcript's start or end. The
// formats are undocumented, so whatever cannot be read is left out.
func readTranscript(path string, end bool) []transcriptLine {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	if end {
		// This fails for a shorter file, which is then read whole.
		_, _ = file.Seek(-transcriptPart, io.SeekEnd)
	}
	data, _ := io.ReadAll(io.LimitReader(file, transcriptPart))
	var lines []transcriptLine
	for text := range bytes.Lines(data) {
		var line transcriptLine
		if json.Unmarshal(text, &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// BranchedFrom names the session that a new one was copied from. No event does, but its transcript may.
func (e Event) BranchedFrom() task.SessionID {
	if e.Kind != Start || e.Source != "fork" {
		return ""
	}
	for _, line := range readTranscript(e.Transcript, false) {
		if parent := cmp.Or(line.ForkedFrom.SessionID, line.Payload.ForkedFrom); parent != "" {
			return parent
		}
	}
	return ""
}

// TellsOfFailedTurns reports whether the agent is known to tell of every turn's end, so that a wake can wait for that.
func (n Name) TellsOfFailedTurns() bool { return n == Claude || n == Codex }

// CodexTurnFailed reports whether the last turn in a transcript has died. Codex has no hook for that.
func CodexTurnFailed(transcript string) bool {
	for _, line := range slices.Backward(readTranscript(transcript, true)) {
		switch line.Payload.Type {
		case "task_complete":
			return line.Payload.Error != nil
		case "task_started":
			return false
		}
	}
	return false
}
