package mcp

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestRunCanSetEveryPartOfACommandsSpec(t *testing.T) {
	var args runArgs
	for field, value := range reflect.ValueOf(&args).Elem().Fields() {
		switch field.Type.Kind() {
		case reflect.String:
			value.SetString("1m")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		}
	}
	args.Dir = "/"
	spec, err := args.spec()
	require.NoError(t, err)
	// The first two are no command to start, the session is found for each call, and a stall of 0 sets the last. The rest come from a kind.
	others := []string{"Call", "Adopted", "Session", "Matched", "IgnoreProse", "Writes", "MayWrite", "Check", "NoStall"}
	// These are for a product with many users, and not for one user's agent.
	others = append(others, "Owner", "Meta", "Seen", "SafeToRepeat")
	// The argument ci sets these later, from what git says.
	others = append(others, "CI", "Push")
	// The worker sets these.
	others = append(others, "Refreshed", "NotRefreshed")
	for _, part := range []any{spec, spec.Contract, spec.Delivery} {
		for field, value := range reflect.ValueOf(part).Fields() {
			assert.Equal(t, slices.Contains(others, field.Name), value.IsZero(), field.Name)
		}
	}
}

func TestAStallOf0MeansNever(t *testing.T) {
	for given, want := range map[string]task.Duration{"": task.DefaultStall, "0": 0, "0s": 0, "1ns": 1} {
		spec, err := runArgs{Dir: "/", Stall: given}.spec()
		require.NoError(t, err)
		assert.Equal(t, want, spec.StallOrDefault(), given)
	}
}

func TestOnlyAJobOnAnotherMachineHasVariablesSent(t *testing.T) {
	args := runArgs{ID: "job", Argv: []string{"true"}, Dir: "/", Env: map[string]string{"B": "1", "A": "2"}}
	spec := func() task.Spec {
		spec, err := args.spec()
		require.NoError(t, err)
		return spec
	}
	require.NoError(t, spec().Validate())
	args.SendEnv = []string{"C", "A"}
	require.ErrorContains(t, spec().Validate(), "another machine")
	args.On = "gpu"
	require.NoError(t, spec().Validate())
	assert.Equal(t, []string{"A", "B", "C"}, spec().Env)

	args.OnTimeout = "soon"
	_, err := args.spec()
	require.ErrorContains(t, err, "on_timeout")
}
