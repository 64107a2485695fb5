package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/inherit"
	"github.com/rouse/rouse/internal/machine/install"
)

// succession decides when this worker gives way to another.
type succession struct {
	binaries install.Install
	// build is the worker binary as it was at the start.
	build string
	// ceiling is nil unless a command started this worker. One that a person or a
	// service manager started has the limits that they chose.
	ceiling *inherit.Settings
	// startedWith is the candidate of the command that started this worker.
	startedWith client.Candidate
	applies     applies
}

func newSuccession(binaries install.Install, onDemand bool) *succession {
	s := &succession{binaries: binaries, build: binaries.Build(), startedWith: client.TakeStartingCandidate()}
	if onDemand {
		s.ceiling = new(inherit.Current().Ceiling())
	}
	return s
}

// front stands before the API. It turns away a caller that could start a better
// worker, so that it does, and holds a request to stop until the applies have ended.
func (s *succession) front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.givesWayTo(client.CandidateIn(r.Header)) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(api.OtherBuild.HTTPStatus())
			_ = json.NewEncoder(w).Encode(api.Error{Code: api.OtherBuild, Message: "the running worker is of an older build, or has tighter limits"})
			return
		}
		if r.Method == http.MethodPost && r.URL.Path == api.Stop.Path && s.applies.finish(r.Context()) != nil {
			return
		}
		next.ServeHTTP(w, r)
	})
}

// givesWayTo reports whether a caller could start a better worker. A worker may turn
// out worse than its candidate, at the hands of the kernel or a wrapper script, and
// so would the next. A candidate must therefore also beat the one that gave this worker.
func (s *succession) givesWayTo(candidate client.Candidate) bool {
	switch candidate.Build {
	case "":
		return false
	case s.build, s.startedWith.Build:
		return s.ceiling != nil && candidate.Ceiling.Above(*s.ceiling) && candidate.Ceiling.Above(s.startedWith.Ceiling)
	default:
		// Limits do not count here, or an older install with looser ones and a newer one would keep replacing each other.
		return s.binaries.Outdates(candidate.Build, s.build)
	}
}

// untilSignal returns a context that SIGTERM or SIGINT ends, once the applies
// have ended. A second signal does not wait for them.
func (s *succession) untilSignal() context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		<-signals
		go func() { <-signals; stop() }()
		_ = s.applies.finish(ctx)
		stop()
	}()
	return ctx
}
