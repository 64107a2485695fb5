package envelope

import (
	"fmt"
	"strings"
)

// Push is a remote's branch and the commit that was pushed to it, as in "origin/main@4f2a…".
// It is the digest of a Pushed facet.
type Push string

// NewPush joins a branch, such as "origin/main", and a commit.
func NewPush(branch, commit string) Push { return Push(branch + "@" + commit) }

// Branch is the name of the remote-tracking branch, which starts with that of the remote.
func (p Push) Branch() string { return string(p[:max(0, strings.LastIndexByte(string(p), '@'))]) }

// Commit is the commit's whole ID. It is empty if only the remote knows it.
func (p Push) Commit() string { return string(p[strings.LastIndexByte(string(p), '@')+1:]) }

// Short names the commit in words.
func (p Push) Short() string {
	if p.Commit() == "" {
		return "another commit"
	}
	return fmt.Sprintf("commit %.7s", p.Commit())
}

// Words says what a check with one of the codes of pushes took in. branch stands for the branch's name.
func (p Push) Words(code CheckCode, branch string) string {
	if code == CommitCI {
		return fmt.Sprintf("the CI of %s, the newest push to %s", p.Short(), branch)
	}
	return fmt.Sprintf("the newest push to %s, %s, whose CI the job is taken to be about", branch, p.Short())
}
