package waker

import (
	"context"
	"errors"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/notify"
	"github.com/rouse/rouse/task"
)

// MaxAgentRun bounds an agent that a wake started, since it holds up the session's other wakes.
const MaxAgentRun = 2 * time.Hour

// sendAndWait makes a send that may last for the agent's whole turn. If it outlasts
// ctx it is left to work and the wake counts as sent. The session's lock is held
// meanwhile, so that no second agent starts beside it; a process that inherits
// the lock holds it even past the worker's death.
func (s *Sender) sendAndWait(
	ctx context.Context, id task.SessionID, late func(task.WakeState), send func(ctx context.Context, lock *os.File) (task.WakeState, error),
) (task.WakeState, error) {
	lock, err := s.Sessions.AgentLock(id)
	if err != nil {
		return task.WakeFailed, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return task.WakeFailed, errors.Join(errors.New("the agent of an earlier wake is still running"), lock.Close())
	}
	type result struct {
		state task.WakeState
		err   error
	}
	ended := make(chan result)
	go func() {
		long, cancel := context.WithTimeout(context.Background(), MaxAgentRun)
		defer cancel()
		state, err := send(long, lock)
		release(lock)
		select {
		case ended <- result{state, err}:
		case <-ctx.Done():
			late(state)
		}
	}()
	select {
	case r := <-ended:
		return r.state, r.err
	case <-ctx.Done():
		return task.WakeSent, nil
	}
}

// release unlocks first: closing alone would leave the lock with any process that has inherited it.
func release(lock *os.File) {
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
	_ = lock.Close()
}

func (s *Sender) agentIsRunning(id task.SessionID) bool {
	lock, err := s.Sessions.AgentLock(id)
	if err != nil {
		return false
	}
	defer release(lock)
	return errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// post counts a wake as sent if the server has the request and is slow to answer, since its agent may be at work.
func (s *Sender) post(ctx context.Context, settings config.Wake, wake agents.Wake, late func(task.WakeState)) (task.WakeState, error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	state, err := s.sendAndWait(ctx, wake.Session, late, func(ctx context.Context, _ *os.File) (task.WakeState, error) {
		return agents.SendByWebhook(httptrace.WithClientTrace(ctx, trace), notify.Webhook{URL: settings.Webhook, Secret: settings.Secret}, wake)
	})
	if err == nil && !connected.Load() {
		return task.WakeFailed, errors.New("wake.webhook could not be reached within wake.timeout")
	}
	return state, err
}
