package api

import (
	"go/types"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

// schemas turns types into JSON Schema, as encoding/json writes them.
type schemas struct {
	t      *testing.T
	source *source
	named  map[string]*jsonschema.Schema
	owners map[string]types.Type
}

// ownForms are the types that their Go form does not describe.
var ownForms = map[string]jsonschema.Schema{
	"time.Time":                {Type: "string", Format: "date-time"},
	"encoding/json.RawMessage": {Description: "Any JSON value."},
	"[]byte":                   {Type: "string", ContentEncoding: "base64"},
	module + "task.Duration":   {Type: "string", Examples: []any{"90s", "1h30m"}},
	// A host may add kinds.
	module + "envelope.Kind": {Type: "string"},
}

func (s schemas) of(t types.Type) *jsonschema.Schema {
	if form, ok := ownForms[t.String()]; ok {
		return &form
	}
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.reference(t)
	case *types.Pointer:
		return s.of(t.Elem())
	case *types.Slice:
		return &jsonschema.Schema{Type: "array", Items: s.of(t.Elem())}
	case *types.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: s.of(t.Elem())}
	case *types.Struct:
		object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		s.addFields(object, t)
		return object
	case *types.Basic:
		for kind, name := range map[types.BasicInfo]string{types.IsBoolean: "boolean", types.IsInteger: "integer", types.IsFloat: "number", types.IsString: "string"} {
			if t.Info()&kind != 0 {
				return &jsonschema.Schema{Type: name}
			}
		}
	}
	s.t.Fatalf("%s has no schema: add it to ownForms", t)
	return nil
}

func (s schemas) reference(t *types.Named) *jsonschema.Schema {
	for method := range t.Methods() {
		require.NotContains(s.t, []string{"MarshalJSON", "MarshalText"}, method.Name(), "%s writes itself: add it to ownForms", t)
	}
	name := t.Obj().Name()
	if s.owners[name] == nil {
		s.owners[name] = t
		schema := s.of(t.Underlying())
		schema.Description = s.source.comments[t.Obj().Pos()]
		// One constant is a special value, not the list of all.
		if values := constants(t); len(values) > 1 {
			for _, value := range values {
				schema.Enum = append(schema.Enum, value)
			}
		}
		s.named[name] = schema
	}
	require.Equal(s.t, s.owners[name].String(), t.String(), "two types would share one schema: rename one")
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

func (s schemas) addFields(object *jsonschema.Schema, from *types.Struct) {
	for i := range from.NumFields() {
		field := from.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(from.Tag(i)).Get("json"), ",")
		// A task's bookkeeping is not exported, and Public takes it out of each reply.
		if !field.Exported() || name == "-" {
			continue
		}
		if field.Embedded() && name == "" {
			s.addFields(object, field.Type().Underlying().(*types.Struct))
			continue
		}
		require.NotEmpty(s.t, name, "%s needs a json tag", field)
		require.NotContains(s.t, object.Properties, name, "two fields have one name")
		schema := s.of(field.Type())
		if !strings.Contains(options, "omit") {
			object.Required = append(object.Required, name)
			switch field.Type().Underlying().(type) {
			case *types.Slice, *types.Map, *types.Pointer:
				schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, {Type: "null"}}}
			}
		}
		if comment := s.source.comments[field.Pos()]; comment != "" {
			schema.Description = comment
		}
		object.Properties[name], object.PropertyOrder = schema, append(object.PropertyOrder, name)
	}
}
