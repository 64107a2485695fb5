package home

import "github.com/rouse/rouse/internal/plumbing/program"

// ShellPrefix is what a shell line with env needs before `starter` to reach this home. The default home needs nothing.
func (h Home) ShellPrefix(env program.Env) string {
	if byDefault, _ := Find(env.With("ROUSE_HOME", "")); byDefault == h {
		return ""
	}
	return "ROUSE_HOME=" + program.Quote(string(h)) + " "
}
