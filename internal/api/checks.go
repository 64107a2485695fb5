package api

import "github.com/rouse/rouse/task"

// Checks is the endpoint behind `starter checks` and the page of checks.
var Checks = Endpoint[ChecksRequest, []task.Task]{"/v1/checks", "List the last result of each check, with its verdict as of now, and leave them unread"}

// MaxChecks is how many checks are listed. They are those that ran most recently.
const MaxChecks = 100

// ChecksRequest picks the checks to list.
type ChecksRequest struct {
	// Dir picks those of the work tree that holds this directory. Default: those of every work tree.
	Dir string `json:"dir,omitempty"`
}
