package program

import (
	"slices"
	"strings"
)

// Shell returns the argv that runs a shell line: bash where there is one, else sh.
func (e Env) Shell(line string, options ...string) []string {
	shell := "/bin/sh"
	if bash, err := e.With("PATH", e.Get("PATH")+":"+defaultPath).LookPath("bash", "/"); err == nil {
		shell = bash
	}
	return slices.Concat([]string{shell}, options, []string{"-c", line})
}

// Quote makes text one word of a POSIX shell line.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
