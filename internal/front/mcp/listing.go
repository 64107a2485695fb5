package mcp

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// listed has the arguments that a client is told of. They go with every request to
// the model, so they are few. A call is still checked against all that its tool takes.
var listed = map[string]string{
	"run": `{"type":"object","required":["dir"],"additionalProperties":true,"properties":{
		"argv":{"type":"array","items":{"type":"string"}},
		"dir":{"type":"string","description":"Absolute path"},
		"why":{"type":"string"},
		"shell":{"type":"boolean"},
		"env":{"type":"object"},
		"ci":{"type":"boolean","description":"Await CI"},
		"refresh":{"type":"boolean","description":"Rerun if stale"},
		"wake_on":{"type":"string","description":"Regex"}}}`,
	"show":   `{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`,
	"wait":   `{"type":"object","required":["id"],"properties":{"id":{"type":"string"},"for":{"type":"string"}}}`,
	"logs":   `{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`,
	"cancel": `{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`,
	"inbox":  `{"type":"object","properties":{}}`,
}

func listBriefly(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			for i, tool := range list.Tools {
				brief := *tool
				brief.InputSchema = json.RawMessage(listed[tool.Name])
				list.Tools[i] = &brief
			}
		}
		return result, err
	}
}

// describeRun gives a line to each argument of run.
func describeRun() string {
	types := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Slice: "array", reflect.Map: "object"}
	var lines []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[runArgs]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			lines = append(lines, name+" ("+types[field.Type.Kind()]+"): "+field.Tag.Get("jsonschema"))
		}
	}
	return strings.Join(lines, "\n")
}
