//go:build outside

package agentrig

import (
	"fmt"
	"net"
	"os"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

const dummyKey = "dummy-key-for-the-mock-model"

// configure points the agent at the mock and answers its first-run questions.
func (r *Rig) configure() {
	url := r.Model.URL
	switch r.Agent {
	case agents.Claude:
		// IS_SANDBOX lets root use bypass-permissions mode, as in a container.
		r.Env = append(r.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+dummyKey, "DISABLE_AUTOUPDATER=1",
			"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "IS_SANDBOX=1")
		r.Write(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark","hasSeenAutoDefaultNudge":true,"hasSeenAutoDefaultNotice":true,
"customApiKeyResponses":{"approved":[%q],"rejected":[]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`, dummyKey[len(dummyKey)-20:], r.Dir))
		r.Write(".claude/settings.json", `{"permissions":{"allow":["Bash","mcp__rouse__show"],"defaultMode":"default"},"skipDangerousModePermissionPrompt":true}`)
	case agents.Codex:
		r.Env = append(r.Env, "MOCK_KEY="+dummyKey)
		r.Write(".codex/config.toml", fmt.Sprintf(codexConfig, url, r.Dir))
	case agents.Gemini:
		r.Env = append(r.Env, "GEMINI_API_KEY="+dummyKey, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_MODEL=gemini-2.5-flash")
		r.Write(".gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"general":{"enableAutoUpdate":false},
"privacy":{"usageStatisticsEnabled":false},"tools":{"allowed":["run_shell_command"]}}`)
	case agents.OpenCode:
		// With a plugin, OpenCode first asks the npm registry for its plugin kit, and does without.
		r.Env = append(r.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_registry="+url)
		r.Write(".config/opencode/opencode.json", fmt.Sprintf(`{"share":"disabled","model":"mock/m","enabled_providers":["mock"],
"provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":"dummy"},"models":{"m":{},"other":{}}}}}`, url))
	case agents.Copilot:
		// Copilot CLI keeps a provider's variables from its commands. This script stands in for a stored login, which a second run would find.
		installed, err := r.Env.LookPath("copilot", "/")
		require.NoError(r.t, err)
		r.Env = append(r.Env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=m")
		script := fmt.Sprintf("#!/bin/sh\nCOPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=%s/v1 COPILOT_PROVIDER_API_KEY=%s exec %s \"$@\"\n", url, dummyKey, program.Quote(installed))
		require.NoError(r.t, os.WriteFile(r.Bin+"/copilot", []byte(script), 0o700))
		r.Write(".copilot/config.json", fmt.Sprintf(`{"trustedFolders":[%q]}`, r.Dir))
	case agents.Pi:
		r.Env = append(r.Env, "PI_OFFLINE=1")
		r.Write(".pi/agent/settings.json", `{"defaultProvider":"mock","defaultModel":"m","retry":{"maxRetries":1,"baseDelayMs":1}}`)
		r.Write(".pi/agent/models.json", fmt.Sprintf(`{"providers":{"mock":{"baseUrl":"%s/v1","api":"openai-completions","apiKey":"dummy","models":[{"id":"m"}]}}}`, url))
	case agents.OpenClaw:
		r.Env = append(r.Env, "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_DISABLE_BONJOUR=1")
		r.Write(".openclaw/openclaw.json", fmt.Sprintf(`{"update":{"checkOnStart":false},"logging":{"file":%q},
"gateway":{"mode":"local","bind":"loopback","port":%d,"auth":{"mode":"token","token":"dummy-gateway-token"}},
"models":{"providers":{"mock":{"baseUrl":"%s/v1","apiKey":"dummy","api":"openai-completions","models":[{"id":"m","name":"m"}]}}},
"agents":{"defaults":{"model":{"primary":"mock/m"}}}}`, r.root+"/openclaw.log", r.freePort(), url))
	}
}

// The sandbox is off unless a test turns it on, since it keeps a command from any socket and from the home.
const codexConfig = `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
approval_policy = "never"

[analytics]
enabled = false

[features]
daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.%q]
trust_level = "trusted"
`

func (r *Rig) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
