package daemon

import (
	"io"
	"log/slog"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/plumbing/program"
)

// guardRespawn paces the restarts of a guard that keeps dying.
const guardRespawn = time.Second

// guard keeps a small process that starts another worker if this one dies with
// tasks open. Without it, a crash before a job's launch or after its end would
// leave nobody to send the notice.
type guard struct {
	starter string
	env     program.Env
	logger  *slog.Logger

	mu        sync.Mutex
	pipe      io.WriteCloser
	needed    bool
	dismissed bool
}

// need tells the guard whether tasks are open. The first need starts it.
func (g *guard) need(needed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.needed = needed && !g.dismissed
	g.tell()
}

func (g *guard) tell() {
	if g.pipe == nil && g.needed {
		g.spawn()
	}
	word := byte(api.GuardUnneeded)
	if g.needed {
		word = api.GuardNeeded
	}
	if g.pipe != nil {
		_, _ = g.pipe.Write([]byte{word})
	}
}

func (g *guard) spawn() {
	cmd := exec.Command(g.starter, "guard")
	cmd.Env, cmd.Dir, cmd.SysProcAttr = g.env, "/", &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.logger.Warn("no guard will restart this worker after a crash", "error", err)
		return
	}
	g.pipe = pipe
	go func() {
		soonest := time.Now().Add(guardRespawn)
		_ = cmd.Wait()
		time.Sleep(time.Until(soonest))
		g.mu.Lock()
		defer g.mu.Unlock()
		g.pipe = nil
		g.tell()
	}()
}

// dismiss ends the guard, since this stop is meant.
func (g *guard) dismiss() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.needed, g.dismissed = false, true
	if g.tell(); g.pipe != nil {
		_ = g.pipe.Close()
	}
}
