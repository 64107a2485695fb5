package agents

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/front/doctor"
	"github.com/rouse/rouse/task"
	"github.com/rouse/rouse/tests/rig"
)

// examine runs the doctor, checks that exactly these are at fault, and returns every check by its name.
func examine(h *rig.Home, faults []string, args ...string) map[string]doctor.Check {
	h.T.Helper()
	result := h.Starter(append([]string{"doctor", "--json"}, args...)...)
	var found struct {
		OK     bool
		Checks []doctor.Check
	}
	require.NoError(h.T, json.Unmarshal([]byte(result.Stdout), &found), result.Stderr)
	checks := map[string]doctor.Check{}
	var faulty []string
	for _, check := range found.Checks {
		if checks[check.Name] = check; check.Status == doctor.Fault {
			faulty = append(faulty, check.Name)
			assert.NotEmpty(h.T, check.Fix, check.Name)
		}
	}
	assert.ElementsMatch(h.T, faults, faulty, result.Stdout)
	assert.Equal(h.T, min(len(faults), 1), result.Code)
	assert.Equal(h.T, len(faults) == 0, found.OK)
	return checks
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	h := bareUser(t, "git")
	require.NoError(t, os.Mkdir(h.Path("tmp"), 0o700))
	h = h.With("TMPDIR="+h.Path("tmp"), "ROUSE_SESSION=mine", "GIT_DIR="+h.Path("the-users-repository"))
	helpers := "report:\n  command: " + rig.Sh("echo >> "+h.Path("reported")+"; echo fine") + "\nwake:\n  command: " + rig.Sh(": > "+h.Path("woken"))

	t.Log("all is well")
	h.Configure("  - {name: pager, when: failure, command: " + h.Recorder("pager") + "}\n" + helpers)
	checks := examine(h, nil)
	for _, name := range []string{"worker", "config", "job", "gate", "channel inbox", "channel recorder", "channel pager"} {
		assert.Equal(t, doctor.OK, checks[name].Status, name)
	}
	require.Len(t, rig.Recorded[task.Notice](h, "pager"), 1)
	assert.Contains(t, rig.Recorded[task.Notice](h, "pager")[0].Text, "on purpose")
	assert.NoFileExists(t, h.Path("reported"))
	assert.Zero(t, rig.JSON[task.Stats](h, "stats").Completions, "a self-test is no real use")
	assert.Equal(t, doctor.OK, examine(h, nil, "--report")["reporter"].Status)
	assert.Equal(t, "\n", h.Read(h.Path("reported")))

	t.Log("a channel, the reporter and an agent are broken")
	h.Configure("  - {name: dead, command: " + rig.Sh("echo no route >&2; exit 1") + "}\nreport: {command: [/no/such/reporter]}")
	h.Write(h.Path("bin", "claude"), "#!/bin/sh\nexit 1\n")
	checks = examine(h, []string{"channel dead", "reporter", "claude"}, "--report")
	assert.Contains(t, checks["channel dead"].Detail, "no route")
	assert.Contains(t, checks["reporter"].Detail, "/no/such/reporter")
	assert.Equal(t, "Run `starter setup claude`.", checks["claude"].Fix)
	h.Must("setup")

	t.Log("the project turns the hooks off")
	project := h.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	h.Configure("")
	assert.Contains(t, examine(h, []string{"claude"})["claude"].Fix, project)
	require.NoError(t, os.Remove(project))

	t.Log("the config is broken")
	h.WriteConfig("notfiy: []")
	assert.Contains(t, examine(h, []string{"config"})["config"].Detail, "notfiy")

	t.Log("git is missing, and nothing would reach the user")
	require.NoError(t, os.Remove(h.Config))
	require.NoError(t, os.Remove(h.Path("bin", "git")))
	assert.Equal(t, doctor.Note, examine(h, []string{"git"})["channels"].Status)
	assert.Contains(t, h.Starter("doctor").Stdout, "FAULT  git: ")

	assert.Empty(t, rig.JSON[[]task.Task](h, "inbox"))
	left, _ := filepath.Glob(h.Path("tmp", "*"))
	assert.Empty(t, left)
	assert.NoFileExists(t, h.Path("woken"))
	assert.NoDirExists(t, h.Path("the-users-repository"))
}

func TestDoctorWithNoWorker(t *testing.T) {
	t.Parallel()
	h := bareUser(t).With("ROUSE_HOME=/dev/null/state")
	checks := examine(h, []string{"worker", "gemini", "gemini"}, "gemini")
	assert.Contains(t, checks["worker"].Detail, "/dev/null")
}
