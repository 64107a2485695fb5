package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// EventKind says what happened in a session.
type EventKind string

// The kinds of event.
const (
	Start      EventKind = "start"
	Prompt     EventKind = "prompt"
	BeforeTool EventKind = "before_tool"
	AfterTool  EventKind = "after_tool"
	// AfterBatch follows all the tool calls of one response of the model.
	AfterBatch EventKind = "after_batch"
	TurnEnd    EventKind = "turn_end"
	// TurnFailed is a turn that died on an error of the model's API.
	TurnFailed EventKind = "turn_failed"
	End        EventKind = "end"
	Other      EventKind = "other"
)

// Event is one call of `starter hook`, by any agent.
type Event struct {
	Agent   Name
	Kind    EventKind
	Session task.SessionID
	Dir     string
	// Source says how a session started: startup, resume, fork, clear or compact.
	Source string
	// Reason says why it ended.
	Reason string
	// Failure is the agent's one word for why a turn died, such as rate_limit.
	Failure string
	// Transcript is the file in which the agent keeps the conversation.
	Transcript string
	// Prompt is the text of a prompt. Our own wakes come as prompts too.
	Prompt string
	// Automatic is set for a prompt from the agent's own machinery.
	Automatic bool
	// Mode is the permission mode. Not every event has it.
	Mode string
	// Subagent is set if the event comes from a subagent. Session is then its parent's.
	Subagent string
	// Tool is the call that a BeforeTool or AfterTool event is about.
	Tool ToolCall

	name string
	// foreign is set if the event has a field that only other agents than Claude Code send.
	foreign bool
}

// ToolCall is one call of an agent's tool. Its input and response have a shape for each tool.
type ToolCall struct {
	Name  string          `json:"tool_name"`
	ID    string          `json:"tool_use_id"`
	Input json.RawMessage `json:"tool_input"`
	// Response is empty before the call, and after one that failed.
	Response json.RawMessage `json:"tool_response"`
}

// ParseEvent reads a hook's stdin. Our plugins send the shape that Claude Code does.
func ParseEvent(agent Name, input []byte) (Event, error) {
	var in struct {
		Event                       string         `json:"hook_event_name"`
		Session                     task.SessionID `json:"session_id"`
		Cwd, Source, Reason, Prompt string
		Automatic                   bool
		Mode                        string `json:"permission_mode"`
		Subagent                    string `json:"agent_id"`
		Transcript                  string `json:"transcript_path"`
		Error, Timestamp            json.RawMessage
		CursorVersion               string `json:"cursor_version"`
		ToolCall
	}
	if err := json.Unmarshal(input, &in); err != nil {
		return Event{}, fmt.Errorf("the hook's input is not an event in JSON: %w", err)
	}
	if in.Session == "" {
		return Event{}, errors.New("the hook's input has no session_id")
	}
	e := Event{
		Agent: agent, Kind: kindOf(in.Event), Session: in.Session, Dir: in.Cwd, Source: in.Source, Reason: in.Reason,
		Prompt: in.Prompt, Automatic: in.Automatic || isAutomatic(in.Prompt), Mode: in.Mode, Subagent: in.Subagent, Tool: in.ToolCall, Transcript: in.Transcript, name: in.Event,
		foreign: in.Timestamp != nil || in.CursorVersion != "",
	}
	if e.Kind == TurnFailed {
		// Anything but a plain word is a server's own text, which a notice must not repeat unmasked.
		const longest = 40
		e.Failure = strings.Trim(string(in.Error), `"`)
		if e.Failure == "" || len(e.Failure) > longest || strings.Trim(e.Failure, "abcdefghijklmnopqrstuvwxyz_") != "" {
			e.Failure = "unknown"
		}
	}
	return e, nil
}

func kindOf(name string) EventKind {
	switch name {
	case "SessionStart":
		return Start
	case "UserPromptSubmit", "BeforeAgent":
		return Prompt
	case "PreToolUse", "BeforeTool":
		return BeforeTool
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return AfterTool
	case "PostToolBatch":
		return AfterBatch
	case "Stop", "AfterAgent":
		return TurnEnd
	case "StopFailure":
		return TurnFailed
	case "SessionEnd":
		return End
	}
	return Other
}

func isAutomatic(prompt string) bool {
	for _, opening := range []string{
		"<task-notification>", "<cross-session-message", "<teammate-message", "<subagent_notification>", "<system_notification>",
		"User steering update:\n<user_input>\n<output>",
	} {
		if strings.HasPrefix(strings.TrimSpace(prompt), opening) {
			return true
		}
	}
	return false
}

// IsBorrowed reports whether another agent has run Claude Code's hooks, as Cursor and Copilot do.
// Its model would not see the reply, and its session cannot be woken as Claude Code's.
func (e Event) IsBorrowed(env program.Env) bool {
	caller, _ := claude{}.detect(env)
	return e.Agent == Claude && e.foreign && caller.Session != e.Session
}

// Clears reports whether the conversation is thrown away. One that is only left for another may be opened again.
func (e Event) Clears() bool {
	return (e.Kind == End && e.Reason == "clear") || (e.Kind == Start && e.Source == "clear")
}

// Reopened reports whether an earlier session is being opened again.
func (e Event) Reopened() bool { return e.Kind == Start && e.Source == "resume" }

// CallingSession is the session that a command of this event's agent passes for.
// In Codex a subagent has a thread of its own.
func (e Event) CallingSession() task.SessionID {
	if e.Agent == Codex && e.Subagent != "" {
		return task.SessionID(e.Subagent)
	}
	return e.Session
}

// Allow is the reply that lets the agent make a tool call without asking. The user's own rules still come first.
func (e Event) Allow(why string) []byte {
	return reply(output{Name: e.name, Decision: "allow", Why: why})
}

// output is the part of a hook's reply that belongs to its event.
type output struct {
	Name      string         `json:"hookEventName"`
	Context   string         `json:"additionalContext,omitempty"`
	ToolInput map[string]any `json:"tool_input,omitempty"`
	Decision  string         `json:"permissionDecision,omitempty"`
	Why       string         `json:"permissionDecisionReason,omitempty"`
}

// Caller is the event's session as it can be reached now, given the hook's environment.
func (e Event) Caller(env program.Env) Caller {
	c := Caller{Agent: e.Agent}
	if a := e.Agent.agent(); a != nil {
		c, _ = a.detect(env)
	}
	c.Session, c.Mode = e.Session, e.Mode
	return c
}

// Reply is what the hook prints, which may be nothing; call it for every event.
// Context reaches the model from Start, Prompt and AfterTool events only.
func (e Event) Reply(context string) []byte {
	out := output{Name: e.name}
	var shell map[string]any
	if e.Kind == BeforeTool && e.Tool.Name == "run_shell_command" {
		// Arguments of another shape are left alone.
		_ = json.Unmarshal(e.Tool.Input, &shell)
	}
	switch command, _ := shell["command"].(string); {
	case context != "" && (e.Kind == Start || e.Kind == Prompt || e.Kind == AfterTool):
		if out.Context = context; e.Agent == Copilot {
			// It takes context only at the top of the reply.
			return jsonLine(out)
		}
	// Other commands stay as they are, so that the user's rules still match them.
	case strings.Contains(command, "starter"):
		// The reply replaces the arguments, so it repeats the others.
		out.ToolInput = shell
		out.ToolInput["command"] = "export " + geminiSession + "=" + program.Quote(string(e.Session)) + "; " + command
	default:
		return nil
	}
	return reply(out)
}

func reply(out output) []byte { return jsonLine(map[string]output{"hookSpecificOutput": out}) }

func jsonLine(value any) []byte {
	text, _ := json.Marshal(value) // What came from JSON always encodes.
	return append(text, '\n')
}
