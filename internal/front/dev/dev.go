// Package dev runs the service for one developer's app, on the embedded Temporal server.
package dev

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/install"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/internal/plumbing/wait"
	"github.com/rouse/rouse/task"
)

// Service is a worker with a state directory and a config of its own.
type Service struct {
	// URL, Token and Secret are what the app needs.
	URL    string `json:"url"`
	Token  string `json:"token"`
	Secret string `json:"secret"`
	// App is where the app is called, and Page where its tasks are shown.
	App  string `json:"app"`
	Page string `json:"page"`
	// Home is the state directory.
	Home home.Home `json:"home"`

	worker *exec.Cmd
	exited chan error
}

// settings is the part of a config that the service needs. It is written as JSON, which is YAML too.
type settings struct {
	API    config.NetworkAPI `json:"api"`
	App    config.App        `json:"app"`
	Notify []config.Channel  `json:"notify"`
}

// Start returns once the service answers. Its state is kept for the directory dir, so the token and the secret stay the same from run to run.
func Start(ctx context.Context, caller client.Client, dir, listen, appURL string) (*Service, error) {
	if !request.IsAddress(appURL) {
		return nil, task.Refuse(fmt.Errorf("--app %.80q is not an address: give one such as http://localhost:3000/api/rouse", appURL))
	}
	s := &Service{URL: "http://" + listen, App: appURL, Home: home.Home(caller.Home.Path("dev", string(task.IDFrom(dir)))), exited: make(chan error, 1)}
	if err := cmp.Or(caller.Home.Ensure(), s.Home.Ensure()); err != nil {
		return nil, err
	}
	configPath := s.Home.Path("config.yaml")
	if err := s.writeConfig(configPath); err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	s.worker = exec.Command(caller.Install.Worker(), "--take-over", "--log-file", s.Home.Path(home.WorkerLog))
	s.worker.Env = install.WorkerEnv(caller.Env).Filter(func(name string) bool { return !strings.HasPrefix(name, "TEMPORAL_") }).
		With("ROUSE_HOME", string(s.Home)).With("ROUSE_CONFIG", configPath).With("ROUSE_LISTEN", listen)
	// In a group of its own, it gets one signal for Ctrl-C. A second would not wait for an apply.
	s.worker.Stderr, s.worker.SysProcAttr, s.worker.WaitDelay = &stderr, &syscall.SysProcAttr{Setpgid: true}, time.Second
	if err := s.worker.Start(); err != nil {
		return nil, fmt.Errorf("%w. Keep starter and worker in one directory", err)
	}
	go func() {
		err := s.worker.Wait()
		if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
			err = errors.New(strings.ReplaceAll(strings.TrimPrefix(said, "worker: "), "ROUSE_LISTEN", "--listen"))
		}
		s.exited <- err
	}()
	own := client.Client{Home: s.Home}.IfRunning()
	_ = wait.Until(ctx, 10*time.Millisecond, func() bool {
		status, err := api.Status.Call(ctx, own, api.None{})
		return len(s.exited) > 0 || (err == nil && status.PID == s.worker.Process.Pid)
	})
	pages, err := api.UI.Call(ctx, own, api.UIRequest{})
	if s.Page = pages.Inbox; err != nil {
		return nil, cmp.Or(s.Stop(), err)
	}
	return s, nil
}

// writeConfig keeps the secrets of an earlier run.
func (s *Service) writeConfig(path string) error {
	var kept settings
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &kept) != nil || len(kept.API.Tokens) == 0 {
		kept.API.Tokens, kept.App.Secret = []string{rand.Text() + rand.Text()}, "whsec_"+base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:33])
	}
	kept.App.URL, kept.Notify = s.App, []config.Channel{}
	s.Token, s.Secret = kept.API.Tokens[0], kept.App.Secret
	data, err := json.Marshal(kept) //nolint:gosec // Only the owner can read the file, which is where the secret belongs.
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, home.FileMode)
}

// Serve returns when ctx has ended and the worker has stopped, or when the worker ends by itself.
func (s *Service) Serve(ctx context.Context) error {
	select {
	case err := <-s.exited:
		return err
	case <-ctx.Done():
		return s.Stop()
	}
}

// Stop ends the worker, and returns its error.
func (s *Service) Stop() error {
	_ = s.worker.Process.Signal(syscall.SIGTERM)
	return <-s.exited
}
