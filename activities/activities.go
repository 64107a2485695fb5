// Package activities holds a task's steps as Temporal sees them: their names, what they are given, and what they answer.
package activities

import (
	"golang.org/x/sync/singleflight"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/parts"
)

// Prefix keeps the activities' names apart from the host's own.
const Prefix = "rouse."

// The activities' names. Workflows call them by these, never by function.
const (
	Load       = Prefix + "Load"
	Snapshot   = Prefix + "Snapshot"
	Overtake   = Prefix + "Overtake"
	AwaitTurn  = Prefix + "AwaitTurn"
	AskForSlot = Prefix + "AskForSlot"
	Place      = Prefix + "Place"
	Busy       = Prefix + "Busy"
	Withdraw   = Prefix + "Withdraw"
	Seal       = Prefix + "Seal"
	Call       = Prefix + "Call"
	Summarize  = Prefix + "Summarize"
	ReadLog    = Prefix + "ReadLog"
	Execute    = Prefix + "Execute"
	Stop       = Prefix + "Stop"
	Rehash     = Prefix + "Rehash"
	Classify   = Prefix + "Classify"
	Apply      = Prefix + "Apply"
	Wake       = Prefix + "Wake"
	Report     = Prefix + "Report"
	Channels   = Prefix + "Channels"
	Notify     = Prefix + "Notify"
	Record     = Prefix + "Record"

	ExecuteBriefly = Prefix + "ExecuteBriefly"
	NotifyBriefly  = Prefix + "NotifyBriefly"
)

// Steps is the struct to register: each exported method is an activity.
type Steps struct {
	host engine.Host
	// sending lets an attempt join the send of one that was given up on.
	sending singleflight.Group
}

// New returns the steps as this host fills them in.
func New(host parts.Host) *Steps { return &Steps{host: engine.New(host)} }
