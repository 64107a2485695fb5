package service

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/task"
)

func TestWhatASharedQueueAdmits(t *testing.T) {
	settings := config.Config{
		Fleet: config.Fleet{Allow: []string{"echo"}, Addresses: []string{"https://app.example/apply"}},
		Wake:  config.Wake{Webhook: "https://app.example/wake"},
	}
	// Each input has the reason for its refusal with a store, and that with none.
	for input, faults := range map[string][2]string{
		`{"argv": ["echo"]}`:                  {},
		`{"argv": ["rm"], "on": "elsewhere"}`: {},
		`{"argv": ["rm"]}`:                    {"fleet.allow", "fleet.allow"},
		`{"argv": ["echo"], "on": "elsewhere", "delivery": {"apply": "rm"}}`:         {"fleet.allow", "fleet.allow"},
		`{"argv": ["echo"], "on": "elsewhere", "adopted": {"pid": 1}}`:               {"adopt", "adopt"},
		`{"argv": ["echo"], "delivery": {"apply": "https://app.example/apply/doc"}}`: {"", "set store"},
		`{"argv": ["echo"], "delivery": {"wake": true}}`:                             {"", "wake an agent"},
		`{"argv": ["echo"], "delivery": {"resume": true}}`:                           {"drop resume", "wake an agent"},
		`{"argv": ["echo"], "after": ["a"]}`:                                         {"", "set store"},
	} {
		var asked task.Task
		require.NoError(t, json.Unmarshal([]byte(input), &asked))
		for i, admit := range []func(config.Config, task.Task) (task.Spec, error){admitShared, admitStoreless} {
			if _, err := admit(settings, asked); faults[i] == "" {
				require.NoError(t, err, input)
			} else {
				require.ErrorContains(t, err, faults[i], input)
				require.True(t, task.IsRefused(err), input)
			}
		}
	}
}
