package api

import "github.com/rouse/rouse/task"

// Public takes the engine's bookkeeping out of the tasks in a reply.
func Public[Reply any](reply Reply) Reply {
	switch r := any(&reply).(type) {
	case *task.Task:
		*r = r.Public()
	case *Dispatched:
		r.Task = r.Public()
	case *Steered:
		r.Task = r.Public()
	case *[]task.Task:
		for i, t := range *r {
			(*r)[i] = t.Public()
		}
	}
	return reply
}
