package task

// Spec is what was asked: the job, the state it depends on, and who gets the result.
type Spec struct {
	ID    ID     `json:"id"`
	Title string `json:"title"`
	// Why is the question that the job answers.
	Why  string   `json:"why,omitempty"`
	Argv []string `json:"argv,omitempty"`
	// Shell runs Argv, joined by spaces, as a shell line with pipefail.
	Shell   bool      `json:"shell,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Session SessionID `json:"session,omitempty"`
	Timeout Duration  `json:"timeout,omitempty"`
	// TailFile is a log that the job writes by itself; the tail is read from it.
	TailFile string   `json:"tail_file,omitempty"`
	Contract Contract `json:"contract,omitzero"`
	Delivery Delivery `json:"delivery,omitzero"`
}

// Delivery says what happens to a result besides the notice.
type Delivery struct {
	// Notify picks channels by name. Empty means all.
	Notify []string `json:"notify,omitempty"`
	// Report has a fresh agent put the result in plain words.
	Report bool `json:"report,omitempty"`
	// Wake tells the session that asked.
	Wake bool `json:"wake,omitempty"`
	// Resume lets a session known to be closed be continued headless.
	Resume bool `json:"resume,omitempty"`
	// Apply says how the result is applied, in the applier's terms. For the
	// worker it is a shell line or an HTTP address.
	Apply string `json:"apply,omitempty"`
	// Target names what Apply writes to. See Task.Targets for the default.
	Target string `json:"target,omitempty"`
}
