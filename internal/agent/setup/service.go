package setup

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	statedir "github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
)

const launchdLabel = "dev.rouse.worker"

// Service is a user service that runs the worker from login, so that a job lost to a reboot is reported.
type Service struct {
	// OS is runtime.GOOS: systemd for linux, launchd for darwin.
	OS string
	// Worker is the absolute path of the worker binary.
	Worker string
	// Env is written into the service's file, which only the owner can read.
	Env program.Env
}

func servicePath(env program.Env, system string) string {
	if system == "darwin" {
		return filepath.Join(env.Get("HOME"), "Library", "LaunchAgents", launchdLabel+".plist")
	}
	return filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Get("HOME"), ".config")), "systemd", "user", "rouse.service")
}

// HasService reports whether the service's file is there. system is runtime.GOOS.
func HasService(env program.Env, system string) bool {
	_, err := os.Stat(servicePath(env, system))
	return err == nil
}

func (s Service) recipe(o Options) (recipe, error) {
	if !o.Remove && !filepath.IsAbs(s.Worker) {
		return recipe{}, fmt.Errorf("the worker's path %q is not absolute", s.Worker)
	}
	var content, start, stop string
	path := servicePath(o.Env, s.OS)
	switch s.OS {
	case "linux":
		content = s.unit()
		// Without lingering, the last logout would end the service and its jobs.
		start = "loginctl enable-linger && systemctl --user daemon-reload && systemctl --user enable --now rouse.service"
		stop = "systemctl --user stop rouse.service; systemctl --user disable rouse.service; systemctl --user daemon-reload"
	case "darwin":
		content = s.plist()
		// launchd needs the state directory for its log, and this makes it.
		start = "starter daemon start && launchctl bootstrap gui/$(id -u) " + program.Quote(path)
		// launchd would kill the worker after a minute, and `daemon stop` waits for any apply.
		stop = "starter daemon stop; launchctl bootout gui/$(id -u)/" + launchdLabel
	default:
		return recipe{}, fmt.Errorf("there is no user service for %q: start the worker at login yourself", s.OS)
	}
	step := "Start the service: " + start
	if o.Remove {
		step = "Stop the service: " + stop
	}
	return recipe{edits: []edit{ownFile(path, "the worker's service", content)}, steps: []string{step}}, nil
}

// systemdWord quotes in C's way, which systemd reads, and defuses its % specifiers.
func systemdWord(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }

func (s Service) unit() string {
	var variables strings.Builder
	for _, entry := range s.Env {
		fmt.Fprintf(&variables, "Environment=%s\n", systemdWord(entry))
	}
	// The colon turns off the expansion of $ in the line.
	return fmt.Sprintf(`# %s, which replaces this file.
[Unit]
Description=Rouse worker

[Service]
ExecStart=%s --take-over
%sRestart=on-failure
RestartSec=10
# A stop waits for an apply, which may take ten minutes.
TimeoutStopSec=11min
# Jobs outlive the worker.
KillMode=process

[Install]
WantedBy=default.target
`, signature, systemdWord(":"+s.Worker), &variables)
}

func (s Service) plist() string {
	state := statedir.Home(s.Env.Get("ROUSE_HOME"))
	var variables strings.Builder
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&variables, "\t\t<key>%s</key><string>%s</string>\n", html.EscapeString(name), html.EscapeString(value))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!-- %s, which replaces this file. -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array><string>%s</string><string>--take-over</string><string>--log-file</string><string>%s</string></array>
	<key>StandardErrorPath</key><string>%s</string>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<!-- With any other type, launchd throttles the CPU and the disk, for jobs too. -->
	<key>ProcessType</key><string>Interactive</string>
	<!-- A stop waits for an apply. launchd grants no more than this. -->
	<key>ExitTimeOut</key><integer>60</integer>
	<!-- Jobs outlive the worker. -->
	<key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`, signature, launchdLabel, html.EscapeString(s.Worker), html.EscapeString(state.Path(statedir.WorkerLog)), html.EscapeString(state.Path(statedir.WorkerErr)), &variables)
}
