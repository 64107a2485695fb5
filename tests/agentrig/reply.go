//go:build outside

package agentrig

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func writerFor(path string) func(http.ResponseWriter, Reply) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return writeAnthropic
	case strings.HasSuffix(path, "/responses"):
		return writeResponses
	case strings.HasSuffix(path, "/chat/completions"):
		return writeChat
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return func(w http.ResponseWriter, r Reply) { stream(w, geminiReply(r)) }
	case strings.HasSuffix(path, ":generateContent"):
		return func(w http.ResponseWriter, r Reply) { fmt.Fprint(w, encode(geminiReply(r))) }
	}
	return nil
}

// call gives the tool to call, if any, given the agent's shell tool and its parameter.
func (r Reply) call(shell, parameter string) (string, object) {
	args := object{}
	maps.Copy(args, r.Args)
	if r.Shell == "" {
		return r.Tool, args
	}
	args[parameter] = r.Shell
	return cmp.Or(r.Tool, shell), args
}

func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func writeError(w http.ResponseWriter, r Reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.Status)
	fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": "mock_error", "code": r.Status, "message": cmp.Or(r.Text, "the mock said no")}}))
}

func writeAnthropic(w http.ResponseWriter, r Reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Text}, "end_turn"
	if tool, args := r.call("Bash", "command"); tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	stream(w,
		object{"type": "message_start", "message": object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "mock", "content": []object{}, "usage": usage}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func writeResponses(w http.ResponseWriter, r Reply) {
	id := rand.Text()
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": r.Text}}}
	if tool, args := r.call("exec_command", "cmd"); tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": tool, "arguments": encode(args)}
		if namespace, name, ok := strings.Cut(tool, "."); ok {
			item["namespace"], item["name"] = namespace, name
		}
	}
	stream(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}})
}

func writeChat(w http.ResponseWriter, r Reply) {
	id := rand.Text()
	delta, finish := object{"role": "assistant", "content": r.Text}, "stop"
	if tool, args := r.call("bash", "command"); tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": tool, "arguments": encode(args)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	chunk := func(choice object) object {
		return object{"id": id, "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": []object{choice}}
	}
	stream(w, chunk(object{"index": 0, "delta": delta}), chunk(object{"index": 0, "delta": object{}, "finish_reason": finish}))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func geminiReply(r Reply) object {
	part := object{"text": r.Text}
	if tool, args := r.call("run_shell_command", "command"); tool != "" {
		part = object{"functionCall": object{"name": tool, "args": args}}
	}
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
}
