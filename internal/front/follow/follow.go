// Package follow makes a task of each job that Claude Code puts in the
// background by itself. It only observes: the job stays Claude Code's.
package follow

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/cmdline"
	"github.com/rouse/rouse/internal/machine/supervisor"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// patience is the longest that the agent is held up for a baseline or a verdict.
const patience = 10 * time.Second

// Observe acts on one hook event, and returns what the model should hear with it.
func Observe(ctx context.Context, worker client.Client, event agents.Event) (string, error) {
	if event.Agent != agents.Claude {
		return "", nil
	}
	if job, ok := backgroundJob(event); ok {
		return "", track(ctx, worker, event, job)
	}
	if ended, ok := parseNotification(event); ok {
		return verdict(ctx, worker, event, ended)
	}
	return "", nil
}

// taskID is made from the tool call's ID, which each event about a job names, so that the hooks keep no state.
func taskID(call string) task.ID { return task.IDFrom(call) }

// startsOrAwaitsATask matches a command whose result Rouse already tells of.
var startsOrAwaitsATask = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s/;&|(])starter['"]?\s+(run|ci|rerun|adopt|wait|logs)(\s|$)`)
})

// track has the baseline taken of a job that is about to start, or has a job followed that has started.
func track(ctx context.Context, worker client.Client, event agents.Event, job job) error {
	if startsOrAwaitsATask().MatchString(job.command) {
		return nil
	}
	if on, err := isOn(worker.Env); !on {
		return err
	}
	caller := event.Caller(worker.Env)
	process := &task.Process{Followed: &task.Followed{}}
	if event.Kind == agents.AfterTool {
		if job.output == "" {
			return tellOnce(ctx, worker)
		}
		forgetProblem(worker)
		var err error
		if process, err = supervisor.FindFollowed(caller.PID, job.output, time.Now().Add(-job.age)); err != nil {
			return fmt.Errorf("the background job is not followed: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := worker.Dispatch(ctx, client.Ask{NoWake: true, Spec: task.Spec{
		ID: taskID(event.Tool.ID), Session: worker.Session("", caller), Adopted: process,
		Argv: []string{job.command}, Shell: true, Dir: workDir(job.command, event.Dir, worker.Env), Why: job.description,
		// Servers and watchers are put in the background too, and are quiet for hours.
		NoStall: true,
	}})
	return err
}

// workDir is where the job does its work. Claude Code has no argument for that, so
// its commands often begin with cd, which may lead into another repository.
func workDir(command, cwd string, env program.Env) string {
	from := func(dir string) []string {
		return append(cmdline.FindPlaces([]string{command}, true, dir, env).Dirs, cmdline.FindTargets(command, dir, env)...)
	}
	// The command must mean the same from there, for `starter rerun`.
	if places := cmdline.FindPlaces([]string{command}, true, cwd, env); !places.Unknown && slices.Equal(from(places.Dirs[0]), from(cwd)) {
		return program.ExistingDir(places.Dirs[0], cwd)
	}
	return cwd
}

func verdict(ctx context.Context, worker client.Client, event agents.Event, ended notification) (string, error) {
	id := taskID(ended.call)
	request, _ := worker.Home.Task(id).Request()
	if followed := request.Spec.Followed(); followed == nil || followed.Output != ended.output {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := api.Verdict.Call(ctx, worker, api.TaskRequest{ID: string(id), Reader: worker.Session("", event.Caller(worker.Env))})
	return reply.Text, err
}
