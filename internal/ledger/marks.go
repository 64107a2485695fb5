package ledger

import (
	"github.com/rouse/rouse/task"
)

// PutInInbox makes a task unread, unless this notice has already been seen.
func (l *Ledger) PutInInbox(t task.Task) error {
	return l.exec(l.relaxed, "UPDATE tasks SET noticed = ?1 WHERE id = ?2 AND noticed < ?1", len(t.Notices), t.ID)
}

// MarkRead notes that someone has seen the task as it stands in t.
func (l *Ledger) MarkRead(t task.Task) error {
	return l.exec(l.relaxed, "UPDATE tasks SET read = ?1 WHERE id = ?2 AND read < ?1", t.NewsCount(), t.ID)
}

// MarkAllRead empties the inbox of all but the results that wait for a decision.
func (l *Ledger) MarkAllRead() error {
	return l.exec(l.relaxed, "UPDATE tasks SET read = max(read, noticed) WHERE noticed > read OR waiting")
}

// InboxCount returns the number of tasks in the inbox.
func (l *Ledger) InboxCount() (int, error) {
	return first(column[int](l, "SELECT coalesce(sum(n), 0) FROM tallies WHERE unread OR waiting"))
}

// MarkSessionHas notes that the session that asked has the result.
func (l *Ledger) MarkSessionHas(id task.ID) error {
	return l.exec(l.durable, "UPDATE tasks SET session_has = 1 WHERE id = ? AND NOT session_has", id)
}

// SessionHas reports whether the session that asked has the result.
func (l *Ledger) SessionHas(id task.ID) (bool, error) {
	return first(column[bool](l, "SELECT session_has FROM tasks WHERE id = ?", id))
}

// Unseen lists a session's tasks, running or ended, whose results it does not have.
func (l *Ledger) Unseen(session task.SessionID) ([]task.Task, error) {
	return collect(l, scanTask, "SELECT body FROM tasks JOIN bodies USING (seq) WHERE session != '' AND NOT session_has AND session = ? ORDER BY seq", session)
}

// Receipt names one notice on one channel.
type Receipt struct {
	Task            task.ID
	Notice, Channel string
}

// HasReceipt reports whether a notice has been delivered.
func (l *Ledger) HasReceipt(r Receipt) (bool, error) {
	return first(column[bool](l, "SELECT 1 FROM receipts WHERE task = ? AND notice = ? AND channel = ?", r.Task, r.Notice, r.Channel))
}

// AddReceipt notes a delivery, so that a repeated step does not repeat the notice.
func (l *Ledger) AddReceipt(r Receipt) error {
	return l.exec(l.relaxed, "INSERT OR IGNORE INTO receipts VALUES (?, ?, ?)", r.Task, r.Notice, r.Channel)
}
