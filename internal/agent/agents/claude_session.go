package agents

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// claudeRecord is what a running Claude Code says of itself, in sessions/PID.json.
type claudeRecord struct {
	PID     int            `json:"pid"`
	Session task.SessionID `json:"sessionId"`
	Socket  string         `json:"messagingSocketPath"`
	Status  string         `json:"status"`
}

// claudeRecords also reports whether every record could be read. One that is
// being rewritten may be the session's own.
func claudeRecords(env program.Env) (records []claudeRecord, complete bool) {
	dir := filepath.Join(Claude.ConfigDir(env), "sessions")
	if !filepath.IsAbs(dir) {
		return nil, true
	}
	entries, _ := os.ReadDir(dir)
	complete = true
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".json" {
			continue
		}
		var record claudeRecord
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil && json.Unmarshal(data, &record) == nil {
			records = append(records, record)
		} else if pid := parsePID(name[:len(name)-len(".json")]); pid != 0 && !ended(pid) {
			complete = false
		}
	}
	return records, complete
}

func ended(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// gone reports whether the process has surely ended. Its socket is the better
// evidence, since process IDs are reused.
func (r claudeRecord) gone(ctx context.Context) bool {
	if r.Socket == "" {
		return r.PID != 0 && ended(r.PID)
	}
	return abandoned(ctx, r.Socket)
}

// locateClaude finds where the session is now: the user may have resumed it in another window.
func locateClaude(ctx context.Context, c Caller, env program.Env) (Caller, Status) {
	records, complete := claudeRecords(env)
	own := claudeRecord{PID: c.PID, Socket: c.Socket}
	var elsewhere *claudeRecord
	for _, record := range records {
		if record.PID == c.PID || c.Socket != "" && record.Socket == c.Socket {
			own = record
		} else if record.Session == c.Session && !record.gone(ctx) {
			elsewhere = &record
		}
	}
	switch running := !own.gone(ctx); {
	case running && own.Session == c.Session:
		return c, own.activity()
	case elsewhere != nil:
		return Caller{Agent: Claude, Session: c.Session, PID: elsewhere.PID, Socket: elsewhere.Socket}, elsewhere.activity()
	case running && own.Session != "":
		return c, Replaced
	case !running && complete:
		return c, Closed
	}
	return c, Unknown
}

// activity takes any other word for idle: "shell", for one, only says that a background command runs.
func (r claudeRecord) activity() Status {
	switch r.Status {
	case "":
		// The window is still opening, and does not yet know its permission mode. A post
		// from its own hook would be taken for another process's, and held in bypass mode.
		return Unknown
	case "busy", "waiting":
		return Busy
	}
	return Open
}
