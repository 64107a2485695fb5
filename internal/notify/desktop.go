package notify

import "github.com/rouse/rouse/internal/plumbing/program"

const (
	// popUpBytes is about as much as a pop-up shows.
	popUpBytes = 600
	// desktopDigestBytes is more, since one long pop-up is better than ten.
	desktopDigestBytes = 16 << 10
)

// Desktop is the notification centre of the caller's desktop. The text goes
// over a pipe or a socket, never in arguments, which other users can list.
type Desktop struct{ Env program.Env }

// Check implements Screen.
func (Desktop) Check() error { return nil }

// Fits implements Screen.
func (Desktop) Fits(m Message) bool {
	return len(m.Body) <= popUpBytes || (m.Digest && len(m.Body) <= desktopDigestBytes)
}
