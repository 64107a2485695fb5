package agents

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, agent Name, fields string) Event {
	t.Helper()
	e, err := ParseEvent(agent, []byte(`{"session_id":"s","cwd":"/d",`+fields+`}`))
	require.NoError(t, err)
	return e
}

func TestParseEvent(t *testing.T) {
	prompt := parse(t, Claude, `"hook_event_name":"UserPromptSubmit","prompt":"hi","permission_mode":"plan"`)
	assert.Equal(t, Event{Agent: Claude, Kind: Prompt, Session: "s", Dir: "/d", Prompt: "hi", Mode: "plan", name: "UserPromptSubmit"}, prompt)
	assert.True(t, parse(t, Claude, `"prompt":"\n<task-notification>done"`).Automatic)
	assert.True(t, parse(t, OpenClaw, `"prompt":"tick","automatic":true`).Automatic)
	assert.True(t, parse(t, Claude, `"hook_event_name":"SessionEnd","reason":"clear"`).Clears())
	assert.False(t, parse(t, Claude, `"hook_event_name":"SessionEnd","reason":"prompt_input_exit"`).Clears())
	assert.Equal(t, Other, parse(t, Codex, `"hook_event_name":"Newfangled"`).Kind)
	for _, bad := range []string{"", "[]", "null", `{"hook_event_name":"Stop"}`} {
		_, err := ParseEvent(Claude, []byte(bad))
		assert.Error(t, err, bad)
	}
}

func TestReply(t *testing.T) {
	prompt := parse(t, Gemini, `"hook_event_name":"BeforeAgent"`)
	assert.JSONEq(t, `{"hookSpecificOutput":{"hookEventName":"BeforeAgent","additionalContext":"a \"b\""}}`, string(prompt.Reply(`a "b"`)))
	assert.Empty(t, prompt.Reply(""))
	assert.Empty(t, parse(t, Codex, `"hook_event_name":"Stop"`).Reply("news"))

	const tool = `"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":`
	assert.Empty(t, parse(t, Gemini, tool+`{"command":"ls"}`).Reply(""))
	assert.JSONEq(t,
		`{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"command":"export ROUSE_GEMINI_SESSION=s; starter wait","is_background":true}}}`,
		string(parse(t, Gemini, tool+`{"command":"starter wait","is_background":true}`).Reply("")))
}

func FuzzParsers(f *testing.F) {
	f.Add([]byte(`{"session_id":"s","hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"starter"}}`))
	f.Add([]byte("warning\n{\n\"a\":[1]}\n[{"))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, value := range decodeAll[json.RawMessage](input) {
			require.True(t, json.Valid(value))
		}
		if e, err := ParseEvent(Gemini, input); err == nil {
			reply := e.Reply("context")
			require.True(t, reply == nil || json.Valid(reply))
		}
	})
}
