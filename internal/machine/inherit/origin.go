package inherit

// Origin describes a process as the parent of a job.
type Origin struct {
	Settings Settings `json:"settings"`
	// Context stands for what no process can take on later: its groups, the files
	// and the network that it sees, and the like. It is only ever compared.
	Context string `json:"context,omitempty"`
	// PIDNamespace and NoNewPrivileges tell a process in a sandbox from one outside.
	PIDNamespace    string `json:"pid_namespace,omitempty"`
	NoNewPrivileges bool   `json:"no_new_privileges,omitempty"`
}

// Self describes this process.
func Self() Origin {
	o := Origin{Settings: Current()}
	o.readContext()
	return o
}

// MustStartOwnJob reports whether the worker cannot give a job what this caller
// would, so that the caller has to be its parent. A caller in a sandbox never is,
// since the sandbox may end with the command and take the job with it.
func (o Origin) MustStartOwnJob(worker Origin) bool {
	if o.PIDNamespace != worker.PIDNamespace || (o.NoNewPrivileges && !worker.NoNewPrivileges) {
		return false
	}
	return o.Context != worker.Context || o.NoNewPrivileges != worker.NoNewPrivileges || !worker.Settings.canBecome(o.Settings)
}
