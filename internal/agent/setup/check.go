package setup

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rouse/rouse/internal/agent/agents"
)

// Check lists what keeps the agents from working with Rouse. It changes nothing.
func Check(o Options) ([]Fault, error) {
	o.Remove = false
	plan, err := NewPlan(o)
	if err != nil {
		return nil, err
	}
	faults := plan.Refused
	if _, err := exec.LookPath(o.Starter); err != nil {
		faults = append(faults, Fault{"", o.Starter + " cannot be run", "Install Rouse again, then run `starter setup`."})
	}
	for _, change := range plan.Changes {
		faults = append(faults, Fault{
			change.Agent, fmt.Sprintf("%s lacks %s, or has another version", change.Path, change.edit.what),
			"Run `" + strings.TrimSpace("starter setup "+string(change.Agent)) + "`.",
		})
	}
	faults = append(faults, plan.needs...)
	for _, name := range o.Agents {
		if _, err := o.Env.LookPath(string(name), "/"); err != nil {
			faults = append(faults, Fault{name, fmt.Sprintf("`%s` is not on the PATH", name), "Install it, or add its folder to the PATH."})
		}
		if name == agents.Codex {
			faults = append(faults, o.untrustedCodexHooks()...)
		}
	}
	return faults, nil
}

// untrustedCodexHooks finds a hook of ours that Codex has no approval on record for.
func (o Options) untrustedCodexHooks() []Fault {
	var config struct {
		Hooks struct {
			State map[string]struct {
				TrustedHash string `toml:"trusted_hash"`
			}
		}
	}
	data, _ := os.ReadFile(agents.Codex.ConfigFile(o.Env))
	// A config that cannot be read is a fault of its own.
	_ = toml.Unmarshal(data, &config)
	hooks := peek(o.codexHooksFile())
	for name, keyName := range map[string]string{"UserPromptSubmit": "user_prompt_submit", "PostToolUse": "post_tool_use"} {
		event := at{"hooks", name}
		for _, place := range hooks.hookPlaces(event, agents.Codex) {
			key := fmt.Sprintf("%s:%s:%s:%s", o.codexHooksFile(), keyName, place[len(event)], place[len(place)-1])
			if config.Hooks.State[key].TrustedHash == "" {
				return []Fault{{agents.Codex, "Codex has not been told to trust Rouse's hooks", codexTrustStep}}
			}
		}
	}
	return nil
}

// codexNeeds finds a setting that turns Codex's hooks off. Of its files, the last that has the setting wins.
func (o Options) codexNeeds() []Fault {
	system := o.root + "/etc/codex/"
	var needs []Fault
	for _, file := range slices.Concat(
		[]string{system + "config.toml", agents.Codex.ConfigFile(o.Env)}, o.inProject(".codex/config.toml"), []string{system + "managed_config.toml", system + "requirements.toml"},
	) {
		var config struct {
			Features    struct{ Hooks *bool }
			ManagedOnly bool `toml:"allow_managed_hooks_only"`
		}
		data, _ := os.ReadFile(file)
		_ = toml.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &config)
		switch on := config.Features.Hooks; {
		case config.ManagedOnly && filepath.Base(file) == "requirements.toml":
			needs = []Fault{{agents.Codex, "Codex runs only an administrator's hooks", "Remove allow_managed_hooks_only from " + file + "."}}
		case on != nil && !*on:
			needs = []Fault{{agents.Codex, "Codex's hooks are off", "Remove features.hooks from " + file + "."}}
		case on != nil:
			needs = nil
		}
	}
	return needs
}
