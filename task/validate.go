package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on input, all far above real use.
const (
	maxPatternBytes = 4 << 10
	maxIDBytes      = 64
	maxNameBytes    = 256      // a session, key, kind, channel or target
	MaxTextBytes    = 16 << 10 // a title, reason, path, glob or shell line
	maxArgvBytes    = 1 << 20
	MaxListItems    = 64       // in each list of a contract
	MaxValueBytes   = 1 << 20  // a session value, or a probe's output
	MaxResultBytes  = 16 << 10 // a larger result stays in its file, or in the store
	maxMetaBytes    = 4 << 10
	// MaxExactResultBytes is the limit on a result that a store keeps.
	MaxExactResultBytes = 16 << 20
	// maxEncodedBytes is the limit on a whole task as JSON, which every step's input holds.
	maxEncodedBytes = 512 << 10
)

// Validate refuses a spec that is incomplete, contradictory or over a limit.
func (s Spec) Validate() error {
	err := errors.Join(s.ID.Validate(), s.validateJob(), s.Contract.Validate(), s.validateDelivery(), s.validateLabels(), s.validateApp())
	if err != nil {
		return Refuse(err)
	}
	return nil
}

func (s Spec) validateJob() error {
	switch {
	case s.Call != nil && (len(s.Argv) > 0 || s.Stall > 0 || s.Grace != nil || s.WakeOn != "" || s.TailFile != ""):
		return errors.New("a call has no argv, stall, grace, pattern to wake on or tail file: drop them, or drop the call")
	case s.Call == nil && (len(s.Argv) == 0 || strings.TrimSpace(s.Argv[0]) == ""):
		return errors.New("there is no command to run: give one after --")
	case s.On == "" && len(s.Env) > 0:
		return errors.New("--env is for a job on another machine, and one here gets every variable: add --on, or drop it")
	case len(s.After) > MaxListItems || slices.Contains(s.After, s.ID):
		return fmt.Errorf("--after takes up to %d other tasks", MaxListItems)
	case s.Call != nil:
		if err := s.Call.validate(); err != nil {
			return err
		}
	}
	if s.WakeOn != "" {
		if err := ValidatePattern("--wake-on", s.WakeOn); err != nil {
			return err
		}
	}
	size := 0
	for _, arg := range s.Argv {
		size += len(arg) + 1
		if strings.ContainsRune(arg, 0) {
			return errors.New("an argument holds a NUL byte, which no program can receive")
		}
	}
	if size > maxArgvBytes {
		return fmt.Errorf("the command is %d bytes, over the limit of %d: put it in a script", size, maxArgvBytes)
	}
	return errors.Join(checkSize("the title", s.Title), checkSize("--why", s.Why), checkSize("the directory", s.Dir), checkSize("--tail-file", s.TailFile),
		checkOptionalName("queue", s.On), checkList("env", s.Env, ValidateName))
}

func (s Spec) validateLabels() error {
	switch {
	case len(s.Meta) > maxMetaBytes || (s.Meta != nil && !json.Valid(s.Meta)):
		return fmt.Errorf("meta must be JSON of up to %d bytes: keep larger data yourself, under the task's ID", maxMetaBytes)
	case s.Replace && s.Contract.Key == "" && s.Contract.Kind == "":
		return errors.New("--replace cancels the older job with the same key: add --key, or drop it")
	}
	return checkOptionalName("owner", string(s.Owner))
}

// ValidateSize refuses a task that Temporal could not carry.
func (t Task) ValidateSize() error {
	encoded, err := json.Marshal(t)
	if err == nil && len(encoded) > maxEncodedBytes {
		err = fmt.Errorf("the task is %d bytes as JSON, over the limit of %d: put its long commands and conditions in scripts", len(encoded), maxEncodedBytes)
	}
	if err != nil {
		return Refuse(err)
	}
	return nil
}

func (s Spec) validateDelivery() error {
	d := s.Delivery
	switch {
	case d.Target != "" && d.Apply == "":
		return errors.New("--target names what --apply writes to: add --apply, or drop --target")
	case s.Session == "" && !s.AtApp() && len(s.Contract.Depends)+len(s.Contract.Requires) > 0:
		return errors.New("--depends and --requires read session keys: add --session, or set ROUSE_SESSION")
	case s.Session == "" && (d.Wake || d.Resume):
		return errors.New("there is no session to wake: add --session, or set ROUSE_SESSION")
	}
	return errors.Join(
		checkOptionalName("session", string(s.Session)),
		checkSize("--target", d.Target),
		checkSize("--apply", d.Apply),
		checkList("notify", d.Notify, ValidateName),
	)
}

// Validate refuses a contract that is contradictory or over a limit.
func (c Contract) Validate() error {
	if c.NoWorkspace && len(c.Watch) > 0 {
		return errors.New("watch narrows the workspace and no-workspace drops it: keep one")
	}
	for _, key := range c.Depends {
		if slices.Contains(c.Requires, key) {
			return fmt.Errorf("key %q is in both depends and requires: keep one", key)
		}
	}
	return errors.Join(
		checkOptionalName("kind", c.Kind),
		checkOptionalName("key", c.Key),
		checkSize("push", string(c.Push)),
		checkList("watch", c.Watch, checkText),
		checkList("output", c.Output, checkText),
		checkList("ignore", c.Ignore, checkText),
		checkList("writes", c.Writes, checkText),
		checkList("may_write", c.MayWrite, checkText),
		checkList("depends", c.Depends, ValidateName),
		checkList("requires", c.Requires, ValidateName),
		checkList("probe", c.Probes, checkText),
		checkList("only-if", c.OnlyIf, checkText),
	)
}

// ValidatePattern refuses a pattern for lines of output that is no regular expression, or could never match.
func ValidatePattern(what, pattern string) error {
	switch {
	case pattern == "":
		return fmt.Errorf("%s is empty: give it a regular expression, or drop it", what)
	case len(pattern) > maxPatternBytes:
		return fmt.Errorf("%s is %d bytes, over the limit of %d: shorten it", what, len(pattern), maxPatternBytes)
	case strings.ContainsAny(pattern, "\n\r"):
		return fmt.Errorf("%s holds a line break, and is matched against one line at a time: join alternatives with |", what)
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return fmt.Errorf("%s: %w. It takes RE2 syntax, which has no lookaround; put a backslash before a bracket or the like that stands for itself", what, err)
	}
	return nil
}

// FitsInResult reports whether a job's result is small text, which travels with its task.
func FitsInResult(result string) bool {
	return len(result) <= MaxResultBytes && utf8.ValidString(result) && !strings.ContainsRune(result, 0)
}

// ValidateName refuses a session, key, kind or channel name that is empty, too
// long, or not one line of text.
func ValidateName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%s %.60q is not a usable name: give one line of 1 to %d bytes", what, name, maxNameBytes)
	}
	return nil
}

func checkOptionalName(what, name string) error {
	if name == "" {
		return nil
	}
	return ValidateName(what, name)
}

func checkSize(what, text string) error {
	if len(text) > MaxTextBytes {
		return fmt.Errorf("%s is %d bytes, over the limit of %d: shorten it", what, len(text), MaxTextBytes)
	}
	return nil
}

func checkText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty: give it a value, or drop it", what)
	}
	return checkSize(what, text)
}

func checkList(what string, items []string, check func(what, item string) error) error {
	if len(items) > MaxListItems {
		return fmt.Errorf("%s has %d entries, over the limit of %d: combine some", what, len(items), MaxListItems)
	}
	for _, item := range items {
		if err := check(what, item); err != nil {
			return err
		}
	}
	return nil
}
