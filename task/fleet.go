package task

// RunsHere reports whether the job is a command for the machine that took the task in.
func (s Spec) RunsHere() bool { return s.On == "" && s.Call == nil }

// RunsOnFleet reports whether the job is a command for another machine, which then has its log.
func (s Spec) RunsOnFleet() bool { return s.On != "" && s.Call == nil }
