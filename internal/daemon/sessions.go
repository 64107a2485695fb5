package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/envelope"
	"github.com/rouse/rouse/internal/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/home"
	"github.com/rouse/rouse/internal/program"
	"github.com/rouse/rouse/internal/session"
	"github.com/rouse/rouse/internal/wake"
	"github.com/rouse/rouse/task"
)

// readers counts, for each task, the calls of its own session that wait for it.
type readers struct{ tally[task.ID] }

// sessionTasks is what the courier needs to know.
type sessionTasks struct{ d *Daemon }

func (s sessionTasks) SessionHas(id task.ID) bool {
	has, _ := s.d.ledger.SessionHas(id)
	return has
}

func (s sessionTasks) BeingRead(id task.ID) bool { return s.d.readers.held(id) }

func (s sessionTasks) Acknowledge(id task.ID) { s.d.sessionHas(id) }

func (s sessionTasks) Stopped(id task.ID) bool {
	t, _ := s.d.records.Get(context.Background(), id)
	return t.Interrupted != ""
}

func (s sessionTasks) Due(id task.SessionID) []task.ID {
	var due []task.ID
	for _, t := range s.d.records.open() {
		if t.Session == id && t.Settled() && t.Wake != nil && t.Wake.State == task.WakePending {
			due = append(due, t.ID)
		}
	}
	return due
}

func (s sessionTasks) Route(t task.Task) wake.Route {
	state, _ := s.d.sessions.Get(t.Session)
	route := s.d.route(s.d.setting(t.ID), state.Agent)
	route.SessionDir = state.Dir
	return route
}

func (d *Daemon) route(s setting, agent agents.Caller) wake.Route {
	return wake.Route{Agent: agent, Env: s.env, Dir: s.dir, Show: d.showCommand(s.env), Config: s.config.Wake, ConfigPath: s.config.Path}
}

// showCommand is a command that works in the caller's shell as it is.
func (d *Daemon) showCommand(env program.Env) string {
	command := program.Quote(d.Install.Starter())
	if onPath, err := env.LookPath("starter", "/"); err == nil {
		if resolved, _ := filepath.EvalSymlinks(onPath); resolved == d.Install.Starter() {
			command = "starter"
		}
	}
	// The bare command is the one that the user's permission rules match.
	if byDefault, _ := home.Find(env.With("ROUSE_HOME", "")); byDefault != d.Home {
		command = "ROUSE_HOME=" + program.Quote(string(d.Home)) + " " + command
	}
	return command + " show"
}

// signalTimeout bounds a signal that nobody waits for. The sweep repeats a lost one.
const signalTimeout = 10 * time.Second

// sessionHas notes that the session that asked has the result, which ends its wake.
func (d *Daemon) sessionHas(id task.ID) {
	if err := d.ledger.MarkSessionHas(id); err != nil {
		d.Logger.Warn("a read mark was not stored", "task", id, "error", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	t, err := d.records.Get(ctx, id)
	if err != nil || t.Wake == nil || t.Wake.State == task.WakeAcknowledged || t.Wake.State == task.WakeSkipped {
		cancel()
		return
	}
	d.courier.Poke(t.Session)
	go func() {
		defer cancel()
		if err := d.tasks.Acknowledge(ctx, id); err != nil {
			d.Logger.Warn("an acknowledgement was not passed on", "task", id, "error", err)
		}
	}()
}

func (d *Daemon) changeSession(ctx context.Context, r api.SessionRequest) (api.SessionReply, error) {
	if err := d.validateSessionChange(r); err != nil {
		return api.SessionReply{}, task.Refuse(err)
	}
	if len(r.Set)+len(r.Unset) > 0 {
		if err := d.ledger.ChangeKeys(ctx, r.Session, r.Set, r.Unset); err != nil {
			return api.SessionReply{}, err
		}
	}
	state, err := d.sessions.Get(r.Session)
	if r.Clear || r.Prompt {
		state, err = d.sessions.Update(r.Session, func(s *session.State) {
			if r.Clear {
				s.Cleared = time.Now().UTC()
			}
			if r.Prompt {
				s.Prompted = time.Now().UTC()
			}
		})
	}
	if err != nil {
		return api.SessionReply{}, err
	}
	keys, err := d.ledger.Keys(r.Session)
	return api.SessionReply{Session: r.Session, Keys: keys, Cleared: state.Cleared, Prompted: state.Prompted}, err
}

func (d *Daemon) validateSessionChange(r api.SessionRequest) error {
	all := []error{task.ValidateName("session", string(r.Session))}
	for key, value := range r.Set {
		all = append(all, task.ValidateName("key", key))
		if len(value) > task.MaxValueBytes || !utf8.ValidString(value) {
			all = append(all, fmt.Errorf("the value of %s is not text of up to %d bytes: store a version or a hash", key, task.MaxValueBytes))
		}
	}
	if _, elsewhere := sourceOf(d.configs.LastGood(d.configPath), r.Session); elsewhere && len(r.Set) > 0 {
		all = append(all, fmt.Errorf("the keys of session %s come from an HTTP source in %s, so these would never be read: narrow its `sessions`", r.Session, d.configPath))
	}
	return errors.Join(all...)
}

const (
	// offerBudget is how long a prompt may wait for fresh verdicts.
	offerBudget = 500 * time.Millisecond
	maxOffered  = 20
)

// sessionMoved acts on what a hook has noted, and words the results to offer.
func (d *Daemon) sessionMoved(ctx context.Context, r api.MovedRequest) (api.Text, error) {
	d.courier.Reconcile(r.Session)
	defer d.courier.Poke(r.Session)
	if !r.Offer {
		return api.Text{}, nil
	}
	unseen, err := d.ledger.Unseen(r.Session)
	unseen = slices.DeleteFunc(unseen, func(t task.Task) bool { return !t.Settled() || d.readers.held(t.ID) })
	if len(unseen) == 0 {
		return api.Text{}, err
	}
	slices.SortStableFunc(unseen, task.FailuresFirst)
	judged := d.judgeAll(ctx, unseen[:min(len(unseen), maxOffered)])
	if ctx.Err() != nil {
		return api.Text{}, ctx.Err()
	}
	var offered []rouse.Judgement
	offer := session.NewWake()
	for _, j := range judged {
		switch i := slices.IndexFunc(j.Delta, func(c envelope.Change) bool { return c.Kind == envelope.Conversation }); {
		case i < 0:
			offered, offer.Rounds[j.Task.ID] = append(offered, j), 0
		// It belongs to an earlier conversation, and stays in the inbox. One in doubt waits for the next prompt.
		case !j.Delta[i].Doubt:
			err = d.ledger.MarkSessionHas(j.Task.ID)
		}
	}
	if len(offered) == 0 {
		return api.Text{}, err
	}
	// The session has them only once the hook says so: it may have given up by now.
	_, err = d.sessions.Update(r.Session, func(s *session.State) { s.Offer = offer })
	return api.Text{Text: offer.Mark(sessionTasks{d}.Route(offered[0].Task).Text(offered))}, err
}

func (d *Daemon) judgeAll(ctx context.Context, tasks []task.Task) []rouse.Judgement {
	ctx, cancel := context.WithTimeout(ctx, offerBudget)
	defer cancel()
	judged := make([]rouse.Judgement, len(tasks))
	var group sync.WaitGroup
	for i, t := range tasks {
		group.Go(func() { judged[i] = rouse.Judge(ctx, d.host, t) })
	}
	group.Wait()
	return judged
}

// relay holds a session's hook for as long as a wake may still come for it.
func (d *Daemon) relay(ctx context.Context, r api.RelayRequest) (api.Text, error) {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for {
			open := d.records.open()
			i := slices.IndexFunc(open, func(t task.Task) bool { return t.Session == r.Session && wakeToCome(t) })
			if i < 0 {
				return
			}
			if _, err := d.records.Await(waiting, open[i].ID, func(t task.Task) bool { return !wakeToCome(t) }); err != nil {
				return
			}
		}
	}()
	if text := d.courier.Relay(waiting, r.Session); text != "" {
		return api.Text{Text: text}, nil
	}
	return api.Text{}, ctx.Err()
}

func wakeToCome(t task.Task) bool {
	return t.Delivery.Wake && t.State != task.Done && (t.Wake == nil || t.Wake.State == task.WakePending)
}
