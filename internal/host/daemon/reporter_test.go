package daemon

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/plumbing/program"
)

func TestAVendorsKeyGoesOnlyToThatVendor(t *testing.T) {
	env := program.Env{"ANTHROPIC_API_KEY=dummy-a", "OPENAI_API_KEY=dummy-o", "LOCAL_KEY=dummy-l"}
	const local = "http://127.0.0.1:1/v1"
	for settings, want := range map[config.API][2]string{
		{Provider: "anthropic"}:                               {"https://api.anthropic.com", "dummy-a"},
		{Provider: "openai"}:                                  {"https://api.openai.com/v1", "dummy-o"},
		{Provider: "openai", URL: local}:                      {local, ""},
		{Provider: "openai", URL: local, KeyEnv: "LOCAL_KEY"}: {local, "dummy-l"},
	} {
		settings.Model = "m"
		api, err := apiReporter(settings, env)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{api.BaseURL, api.Key})
	}
}
