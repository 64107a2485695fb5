package api

import "github.com/rouse/rouse/task"

// The endpoints for a product's back end.
var (
	Run       = Endpoint[RunRequest, Dispatched]{"/v1/run", "Start a task, if fleet.allow and fleet.addresses let it run"}
	Result    = Endpoint[TaskRequest, ResultReply]{"/v1/result", "Return what a job gave, whole and not masked"}
	Count     = Endpoint[task.Filter, Counted]{"/v1/count", "Count tasks, such as those in one owner's inbox"}
	Report    = Endpoint[ReportRequest, None]{"/v1/report", "Report on an attempt at a job in the app; 409 says that it is no longer wanted"}
	Events    = Endpoint[OwnerRequest, Stream]{"/v1/events", "Stream a server-sent event at once, and after each change to an owner's tasks; GET with ?owner= works too"}
	Forget    = Endpoint[ForgetRequest, Counted]{"/v1/forget", "Cancel an owner's tasks, and erase all that is kept of them"}
	ReadOwned = Endpoint[OwnerRequest, None]{"/v1/read-owned", "Mark one owner's results as read"}
)

// OnNetwork lists the paths that ROUSE_LISTEN serves to a caller with a token, and OnNetworkOnly those that the socket does not serve.
var (
	OnNetworkOnly = []string{Run.Path, Result.Path, Report.Path, OwnersInbox.Path, Events.Path, Forget.Path}
	OnNetwork     = append([]string{Get.Path, List.Path, Count.Path, Cancel.Path, Accept.Path, Dismiss.Path, ReadOwned.Path, Session.Path}, OnNetworkOnly...)
)

// PrefixHeader marks starter's calls over the network. As on the socket, they may name a task
// by the start of its ID, and see all owners unless they name one. Any value will do.
const PrefixHeader = "Rouse-Prefixes"

// A list over the network has DefaultPage tasks unless its limit says otherwise, and never over MaxPage.
const (
	DefaultPage = 100
	MaxPage     = 1000
)

// RunRequest asks for a task. A repeat with the same ID and spec starts nothing new.
type RunRequest struct {
	Spec task.Spec `json:"spec"`
}

// ResultReply is a job's result.
type ResultReply struct {
	Result string `json:"result"`
}

// Counted is how many tasks pass a filter.
type Counted struct {
	Count int `json:"count"`
}

// OwnerRequest names one user of a product.
type OwnerRequest struct {
	Owner task.Owner `json:"owner"`
}

// ReportRequest is a report from outside the request that started the job.
type ReportRequest struct {
	ID        task.ID `json:"id"`
	AttemptID string  `json:"attempt_id"`
	JobReport
}

// ForgetRequest names the owner to erase.
type ForgetRequest struct {
	Owner task.Owner `json:"owner"`
	// Sessions are erased too, beside those of the owner's tasks. Name any that has keys and has had no task.
	Sessions []task.SessionID `json:"sessions,omitempty"`
}
