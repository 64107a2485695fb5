//go:build outside

package githubmock

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/tests/rig"
)

// The names that the mock answers to. gh speaks plain HTTP to this host.
const (
	Host   = "github.localhost"
	Repo   = "me/app"
	Parent = "them/app"
	Branch = "fix/login"
	Token  = "dummy-token"
)

// Versions are the releases of gh that .ci/install-gh provides.
var Versions = []string{"old", "new"}

// Server is GitHub, with one repository that takes pushes.
type Server struct {
	// Config is gh's config directory, which holds the login.
	Config string

	mu    sync.Mutex
	bare  string
	looks int
	// commit is the one that was last asked about.
	commit string
	script Script
	// unchanged counts the answers that cost no quota.
	unchanged int
}

// Script says how the server behaves.
type Script struct {
	// Scene gives the state at a look, counted from 1. A look begins with a request for the branch.
	Scene func(commit string, look int) Scene
	// Fork puts the scene in Parent, and leaves Repo with no CI.
	Fork bool
	// Intercept may answer a request in the server's place, and reports whether it did.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// New makes the user's working directory a clone with Branch checked out, and puts a gh
// that reaches only this server in bin, which must be on the user's PATH.
func New(u *rig.Home, version, bin string) *Server {
	u.T.Helper()
	dir, err := os.MkdirTemp(u.Scratch, "github")
	require.NoError(u.T, err)
	s := &Server{bare: dir + "/app.git", Config: dir + "/config"}
	server := httptest.NewServer(s.routes())
	u.T.Cleanup(server.Close)
	u.Write(s.Config+"/hosts.yml", fmt.Sprintf("%s:\n  user: me\n  oauth_token: %s\n  users: {me: {oauth_token: %[2]s}}\n", Host, Token))
	u.Write(s.Config+"/config.yml", "version: \"1\"\n")
	u.Write(bin+"/gh", fmt.Sprintf("#!/bin/sh\nHTTP_PROXY=%s HTTPS_PROXY=%[1]s NO_PROXY= DO_NOT_TRACK=1 GH_CONFIG_DIR='%s' exec '%s' \"$@\"\n", server.URL, s.Config, program(u.T, version)))
	u.Shell(fmt.Sprintf(`git init -q --bare '%s'; git init -q -b %s; git config user.name test; git config user.email test@example.com
		git remote add origin http://%s/%s.git; git remote set-url --push origin '%[1]s'; git commit -q --allow-empty -m start`, s.bare, Branch, Host, Repo))
	return s
}

func program(tb testing.TB, version string) string {
	tb.Helper()
	home, err := os.UserHomeDir()
	require.NoError(tb, err)
	path := filepath.Join(cmp.Or(os.Getenv("ROUSE_TOOLS"), filepath.Join(home, ".cache", "rouse-tools")), "gh", version, "bin", "gh")
	require.FileExists(tb, path, "run .ci/install-gh")
	return path
}

// Play sets the script, and counts looks anew.
func (s *Server) Play(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.looks = script, 0
}

// Counts returns how many looks there have been, and how many answers were a 304.
func (s *Server) Counts() (looks, unchanged int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.looks, s.unchanged
}

// Bare is the path of the repository that takes the pushes.
func (s *Server) Bare() string { return s.bare }

func (s *Server) head() string {
	out, _ := exec.Command("git", "--git-dir", s.bare, "rev-parse", "--quiet", "--verify", Branch).Output()
	return strings.TrimSpace(string(out))
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request, Scene) any) {
		mux.HandleFunc("GET /repos/{owner}/app"+pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if r.PathValue("branch") == Branch {
				s.looks++
			}
			s.commit = cmp.Or(r.PathValue("commit"), r.FormValue("head_sha"), s.commit)
			scene := s.script.Scene(s.commit, max(s.looks, 1))
			if s.script.Fork != strings.HasPrefix(r.URL.Path, "/repos/"+Parent) {
				scene = Scene{}
			}
			s.reply(w, r, answer(r, scene))
		})
	}
	route("", func(*http.Request, Scene) any {
		if s.script.Fork {
			return object{"full_name": Repo, "parent": object{"full_name": Parent}}
		}
		return object{"full_name": Repo}
	})
	route("/branches/{branch...}", func(r *http.Request, scene Scene) any {
		if r.PathValue("branch") == "main" {
			return object{"protection": object{"required_status_checks": object{"contexts": scene.Pull.Protected}}}
		}
		return object{"commit": object{"sha": cmp.Or(scene.Head, s.head())}}
	})
	route("/rules/branches/main", func(_ *http.Request, scene Scene) any {
		return []object{{"type": "deletion"}, {"type": "required_status_checks", "parameters": object{
			"required_status_checks": each(scene.Pull.Ruled, func(name string) object { return object{"context": name} }),
		}}}
	})
	route("/pulls", func(r *http.Request, scene Scene) any {
		if scene.Pull == nil || r.FormValue("head") != "me:"+Branch {
			return []object{}
		}
		return []object{{"number": 7}}
	})
	route("/pulls/7", func(_ *http.Request, scene Scene) any {
		return object{"number": 7, "mergeable": scene.Pull.Mergeable, "head": object{"sha": s.head()}, "base": object{"ref": "main"}}
	})
	route("/actions/runs", func(_ *http.Request, scene Scene) any {
		runs := each(scene.Runs, func(r Run) object { return r.json(s.commit, Branch) })
		slices.Reverse(runs)
		return paged{"workflow_runs", runs}
	})
	route("/commits/{commit}/check-runs", func(_ *http.Request, scene Scene) any {
		all := each(scene.Apps, func(j Job) object { return j.json("other-ci", j.ID) })
		for _, r := range scene.Runs {
			all = append(all, each(r.Jobs, func(j Job) object { return j.json("github-actions", 1000+r.ID) })...)
		}
		return paged{"check_runs", all}
	})
	route("/commits/{commit}/status", func(_ *http.Request, scene Scene) any {
		return paged{"statuses", each(scene.Statuses, func(j Job) object { return object{"context": j.Name, "state": j.State, "description": j.Says} })}
	})
	route("/actions/jobs/{id}", func(r *http.Request, scene Scene) any { return scene.job(r).json("", 0) })
	route("/actions/jobs/{id}/logs", func(r *http.Request, _ Scene) any {
		return redirect("http://blobs.localhost" + strings.TrimSuffix(r.URL.Path, "logs") + "blob")
	})
	route("/actions/jobs/{id}/blob", func(r *http.Request, scene Scene) any { return scene.job(r) })
	// The rest is for `gh run watch` and `gh run view`.
	route("/actions/runs/{id}", func(_ *http.Request, scene Scene) any {
		return scene.Runs[0].json(cmp.Or(scene.Head, s.head()), Branch)
	})
	route("/actions/runs/{id}/jobs", func(*http.Request, Scene) any { return paged{"jobs", nil} })
	route("/actions/workflows/{id}", func(*http.Request, Scene) any { return object{"name": "CI"} })
	mux.HandleFunc("POST /graphql", s.pullRequest)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.script.Intercept
		s.mu.Unlock()
		switch {
		case intercept != nil && intercept(w, r):
		case r.Host == "api."+Host && !strings.HasSuffix(r.Header.Get("Authorization"), " "+Token):
			Refuse(w, http.StatusUnauthorized, "Bad credentials")
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s Scene) job(r *http.Request) Job {
	for _, run := range s.Runs {
		if i := slices.IndexFunc(run.Jobs, func(j Job) bool { return strconv.Itoa(j.ID) == r.PathValue("id") }); i >= 0 {
			return run.Jobs[i]
		}
	}
	return Job{}
}

type (
	redirect string
	paged    struct {
		key   string
		items []object
	}
)

func (s *Server) reply(w http.ResponseWriter, r *http.Request, answer any) {
	switch a := answer.(type) {
	case redirect:
		http.Redirect(w, r, string(a), http.StatusFound)
		return
	case Job:
		// Logs are served side by side.
		s.mu.Unlock()
		defer s.mu.Lock()
		w.Header().Set("Content-Type", "text/plain")
		_, _ = w.Write(a.Log())
		return
	case paged:
		size, _ := strconv.Atoi(cmp.Or(r.FormValue("per_page"), "30"))
		number, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		if number*size < len(a.items) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, number+1))
		}
		// GitHub calls a commit with no status pending.
		answer = object{"state": "pending", "total_count": len(a.items), a.key: a.items[min((number-1)*size, len(a.items)):min(number*size, len(a.items))]}
	}
	body, _ := json.Marshal(answer)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
	w.Header().Set("Etag", etag)
	if r.Header.Get("If-None-Match") == etag {
		s.unchanged++
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = w.Write(body)
}

// Refuse answers with an error as GitHub words it.
func Refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"message": message})
}

func each[Item any](items []Item, convert func(Item) object) []object {
	all := []object{}
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}
