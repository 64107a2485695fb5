//go:build outside

package agentrig

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// wireTool is a tool, or a group of tools, in any of the four formats.
type wireTool struct {
	Name, Type           string
	Function             *wireTool
	Tools                []wireTool
	FunctionDeclarations []wireTool
}

func toolNames(tools []wireTool) []string {
	var names []string
	for _, tool := range tools {
		switch group := slices.Concat(tool.Tools, tool.FunctionDeclarations); {
		case tool.Function != nil:
			names = append(names, tool.Function.Name)
		case tool.Tools != nil || tool.FunctionDeclarations != nil:
			names = append(names, toolNames(group)...)
		default:
			names = append(names, cmp.Or(tool.Name, tool.Type, "unnamed"))
		}
	}
	return names
}

func parseRequest(body []byte) Request {
	var wire struct {
		Tools                     []wireTool
		Messages, Input, Contents []json.RawMessage
	}
	// What does not fit stays readable in Body.
	_ = json.Unmarshal(body, &wire)
	request := Request{Body: string(body), Tools: toolNames(wire.Tools)}
	for _, raw := range slices.Concat(wire.Messages, wire.Input, wire.Contents) {
		var message struct {
			Role, Type string
			Tools      []wireTool
		}
		var value any
		_, _ = json.Unmarshal(raw, &message), json.Unmarshal(raw, &value)
		switch {
		case message.Tools != nil:
			// Codex's newer models get their tools among the messages.
			request.Tools = append(request.Tools, toolNames(message.Tools)...)
		case message.Role == "assistant" || message.Role == "model" || message.Type == "function_call":
			request.News = ""
			request.AfterTool = slices.ContainsFunc([]string{`"tool_use"`, `"function_call"`, `"functionCall"`, `"tool_calls"`},
				func(sign string) bool { return strings.Contains(string(raw), sign) })
		default:
			request.News += textOf(value)
		}
	}
	return request
}

// textOf joins every string in a JSON value.
func textOf(value any) string {
	var text strings.Builder
	switch value := value.(type) {
	case string:
		return value + "\n"
	case []any:
		for _, item := range value {
			text.WriteString(textOf(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			text.WriteString(textOf(value[key]))
		}
	}
	return text.String()
}
