package setup

import (
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// home makes a home with these files, and options for every agent in it.
func home(t *testing.T, content map[string]string) (string, Options) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return dir, Options{Env: program.Env{"HOME=" + dir, "PATH=" + dir + "/bin"}, Starter: "/opt/it's here/starter", Agents: agents.Names()}
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	content := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			content[name] = string(data)
		}
		return err
	}))
	return content
}

func run(t *testing.T, o Options) Plan {
	t.Helper()
	plan, err := NewPlan(o)
	require.NoError(t, err)
	require.Equal(t, plan.Refused, plan.Apply().Refused)
	return plan
}

func removing(o Options) Options {
	o.Remove = true
	return o
}

func theirFiles() map[string]string {
	return map[string]string{
		".claude/settings.json":           "\ufeff{\r\n\t\"z\": 1e3,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"command\": \"say done\"}]}]\r\n\t}\r\n}\r\n",
		".claude.json":                    `{"b":"\u00e9","a":{},"mcpServers":{"other":{"command":"x"}}}`,
		".codex/config.toml":              "#:schema x\n# mine\nmodel = 'm'\n\n[mcp_servers.other] # theirs\ncommand = 'x'\n",
		".gemini/settings.json":           "// top\n{\n    \"theme\": \"dark\" // why\n}\n",
		".config/opencode/opencode.jsonc": "{\n  /* c */\n  \"permission\": {\"bash\": \"ask\",},\n}\n",
		".openclaw/openclaw.json":         "{\n  \"hooks\": {\n    \"internal\": {}\n  }\n}",
	}
}

func TestSetupIsIdempotentAndRemovalRestoresEveryByte(t *testing.T) {
	dir, o := home(t, theirFiles())
	o.Service = &Service{OS: "linux", Worker: "/opt/worker"}
	_, err := NewPlan(o)
	require.NoError(t, err)
	require.Equal(t, theirFiles(), snapshot(t, dir), "a plan changes nothing")

	first := run(t, o)
	require.Empty(t, first.Refused)
	assert.Contains(t, strings.Join(first.Manual, "\n"), "outside Codex's sandbox")
	after := snapshot(t, dir)
	settings := after[".claude/settings.json"]
	assert.True(t, json.Valid([]byte(strings.TrimPrefix(settings, byteOrderMark))))
	assert.Equal(t, strings.Count(settings, "\n"), strings.Count(settings, "\r\n"))
	assert.Contains(t, settings, `exec '/opt/it'\\''s here/starter' hook --agent claude --wait"`)
	assert.Contains(t, after[".gemini/settings.json"], "\"dark\", // why\n    \"hooks\": {\n        \"SessionStart\"")
	assert.Contains(t, after[".config/opencode/opencode.jsonc"], `"rouse_run": "ask"`)

	second := run(t, o)
	assert.Empty(t, second.Changes)
	assert.Empty(t, second.Manual)
	assert.Equal(t, after, snapshot(t, dir))

	run(t, removing(o))
	assert.Equal(t, theirFiles(), snapshot(t, dir))
	assert.Empty(t, run(t, removing(o)).Changes)
}

func TestRemovalFromAnEmptyHomeWritesNothing(t *testing.T) {
	dir, o := home(t, nil)
	assert.Empty(t, run(t, removing(o)).Changes)
	assert.Empty(t, snapshot(t, dir))
}

func TestAMovedStarterReplacesTheOldOne(t *testing.T) {
	files := theirFiles()
	files["bin/claude"] = claudeOfVersion("2.1.358")
	dir, o := home(t, files)
	run(t, o)
	o.Starter = "/new/starter"
	require.Empty(t, run(t, o).Refused)
	for name, text := range snapshot(t, dir) {
		assert.NotContains(t, text, "s here", name)
	}
	assert.Equal(t, 3, strings.Count(snapshot(t, dir)[".claude/settings.json"], "--wait"))
}

func TestFilesThatCannotBeEditedAreLeftAlone(t *testing.T) {
	for _, c := range [][2]string{
		{".claude/settings.json", `{"a":`}, {".claude/settings.json", `[]`}, {".claude/settings.json", `{"hooks":{"Stop":{}}}`},
		{".claude/skills/rouse/SKILL.md", "my own"}, {".openclaw/openclaw.json", "{json: 5}"}, {".codex/config.toml", "a = "},
		{".codex/config.toml", "thread_unload_delay_secs = 5\nmcp_servers = {other = {command = 'x'}}\n"},
	} {
		dir, o := home(t, map[string]string{c[0]: c[1]})
		plan := run(t, o)
		require.NotEmpty(t, plan.Refused, c)
		assert.Contains(t, plan.Refused[0].Problem, c[0])
		assert.FileExists(t, dir+"/.gemini/settings.json", "the others go on")
		run(t, removing(o))
		assert.Equal(t, c[1], snapshot(t, dir)[c[0]])
	}
}

func TestLinksAndModesAreKept(t *testing.T) {
	dir, o := home(t, map[string]string{"dotfiles/gemini.json": "{}", ".gemini/other": "x"})
	require.NoError(t, os.Chmod(dir+"/dotfiles/gemini.json", 0o664))
	require.NoError(t, os.Symlink("../dotfiles/gemini.json", dir+"/.gemini/settings.json"))
	run(t, o)
	assert.Contains(t, snapshot(t, dir)["dotfiles/gemini.json"], "hook --agent gemini")
	for name, mode := range map[string]fs.FileMode{"dotfiles/gemini.json": 0o664, ".openclaw/openclaw.json": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
	}
	_, err := os.Readlink(dir + "/.gemini/settings.json")
	assert.NoError(t, err)
}

func TestTheSharedSkillStaysWhileAnAgentUsesIt(t *testing.T) {
	dir, o := home(t, nil)
	o.Agents = []agents.Name{agents.Codex, agents.Gemini}
	run(t, o)
	for _, name := range []agents.Name{agents.Codex, agents.Gemini} {
		require.FileExists(t, dir+"/.agents/skills/rouse/SKILL.md")
		o.Agents = []agents.Name{name}
		run(t, removing(o))
	}
	assert.NoDirExists(t, dir+"/.agents/skills/rouse")
}

func TestTheUsersOwnGatewayHooksAreNotWidened(t *testing.T) {
	dir, o := home(t, map[string]string{".openclaw/openclaw.json": `{"hooks":{"enabled":true,"token":"made-up"}}`})
	assert.Contains(t, strings.Join(run(t, o).Manual, "\n"), "allowRequestSessionKey")
	assert.NotContains(t, snapshot(t, dir)[".openclaw/openclaw.json"], "allowRequestSessionKey")
}

func TestCheck(t *testing.T) {
	dir, o := home(t, map[string]string{"bin/claude": "#!/bin/sh", "bin/starter": "#!/bin/sh", ".gemini/settings.json": "{}"})
	require.Equal(t, []agents.Name{agents.Claude, agents.Gemini}, Installed(o.Env))
	o.Starter, o.Agents = dir+"/bin/starter", []agents.Name{agents.Claude}
	faults, err := Check(o)
	require.NoError(t, err)
	require.Len(t, faults, 4)
	assert.Equal(t, "Run `starter setup claude`.", faults[0].Fix)
	run(t, o)
	faults, err = Check(o)
	require.NoError(t, err)
	assert.Empty(t, faults)
}

func TestServicesQuoteTheirValues(t *testing.T) {
	s := Service{Worker: "/opt/a b/worker", Env: program.Env{"ROUSE_HOME=/x \"100%\" <&>\nExecStart=/y"}}
	assert.Contains(t, s.unit(), `ExecStart=":/opt/a b/worker" --take-over`+"\n"+`Environment="ROUSE_HOME=/x \"100%%\" <&>\nExecStart=/y"`)
	assert.Contains(t, s.unit(), "\nKillMode=process\n")
	var plist struct {
		Program []string `xml:"dict>array>string"`
		Value   string   `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(s.plist()), &plist))
	assert.Equal(t, []string{s.Worker, "--take-over", "--log-file", s.Env.Get("ROUSE_HOME") + "/worker.log"}, plist.Program)
	assert.Equal(t, s.Env.Get("ROUSE_HOME"), plist.Value)
}

func TestTheStopOfALaunchdServiceDoesNotCountOnMoreThanAMinute(t *testing.T) {
	s := Service{OS: "darwin", Worker: "/worker"}
	assert.Contains(t, s.plist(), "<key>ExitTimeOut</key><integer>60</integer>")
	removal, err := s.recipe(Options{Remove: true})
	require.NoError(t, err)
	assert.Contains(t, removal.steps[0], "starter daemon stop; launchctl bootout")
}

func FuzzEditsKeepAFileReadable(f *testing.F) {
	for _, text := range theirFiles() {
		f.Add(text)
	}
	f.Add("{\"hooks\":{\"Stop\":[1, // c\n]} // d\n}")
	o := Options{Starter: "/starter"}
	f.Fuzz(func(t *testing.T, old string) {
		for _, e := range o.codex().edits {
			added, err := e.add(old)
			if err != nil {
				continue
			}
			again, err := e.add(added)
			require.NoError(t, err)
			require.Equal(t, added, again)
			if removed, err := e.remove(added); err == nil && strings.HasSuffix(e.path, ".json") {
				_, err = parse(removed)
				require.NoError(t, err)
				require.Equal(t, strings.Count(old, "/*"), strings.Count(removed, "/*"))
			}
		}
	})
}
