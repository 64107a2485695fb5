package api

import "github.com/rouse/rouse/task"

// The endpoints by which an agent gets a result with no wake.
var (
	Poll    = Endpoint[TaskRequest, task.Task]{"/v1/poll", "Return a task that its caller polls for, and hold its wake back until the next poll"}
	Follow  = Endpoint[DispatchRequest, Dispatched]{"/v1/follow", "Take the baseline of an agent's own job, or follow that job once it has started"}
	Verdict = Endpoint[TaskRequest, Text]{"/v1/verdict", "Wait for a followed job's verdict, and word it for its agent"}
)
